package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

const maxCheckOutput = 8000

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
			failure.Cause, failure.Message = bus.Interrupted, "The machine slept during the step. "+failure.Message
		}
		s.result = bus.Result{Failure: failure, Usage: s.result.Usage, View: s.result.View}
		log = log.With("failure", failure.Message)
	}
	s.result.Transcript = s.output.String()
	log.Info("finished")
	return s.result
}

func (s *step) run(ctx context.Context) (err error) {
	if s.Confined && s.worker.base == nil {
		return &bus.Failure{Cause: bus.Unusable, Message: "the project requires a sandbox, and the worker " + s.worker.name + " has none; stop that worker, or give it one"}
	}
	store := s.worker.store(s.Project)
	if s.view, err = store.Open(ctx, &s.Delegation, s); err != nil {
		return fmt.Errorf("the view could not be made: %w", err)
	}
	defer s.putAway()
	task, _ := json.MarshalIndent(s.Task, "", "  ")
	if err := os.WriteFile(s.view.Private+"/task.json", task, 0o600); err != nil {
		return err
	}
	s.spec = s.worker.confine(s.Job, s.view)
	setup := bus.Run{Passed: true}
	if s.Setup != "" {
		s.Say("setup: " + s.Setup)
		setup = s.command(ctx, bus.Command{Run: s.Setup})
		s.view.Changed() // What the setup made is not the agent's work.
	}
	if s.Agent != "" {
		if !setup.Passed {
			s.Brief += "\n\n## The setup failed\n`" + s.Setup + "` ran in your folder before you, and failed. Mend the cause if it is yours to mend.\n" + text.Indent(text.Tail(setup.Output, 2000), "> ")
		}
		return s.runAgent(ctx)
	}
	defer s.view.Changed()
	for _, command := range s.Commands {
		run := bus.Run{Name: command.Name, Output: "The setup `" + s.Setup + "` failed:\n" + setup.Output}
		if setup.Passed {
			run = s.command(ctx, command)
		}
		s.result.Runs = append(s.result.Runs, run)
	}
	return ctx.Err()
}

func (s *step) putAway() {
	if !s.Once {
		s.view.Release()
	} else if kept := filepath.Join(s.worker.cache, "kept", s.Project, bus.Token(s.ID)); s.view.Keep(kept) == nil {
		s.result.View = kept
	}
}

func (s *step) runAgent(ctx context.Context) (err error) {
	ctx, stop := s.output.watch(ctx, s.Timeout, s.Silence)
	defer stop()
	say := throttle(s.Say)
	s.result.Usage, err = harness.Run(ctx, &harness.Call{
		Harness: s.Harness, Definition: s.definition(), Model: s.Model, Brief: s.Brief,
		State: s.view.Private + "/.agent", Home: s.worker.home, Hidden: s.worker.hidden, Spec: s.spec, Output: s.output, Say: say,
		OwnSandbox: runtime.GOOS == "darwin" && s.worker.Settings.Sandbox.Mode != "off",
	})
	changed := s.view.Changed()
	if err != nil {
		return err
	}
	if err = s.view.Collect(&s.Delegation, changed, &s.result); err == nil {
		s.result.Report, err = readReport(s.view.Private + "/report.json")
	}
	if err != nil {
		return &bus.Failure{Cause: bus.Invalid, Message: err.Error()}
	}
	return nil
}

// definition is the job's harness. A view with no source lacks the project's own scripts, so they are named by their full paths.
func (s *step) definition() configs.Harness {
	own := s.worker.Settings.Harnesses[s.Harness]
	own.Command = slices.Clone(own.Command)
	for i, arg := range own.Command {
		if script := stamp.Of(filepath.Join(s.worker.Project, arg)); s.Commit == "" && filepath.IsLocal(arg) && script.Exists() && !script.Folder() {
			own.Command[i] = s.worker.expand([]string{arg})[0]
		}
	}
	return own
}

func readReport(file string) ([]byte, error) {
	switch info, err := os.Lstat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || !info.Mode().IsRegular():
		return nil, errors.New("the report is no plain file; write it as one")
	case info.Size() > bus.MaxReport:
		return nil, fmt.Errorf("the report is larger than the limit of %d KB; shorten it", bus.MaxReport>>10)
	}
	return os.ReadFile(file)
}

// command runs one of the project's commands. Only exit 0 passes.
func (s *step) command(ctx context.Context, command bus.Command) bus.Run {
	out, began := &output{}, time.Now()
	timeout := cmp.Or(command.Timeout, s.Timeout)
	watched, stop := out.watch(ctx, timeout, timeout)
	defer stop()
	spec := s.spec
	spec.Argv, spec.Env, spec.Stdout = []string{"/bin/sh", "-c", command.Run}, slices.Concat(spec.Env, command.Env), io.MultiWriter(out, s.output)
	err := process.Run(watched, spec)
	run := bus.Run{Name: command.Name, Passed: err == nil, Output: text.Tail(out.String(), maxCheckOutput), Took: time.Since(began)}
	if err == nil {
		return run
	}
	run.Output = strings.TrimSpace(fmt.Sprintf("%s\n(%v)", run.Output, err))
	if command.Again && watched.Err() == nil {
		return s.secondOpinion(ctx, command, run)
	}
	return run
}

// secondOpinion runs a failed check once more, on a clean copy of the same tree.
func (s *step) secondOpinion(ctx context.Context, command bus.Command, first bus.Run) bus.Run {
	s.view.Changed()
	if s.view.Prepare(ctx, &s.Delegation, s) != nil || s.Setup != "" && !s.command(ctx, bus.Command{Run: s.Setup}).Passed {
		return first
	}
	command.Again = false
	first.Passed = s.command(ctx, command).Passed
	first.Flaky = first.Passed
	return first
}

// throttle passes on a few activities a second, so that a chatty agent cannot flood the bus.
func throttle(say func(string)) func(string) {
	var last atomic.Int64
	return func(activity string) {
		now := time.Now().UnixMilli()
		if activity = strings.TrimSpace(activity); activity != "" && now-last.Load() >= 100 {
			last.Store(now)
			say(text.Clip(activity[:min(len(activity), 1000)], 200))
		}
	}
}
