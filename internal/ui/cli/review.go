package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
	"github.com/spf13/cobra"
)

func reviewCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "review",
		Short:   "Go through the gates and questions that wait, one intent after another",
		Long:    "Each is shown as `conductor run` would show it. q leaves one for later, and Ctrl-C leaves all.",
		Example: "  conductor review",
		Args:    cobra.NoArgs,
	}
	flags := addRunFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error { return runReview(s, flags) }
	return cmd
}

func runReview(s *session, flags *runFlags) (failures error) {
	p, err := app.LoadToRun(s.project, flags.overrides())
	if err != nil {
		return err
	}
	intents := record.List(s.project)
	if s.intent != "" {
		named, err := record.Find(s.project, s.intent)
		if err != nil {
			return err
		}
		intents = []record.Intent{named}
	}
	rows := slices.DeleteFunc(status.Inbox(intents, p.Settings.Budget), func(r status.Row) bool { return !isForPrompt(r.Status, r.WaitingFor) })
	if len(rows) == 0 {
		s.out.Line(terminal.Plain, "No gate and no question waits for you.")
		return nil
	}
	person := personAt(s.project)
	if person.Via == "" || !inForeground() {
		return refusal.New("a review needs a person at a terminal; %s lists what waits", next.Intents)
	}
	ctx, stop := untilSignal(never)
	defer stop()
	prompt := terminal.NewPrompt(os.Stdin, s.out, nil, person)
	var seen []record.Intent
	for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
		s.out.Heading(fmt.Sprintf("━━ %d of %d: %s", i+1, len(rows), text.Clip(text.Squeeze(rows[i].Name()), 100)))
		seen = append(seen, rows[i].Of)
		if err := reviewOne(ctx, s, p, rows[i].Of, prompt); err != nil && ctx.Err() == nil {
			s.errs.Advice(terminal.Red, "", "conductor: "+err.Error())
			failures = command.Failed
		}
	}
	showReviewed(s, status.Inbox(seen, p.Settings.Budget))
	return failures
}

func isForPrompt(state, waitingFor string) bool {
	return state == status.Waiting && waitingFor != status.ForBudget
}

// reviewOne asks until the intent needs no more of the person, or they leave it for later. It runs only what its gate is owed.
func reviewOne(ctx context.Context, s *session, p app.Project, found record.Intent, prompt *terminal.Prompt) error {
	intent, err := p.Open(found)
	if err != nil {
		return err
	}
	defer intent.Close()
	s.adviseOn(found)
	prompt.TurnTo(intent)
	observer := s.progress(p.Settings)
	if _, err := intent.Refresh(ctx, observer, &status.Status{}); err != nil {
		return err
	}
	for {
		if err := intent.AwaitGate(ctx, observer); err != nil {
			return err
		}
		now, err := intent.Status()
		if err != nil {
			return err
		}
		if !isForPrompt(now.Status, now.WaitingFor) {
			_, err = intent.FinishShipping(ctx, now, s.tell)
			return err
		}
		if err := prompt.Ask(ctx, now); errors.Is(err, terminal.ErrLeft) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// showReviewed says where the intents stand now, and how those go on that have work for agents.
func showReviewed(s *session, rows []status.Row) {
	s.out.Heading("After your review")
	showInbox(s, rows)
	var tickets []string
	var steps []next.Step
	for _, r := range rows {
		if r.Status != status.Running || r.Of.Driven() || app.Served(s.project) {
			continue
		}
		if steps = append(steps, next.Run.With("--intent", r.Intent)); r.Ticket != nil {
			tickets = append(tickets, strings.TrimPrefix(r.Ticket.Name(), "#"))
		}
	}
	if len(tickets) > 1 && len(tickets) == len(steps) {
		steps = []next.Step{next.Run.With("--issue", strings.Join(tickets, ","))}
	}
	for _, step := range steps {
		s.out.Prose(terminal.Plain, "", "Agents have work to do. Go on with "+step.String()+".")
	}
}
