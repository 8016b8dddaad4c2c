package launch

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/agent/process"
)

// reportTakes is how long a CLI that is stopped may take to say what it has spent.
const reportTakes = 2 * time.Second

// runLines runs, for one turn, a CLI that takes its prompt on its standard input and prints one event to a line.
func (a *Agent) runLines(step context.Context, s *session, prompt string) error {
	ctx, stop := context.WithCancelCause(step)
	defer stop(nil)
	t := &turn{session: s, stop: stop, log: a.newTail()}
	events := &lines{take: func(line []byte) { a.cli.Read(line, t) }}
	spec := a.spec
	if a.cli.ReportsOnInterrupt {
		spec.Grace = reportTakes
	}
	if id := s.resumable(); id != "" {
		spec.Argv = slices.Concat(spec.Argv, a.cli.Resume(id))
	}
	spec.Stdin = strings.NewReader(prompt)
	spec.Stdout = io.MultiWriter(a.Output, events)
	spec.Stderr = io.MultiWriter(a.Output, t.log)
	if a.cli.ReadLog != nil {
		spec.Stderr = io.MultiWriter(spec.Stderr, &lines{take: func(line []byte) { a.cli.ReadLog(line, t) }})
	}
	err := process.Run(ctx, spec)
	events.flush()
	if step.Err() != nil {
		return context.Cause(step) // What the CLI says of its interruption is not the cause.
	}
	return t.outcome(err)
}
