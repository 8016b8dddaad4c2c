package worker

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/proxy"
	"github.com/conductor/conductor/internal/agent/view"
)

// A Visit is a view in its sandbox, for a person to work in.
type Visit struct {
	// Setup is how the delegation's has ended.
	Setup wire.Run

	step *step
}

// Folder is the worker's own, which is removed however this process ends.
func (w *Worker) Folder() string { return w.dir }

// Visit makes a delegation's view, and runs its setup. say gets what is being done.
func (w *Worker) Visit(ctx context.Context, d wire.Delegation, origin view.Origin, say func(string)) (*Visit, error) {
	s := w.newStep(&bus.Assignment{Delegation: d}, origin, say)
	s.shown = true
	if err := s.checkConfinement(); err != nil {
		return nil, noSandboxError{err}
	}
	if err := s.prepareView(ctx); err != nil {
		return nil, err
	}
	setup, err := s.startSandbox(ctx)
	if err != nil {
		s.cleanUp()
		return nil, err
	}
	return &Visit{Setup: setup, step: s}, nil
}

// isPersonsOwn reports whether the job is a visit with no sandbox, which keeps the person's ways to act.
func (s *step) isPersonsOwn() bool { return s.shown && !s.worker.sandboxed() }

// Close ends all that runs there.
func (v *Visit) Close() { v.step.cleanUp() }

// Run runs a command to its end, or until ctx ends. terminal lists those of the streams that are one.
// An interrupt is passed on to the command.
func (v *Visit) Run(ctx context.Context, command []string, streams process.Streams, terminal []int, interrupts <-chan os.Signal) error {
	s := v.step
	// The shell finds the program by the step's own PATH.
	argv := append([]string{"/bin/sh", "-c", `exec "$@"`, "try"}, command...)
	wait, err := s.box.Start(process.Program{Argv: argv, Dir: s.dir(), Env: slices.Concat(s.env, s.box.env), Terminal: terminal}, streams)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var helping conc.WaitGroup
	defer helping.Wait()
	defer stop()
	if s.box.apart {
		helping.Go(func() { s.showPorts(ctx) })
	}
	helping.Go(func() {
		for {
			select {
			case <-interrupts:
				s.box.Interrupt()
			case <-ctx.Done():
				s.box.Clear()
				return
			}
		}
	})
	return wait()
}

// Edits returns what has been changed in the source, and the messages of any commits that were made there.
func (v *Visit) Edits(ctx context.Context) (result *wire.Result, message string, err error) {
	s := v.step
	s.noteChanges()
	if s.hasMovedRefs() {
		message, _ = s.git(ctx, "", "log", "--reverse", "--format=%B", s.Commit+"..HEAD") // The files count, whatever has become of the repository.
	}
	s.result = wire.Result{}
	if err := s.view.Collect(&s.Delegation, s.withoutLent(s.changed), &s.result); err != nil {
		return nil, "", err
	}
	return &s.result, strings.TrimSpace(message), s.checkSource()
}

// Refusals says which hosts and ports the sandbox has refused, and how to allow each.
func (v *Visit) Refusals() []string { return v.step.refusedHosts("") }

// showPorts makes each port that opens in a sandbox with its own network appear on the machine's loopback, until ctx ends.
func (s *step) showPorts(ctx context.Context) {
	var forwarding conc.WaitGroup
	defer forwarding.Wait()
	seen := slices.Clone(s.box.ownPorts)
	for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticks {
		for _, port := range s.box.sandbox.Ports() {
			if slices.Contains(seen, port) {
				continue
			}
			seen = append(seen, port)
			listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
			if err != nil {
				s.say(fmt.Sprintf("The port %d cannot be opened for your browser (%v). Have the program use another.", port, err))
				continue
			}
			forwarding.Go(func() {
				proxy.Forward(ctx, listener, func() (net.Conn, error) { return s.box.sandbox.DialOwn(port) })
			})
		}
	}
}
