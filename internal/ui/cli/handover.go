package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// runHandOver starts some tickets, takes them and the earlier ones as far as they go with nobody there, and shows where they stand.
func runHandOver(s *session, p app.Project, o app.HandOverOptions) error {
	ctx, stop := untilSignal(func() bool { return true })
	defer stop()
	observer := s.progress(p.Settings)
	intents, failures := p.HandOver(ctx, o, func(line string) { observer.Say(line) })
	if o.DryRun {
		return failures
	}
	if o.Label != "" {
		intents = p.HandedOver()
	}
	if len(intents) > 0 {
		failures = errors.Join(failures, p.Pass(ctx, intents, observer))
	}
	if ctx.Err() != nil {
		s.errs.Prose(terminal.Plain, "", "\nStopped. Every finished step is kept. The same command goes on from here.")
		return command.Failed
	}
	if len(intents) == 0 {
		if failures == nil {
			s.out.Line(terminal.Plain, "There is no ticket to work on.")
		}
		return failures
	}
	rows := status.Inbox(intents, p.Settings.Budget)
	s.out.Heading(status.Tally(rows) + ".")
	showInbox(s, rows)
	if !slices.ContainsFunc(rows, func(r status.Row) bool { return r.Status == status.Waiting }) {
		return failures
	}
	s.out.Prose(terminal.Plain, "", "\n"+next.Review.String()+" takes you through those that wait.")
	return cmp.Or(failures, error(command.Waiting))
}
