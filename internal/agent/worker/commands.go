package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/text"
)

const maxCheckOutput = 7000

// runCommands runs the check or the sensors. After a failed setup, each fails without running.
func (s *step) runCommands(ctx context.Context, setup bus.Run) error {
	for _, command := range s.Commands {
		run := bus.Run{Name: command.Name, Output: "The setup `" + s.Setup + "` failed:\n" + setup.Output}
		if s.room == nil {
			return errors.New("the sandbox could not be made a second time")
		}
		if setup.Passed {
			run = s.runCommand(ctx, command, false)
		}
		s.result.Runs = append(s.result.Runs, run)
	}
	return ctx.Err()
}

// runCommand runs one of the project's commands. Only exit 0 passes. With mayServe, what it has started lives on.
func (s *step) runCommand(ctx context.Context, command bus.Command, mayServe bool) bus.Run {
	out := &output{}
	began := time.Now()
	timeout := cmp.Or(command.Timeout, s.Timeout)
	watched, stop := out.watch(ctx, timeout, timeout)
	defer stop()
	program := process.Program{Argv: []string{"/bin/sh", "-c", command.Run}, Dir: s.dir(), Env: slices.Concat(s.env, s.room.env, command.Env)}
	err := process.Run(watched, process.Spec{Program: program, Room: s.room, Stdout: io.MultiWriter(out, s.output), MayServe: mayServe})
	run := bus.Run{Name: command.Name, Passed: err == nil, Output: text.Tail(out.String(), maxCheckOutput), Took: time.Since(began)}
	s.checked = !mayServe && watched.Err() == nil
	if err == nil {
		return run
	}
	run.Output = s.withRefusals(command.Run, strings.TrimSpace(fmt.Sprintf("%s\n(%v)", run.Output, err)))
	if command.Again && watched.Err() == nil {
		return s.runAgain(ctx, command, run)
	}
	return run
}

// runAgain runs a failed check once more, on a clean copy of the same tree.
func (s *step) runAgain(ctx context.Context, command bus.Command, first bus.Run) bus.Run {
	s.closeRoom()
	s.view.Changed()
	if s.view.Prepare(ctx, &s.Delegation, s) != nil {
		return first
	}
	if setup, err := s.enter(ctx); err != nil || !setup.Passed {
		return first
	}
	command.Again = false
	first.Passed = s.runCommand(ctx, command, false).Passed
	first.Flaky = first.Passed
	return first
}
