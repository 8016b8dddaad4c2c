package launch

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/agent/process"
)

// runLines runs, for one turn, a CLI that takes its prompt on its standard input and prints one event to a line.
func (a *Agent) runLines(ctx context.Context, s *session, prompt string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := &turn{session: s, stop: stop}
	events := &lines{take: func(line []byte) { a.cli.Read(line, t) }}
	spec := a.spec
	if id := s.resumable(); id != "" {
		spec.Argv = slices.Concat(spec.Argv, a.cli.Resume(id))
	}
	spec.Stdin = strings.NewReader(prompt)
	spec.Stdout = io.MultiWriter(a.Output, events)
	spec.Stderr = io.MultiWriter(a.Output, &t.log)
	if a.cli.ReadLog != nil {
		spec.Stderr = io.MultiWriter(spec.Stderr, &lines{take: func(line []byte) { a.cli.ReadLog(line, t) }})
	}
	err := process.Run(ctx, spec)
	events.flush()
	return t.outcome(err)
}
