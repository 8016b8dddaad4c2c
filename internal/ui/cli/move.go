package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) park() *cobra.Command {
	return &cobra.Command{
		Use:     "park",
		Short:   "Pause the workflow at a stage boundary",
		Example: "  conductor park",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.move("Parked.", (*engine.Engine).Park) },
	}
}

func (a *app) skip() *cobra.Command {
	return &cobra.Command{
		Use:     "skip REASON",
		Short:   "Skip the current stage",
		Example: `  conductor skip "there is no user interface"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.move("Skipped.", func(e *engine.Engine) error { return e.Skip(a.person(), strings.Join(args, " ")) })
		},
	}
}

func (a *app) jump() *cobra.Command {
	var keep, redo bool
	cmd := &cobra.Command{
		Use:               "jump STAGE",
		Short:             "Move forward or back to a stage",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeStages,
		Long:              "A jump forward skips the stages between. A jump back makes the later ones pending again, and deletes no file.",
		Example:           "  conductor jump code-generation\n  conductor jump --keep user-stories",
		RunE: func(_ *cobra.Command, args []string) error {
			if keep && redo {
				return refusal.Misuse("give either --keep or --redo")
			}
			return a.move("Jumped.", func(e *engine.Engine) error { return e.Jump(a.person(), args[0], keep) })
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "take the stage's existing artifacts to its gate as they are")
	cmd.Flags().BoolVar(&redo, "redo", false, "do the stage again, which is the default")
	return cmd
}

func (a *app) amend() *cobra.Command {
	var units, with []string
	cmd := &cobra.Command{
		Use:               `amend STAGE "words"`,
		Short:             "Revise approved work, and then only what goes stale by it",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeStages,
		Example: "  conductor amend requirements-analysis \"refunds take 30 days, not 14\"\n" +
			"  conductor amend code-generation --with ci.log \"the build fails on Windows\"",
		RunE: func(_ *cobra.Command, args []string) error {
			stage, words := args[0], strings.Join(args[1:], " ")
			return a.move("Reopened.", func(e *engine.Engine) error { return e.Amend(a.person(), stage, words, units, a.locate(with)) })
		},
	}
	cmd.Flags().StringSliceVar(&units, "unit", nil, "the units to revise (default: all)")
	cmd.Flags().StringArrayVar(&with, "with", nil, "a file for the agents to read, such as the log of a failed build; can be repeated")
	return cmd
}

// move makes one move, and says where that leaves the workflow.
func (a *app) move(done string, do func(*engine.Engine) error) error {
	return a.withEngine(func(e *engine.Engine) error {
		before, _ := status.Read(e) // A jump works even where the status cannot be read.
		if err := do(e); err != nil {
			return err
		}
		a.out.Line(terminal.Green, e.ID()+": "+done)
		// The move is recorded, so nothing that follows may make the command fail.
		if after, err := status.Read(e); err == nil {
			if after, err = a.finishShipping(e, after); err != nil {
				a.errs.Advice(terminal.Red, "", "conductor: "+err.Error())
			}
			a.showMove(e, before, after)
		}
		return nil
	})
}

// showMove says what a move changed. before is nil if the status could not be read then.
func (a *app) showMove(e *engine.Engine, before, after *status.Status) {
	if before != nil {
		a.showChangedStages(before.Stages, after.Stages)
	}
	if before != nil && before.Stage == after.Stage {
		a.showReopenedUnits(before.Units, after.Units)
	}
	if after.Status == status.Running && e.Driven() {
		a.out.Line(terminal.Plain, "The running conductor goes on with "+after.Stage+".")
	} else {
		_ = a.conclude(e, after)
	}
}

func (a *app) showChangedStages(before, after []status.Stage) {
	for i := range min(len(before), len(after)) {
		if before[i].State != after[i].State {
			a.out.Line(terminal.Plain, fmt.Sprintf("  %s: was %s, now %s", after[i].Slug, before[i].State, after[i].State))
		}
	}
}

func (a *app) showReopenedUnits(before, after []status.Unit) {
	var reopened []string
	for i := range min(len(before), len(after)) {
		if before[i].State != "pending" && after[i].State == "pending" {
			reopened = append(reopened, after[i].Name)
		}
	}
	if len(reopened) > 0 {
		line := fmt.Sprintf("%d of %d units go back: %s", len(reopened), len(after), strings.Join(reopened, ", "))
		a.out.Prose(terminal.Plain, "  ", line)
	}
}
