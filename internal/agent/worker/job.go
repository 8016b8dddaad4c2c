package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/launch"
	"github.com/conductor/conductor/internal/agent/setups"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/text"
)

// A step is one job under way.
type step struct {
	*bus.Assignment
	worker *Worker
	origin view.Origin
	store  *view.Store
	view   *view.View
	output *output
	result wire.Result
	// say gets what the step is doing.
	say      func(activity string)
	redactor *secret.Redactor
	began    time.Time

	place         string // Where its programs see the view.
	variables     variables
	env           []string
	java          []string // Its options for the JVM.
	caches        string   // The folder of its own build caches, if it has one.
	secretExtras  []string // The files of copy that hold secrets.
	decryptedSums []string // The hashes of the files that git stores only through a filter.
	needs         launch.Needs
	box           *stepSandbox
	held          []*setups.Result
	lentFiles     []string // By their paths in the view.
	changed       []string // The paths of the view that its agent has changed.
	scratches     int
	copiedSkills  int
	hasSecrets    bool // Whether all its programs are given any.
	shown         bool // Whether a person works in it.
	serves        bool // Whether its setup has left a service running.
	called        bool // Whether its agent has been started.
	checked       bool // Whether one of its commands has run to its end.
	copiesSetup   bool // Whether it gets a copy of what the setup made, since a command has met the limits of overlays.
}

func (w *Worker) newStep(job *bus.Assignment, origin view.Origin, say func(string)) *step {
	s := &step{Assignment: job, worker: w, origin: origin, redactor: &secret.Redactor{}, began: time.Now().Add(-time.Second)} // Files are stamped by a coarser clock.
	s.output = &output{redactor: s.redactor}
	s.say = func(activity string) { say(s.redactor.Redact(activity)) }
	return s
}

func (w *Worker) handle(ctx context.Context, job *bus.Assignment) wire.Result {
	log := w.Log.With("delegation", job.ID, "stage", job.Stage, "step", job.Step, "agent", job.Agent)
	log.Info("started")
	s := w.newStep(job, job, job.Say)
	defer s.output.relay(job.Print)()
	slept := watchSleep()
	if err := s.runInFolder(ctx); err != nil {
		failure, known := errors.AsType[*wire.Failure](err)
		if !known {
			failure = &wire.Failure{Cause: wire.Crashed, Message: err.Error()}
		}
		if failure.Cause == wire.Crashed && (slept() || s.output.wasFrozen()) {
			failure.Cause = wire.Interrupted
			failure.Message = "The machine slept during the step. " + failure.Message
		}
		s.result = wire.Result{Failure: failure, Usage: s.result.Usage, View: s.result.View, Refused: s.result.Refused}
		log = log.With("failure", s.redactor.Redact(failure.Message))
	}
	s.result.Redact(s.redactor.Redact)
	s.result.Harness, s.result.Transcript = job.Harness, s.output.Tail(maxTranscript)
	if ctx.Err() != nil && s.called {
		job.Stopped(&s.result.Usage)
	} else if ctx.Err() != nil {
		job.Stopped(nil)
	}
	log.Info("finished")
	return s.result
}

// runInFolder runs the step. If the worker's folder goes meanwhile, that is the cause of whatever the step has come to.
func (s *step) runInFolder(ctx context.Context) error {
	w := s.worker
	if w.Admit != nil {
		release, err := w.Admit(ctx, s.say)
		if err != nil {
			return err
		}
		defer release()
	}
	before, err := w.ensureFolder()
	if err != nil {
		return &wire.Failure{Cause: wire.Unusable, Message: fmt.Sprintf("the worker's folder has gone, and cannot be made again: %v", err)}
	}
	lost := func() bool {
		now, _ := w.ensureFolder()
		return now != before
	}
	ctx, stop := context.WithCancel(ctx)
	var watching conc.WaitGroup
	watching.Go(func() {
		defer stop() // An agent would work on, for nothing, in a view that is gone.
		for ticks := time.Tick(time.Second); ctx.Err() == nil && !lost(); {
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	err = s.run(ctx)
	stop()
	watching.Wait()
	if lost() {
		return &wire.Failure{Cause: wire.Interrupted, Message: "The worker's folder, " + w.dir + ", was deleted during the step."}
	}
	return err
}

// prepareView makes the step's view and its variables. cleanUp must follow, unless it fails.
func (s *step) prepareView(ctx context.Context) (err error) {
	s.store = s.worker.takeStore(&s.Delegation)
	if s.view, err = s.store.Open(ctx, &s.Delegation, s.origin); err != nil {
		s.worker.releaseStore(s.store)
		return fmt.Errorf("the view could not be made: %w", err)
	}
	s.place, s.variables = s.worker.confiner.place(s), s.sortVariables()
	s.learnSecrets()
	own, err := s.worker.confiner.prepareHome(s)
	if err != nil {
		s.cleanUp()
		return err
	}
	s.env = append(s.environment(), own...)
	return nil
}

func (s *step) run(ctx context.Context) error {
	if err := s.checkConfinement(); err != nil {
		return err
	}
	if err := s.prepareView(ctx); err != nil {
		return err
	}
	defer s.cleanUp()
	if s.Agent != "" {
		return s.runAgent(ctx)
	}
	setup, err := s.startSandbox(ctx)
	if err != nil {
		return err
	}
	if err := s.writeTask(); err != nil {
		return err
	}
	return s.runCommands(ctx, setup)
}

func (s *step) checkConfinement() error {
	switch w := s.worker; {
	case !w.self().Confines(&s.Delegation):
		return &wire.Failure{Cause: wire.Unusable, Message: s.Unconfined()}
	case s.Confined && !w.sandboxed():
		message := fmt.Sprintf("the project requires a sandbox, and the worker %s has none; stop that worker, or give it one", w.name)
		return &wire.Failure{Cause: wire.Unusable, Message: message}
	}
	return nil
}

// writeTask comes after the setup, whose result other steps get.
func (s *step) writeTask() error {
	task, _ := json.MarshalIndent(s.Task, "", "  ")
	private, err := os.OpenRoot(s.view.Private)
	if err != nil {
		return err
	}
	defer private.Close()
	return private.WriteFile(filepath.Base(taskFile(s.view)), task, 0o600)
}

func (s *step) setupFailedSection(setup wire.Run) string {
	return "\n\n## The setup failed\n" +
		"`" + s.Setup + "` ran in your folder before you, and failed. Mend the cause if it is yours to mend.\n" +
		text.Indent(text.Tail(setup.Output, 2000), "> ")
}

// cleanUp closes the step's sandbox, and releases the view for reuse. The view of a step with effects is kept for a person to look at.
func (s *step) cleanUp() {
	defer s.worker.releaseStore(s.store)
	s.closeSandbox()
	for _, result := range s.held {
		result.Release()
	}
	if s.hasSecrets {
		s.worker.setups(s.Project).Prune() // What is not kept may hold them.
		s.scrubCache(s.caches)
	}
	s.view.Changed() // The view is cleaned only of the changes that it has noted.
	if !s.Once {
		s.view.RemoveOnRelease(s.secretExtras)
		s.view.Release()
		return
	}
	kept := filepath.Join(s.worker.cache, "kept", s.Project, wire.Token(s.ID))
	if s.view.Keep(kept, slices.Concat(s.Decrypted, s.lentFiles)) == nil {
		s.result.View = kept
	}
}
