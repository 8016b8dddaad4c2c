package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/text"
)

// A step is one job under way.
type step struct {
	*bus.Job
	worker *Worker
	view   *view.View
	spec   process.Spec
	output *output
	result bus.Result
}

func (w *Worker) handle(ctx context.Context, job *bus.Job) bus.Result {
	log := w.Log.With("delegation", job.ID, "stage", job.Stage, "step", job.Step, "agent", job.Agent)
	log.Info("started")
	s := &step{Job: job, worker: w, output: &output{}}
	slept := watchSleep()
	if err := s.run(ctx); err != nil {
		failure, known := errors.AsType[*bus.Failure](err)
		if !known {
			failure = &bus.Failure{Cause: bus.Crashed, Message: err.Error()}
		}
		if failure.Cause == bus.Crashed && (slept() || s.output.wasFrozen()) {
			failure.Cause = bus.Interrupted
			failure.Message = "The machine slept during the step. " + failure.Message
		}
		s.result = bus.Result{Failure: failure, Usage: s.result.Usage, View: s.result.View}
		log = log.With("failure", failure.Message)
	}
	s.result.Transcript = s.output.String()
	log.Info("finished")
	return s.result
}

func (s *step) run(ctx context.Context) (err error) {
	if s.Confined && !s.worker.sandboxed() {
		message := "the project requires a sandbox, and the worker " + s.worker.name + " has none; stop that worker, or give it one"
		return &bus.Failure{Cause: bus.Unusable, Message: message}
	}
	store := s.worker.store(s.Project)
	if s.view, err = store.Open(ctx, &s.Delegation, s); err != nil {
		return fmt.Errorf("the view could not be made: %w", err)
	}
	defer s.closeView()
	task, _ := json.MarshalIndent(s.Task, "", "  ")
	if err := os.WriteFile(taskFile(s.view), task, 0o600); err != nil {
		return err
	}
	s.spec = s.worker.confine(s.Job, s.view)
	setup := s.runSetup(ctx)
	if s.Agent == "" {
		return s.runCommands(ctx, setup)
	}
	if !setup.Passed {
		s.Brief += s.setupFailedSection(setup)
	}
	return s.runAgent(ctx)
}

func (s *step) setupFailedSection(setup bus.Run) string {
	return "\n\n## The setup failed\n" +
		"`" + s.Setup + "` ran in your folder before you, and failed. Mend the cause if it is yours to mend.\n" +
		text.Indent(text.Tail(setup.Output, 2000), "> ")
}

// closeView releases the view for reuse. That of a step with effects is kept for a person to look at.
func (s *step) closeView() {
	if !s.Once {
		s.view.Release()
		return
	}
	kept := filepath.Join(s.worker.cache, "kept", s.Project, bus.Token(s.ID))
	if s.view.Keep(kept) == nil {
		s.result.View = kept
	}
}
