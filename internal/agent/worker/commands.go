package worker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/text"
)

const maxCheckOutput = 8000

func (s *step) runSetup(ctx context.Context) bus.Run {
	if s.Setup == "" {
		return bus.Run{Passed: true}
	}
	s.Say("setup: " + s.Setup)
	setup := s.runCommand(ctx, bus.Command{Run: s.Setup})
	s.view.Changed() // What the setup made is not the agent's work.
	return setup
}

// runCommands runs the check or the sensors. After a failed setup, each fails without running.
func (s *step) runCommands(ctx context.Context, setup bus.Run) error {
	defer s.view.Changed() // The view is cleaned only of the changes that it has noted.
	for _, command := range s.Commands {
		run := bus.Run{Name: command.Name, Output: "The setup `" + s.Setup + "` failed:\n" + setup.Output}
		if setup.Passed {
			run = s.runCommand(ctx, command)
		}
		s.result.Runs = append(s.result.Runs, run)
	}
	return ctx.Err()
}

// runCommand runs one of the project's commands. Only exit 0 passes.
func (s *step) runCommand(ctx context.Context, command bus.Command) bus.Run {
	out := &output{}
	began := time.Now()
	timeout := cmp.Or(command.Timeout, s.Timeout)
	watched, stop := out.watch(ctx, timeout, timeout)
	defer stop()
	spec := s.spec
	spec.Argv = []string{"/bin/sh", "-c", command.Run}
	spec.Env = slices.Concat(spec.Env, command.Env)
	spec.Stdout = io.MultiWriter(out, s.output)
	err := process.Run(watched, spec)
	run := bus.Run{Name: command.Name, Passed: err == nil, Output: text.Tail(out.String(), maxCheckOutput), Took: time.Since(began)}
	if err == nil {
		return run
	}
	run.Output = strings.TrimSpace(fmt.Sprintf("%s\n(%v)", run.Output, err))
	if command.Again && watched.Err() == nil {
		return s.runAgain(ctx, command, run)
	}
	return run
}

// runAgain runs a failed check once more, on a clean copy of the same tree.
func (s *step) runAgain(ctx context.Context, command bus.Command, first bus.Run) bus.Run {
	s.view.Changed()
	if s.view.Prepare(ctx, &s.Delegation, s) != nil {
		return first
	}
	if s.Setup != "" && !s.runCommand(ctx, bus.Command{Run: s.Setup}).Passed {
		return first
	}
	command.Again = false
	first.Passed = s.runCommand(ctx, command).Passed
	first.Flaky = first.Passed
	return first
}
