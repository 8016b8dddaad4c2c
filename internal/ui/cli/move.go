package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func parkCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:     "park [REASON]",
		Short:   "Pause the workflow at a stage boundary",
		Example: "  conductor park\n  conductor park \"until the API is agreed\"",
		RunE: func(_ *cobra.Command, args []string) error {
			return move(s, "Parked.", func(intent *app.Intent) error { return intent.Park(personAt(s.project), strings.Join(args, " ")) })
		},
	}
}

func skipCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:     "skip REASON",
		Short:   "Skip the current stage",
		Example: `  conductor skip "there is no user interface"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return move(s, "Skipped.", func(intent *app.Intent) error {
				return intent.Skip(app.SkipOptions{Person: personAt(s.project), Reason: strings.Join(args, " ")})
			})
		},
	}
}

func jumpCommand(s *session) *cobra.Command {
	var keep, redo bool
	cmd := &cobra.Command{
		Use:               "jump STAGE",
		Short:             "Move forward or back to a stage",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeStages(s),
		Long:              "A jump forward skips the stages between. A jump back makes the later ones pending again, and deletes no file.",
		Example:           "  conductor jump code-generation\n  conductor jump --keep user-stories",
		RunE: func(_ *cobra.Command, args []string) error {
			if keep && redo {
				return refusal.Misuse("give either --keep or --redo")
			}
			return move(s, "Jumped.", func(intent *app.Intent) error {
				return intent.Jump(app.JumpOptions{Person: personAt(s.project), Stage: args[0], Keep: keep})
			})
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "take the stage's existing artifacts to its gate as they are")
	cmd.Flags().BoolVar(&redo, "redo", false, "do the stage again, which is the default")
	return cmd
}

func amendCommand(s *session) *cobra.Command {
	var units, with []string
	cmd := &cobra.Command{
		Use:               `amend STAGE "words"`,
		Short:             "Revise approved work, and then only what goes stale by it",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: completeStages(s),
		Example: "  conductor amend requirements-analysis \"refunds take 30 days, not 14\"\n" +
			"  conductor amend code-generation --with ci.log \"the build fails on Windows\"",
		RunE: func(_ *cobra.Command, args []string) error {
			o := app.AmendOptions{Person: personAt(s.project), Stage: args[0], Words: strings.Join(args[1:], " "), Units: units, With: s.locate(with)}
			return move(s, "Reopened.", func(intent *app.Intent) error { return intent.Amend(o) })
		},
	}
	cmd.Flags().StringSliceVar(&units, "unit", nil, "the units to revise (default: all)")
	cmd.Flags().StringArrayVar(&with, "with", nil, "a file for the agents to read, such as the log of a failed build; can be repeated")
	return cmd
}

// move makes one move, and says where that leaves the workflow.
func move(s *session, done string, do func(*app.Intent) error) error {
	return s.withIntent(func(intent *app.Intent) error {
		before, _ := intent.Status() // A jump works even where the status cannot be read.
		if err := do(intent); err != nil {
			return err
		}
		s.out.Line(terminal.Green, intent.ID()+": "+done)
		// The move is recorded, so nothing that follows may make the command fail.
		if after, err := intent.Status(); err == nil {
			if after, err = intent.FinishShipping(context.Background(), after, s.tell); err != nil {
				s.errs.Advice(terminal.Red, "", "conductor: "+err.Error())
			}
			showMove(s, intent, before, after)
		}
		return nil
	})
}

// showMove says what a move changed. before is nil if the status could not be read then.
func showMove(s *session, intent *app.Intent, before, after *status.Status) {
	if before != nil {
		showChangedStages(s, before.Stages, after.Stages)
	}
	if before != nil && before.Stage == after.Stage {
		showReopenedUnits(s, before.Units, after.Units)
	}
	if after.Status == status.Running && intent.Driven() {
		s.out.Line(terminal.Plain, "The running conductor goes on with "+after.Stage+".")
	} else {
		_ = conclude(s.out, intent, after)
	}
}

func showChangedStages(s *session, before, after []status.Stage) {
	for i := range min(len(before), len(after)) {
		if before[i].State != after[i].State {
			s.out.Line(terminal.Plain, fmt.Sprintf("  %s: was %s, now %s", after[i].Slug, before[i].State, after[i].State))
		}
	}
}

func showReopenedUnits(s *session, before, after []status.Unit) {
	var reopened []string
	for i := range min(len(before), len(after)) {
		was, is := before[i].State, after[i].State
		if was != gate.UnitPending && is == gate.UnitPending || was == gate.UnitSkipped && is == gate.UnitWorking {
			reopened = append(reopened, after[i].Name)
		}
	}
	if len(reopened) > 0 {
		line := fmt.Sprintf("%d of %d units go back: %s", len(reopened), len(after), strings.Join(reopened, ", "))
		s.out.Prose(terminal.Plain, "  ", line)
	}
}
