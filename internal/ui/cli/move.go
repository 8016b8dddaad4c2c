package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
)

func (a *app) park() *cobra.Command {
	return &cobra.Command{
		Use: "park", Short: "Pause the workflow at a stage boundary", Example: "  conductor park", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.move("Parked.", (*engine.Engine).Park) },
	}
}

func (a *app) skip() *cobra.Command {
	return &cobra.Command{
		Use: "skip REASON", Short: "Skip the current stage", Example: `  conductor skip "there is no user interface"`, Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.move("Skipped.", func(e *engine.Engine) error { return e.Skip(a.person(), strings.Join(args, " ")) })
		},
	}
}

func (a *app) jump() *cobra.Command {
	var keep, redo bool
	cmd := &cobra.Command{
		Use: "jump STAGE", Short: "Move forward or back to a stage", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeStages,
		Long:    "A jump forward skips the stages between. A jump back makes the later ones pending again, and deletes no file.",
		Example: "  conductor jump code-generation\n  conductor jump --keep user-stories",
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
	var units []string
	cmd := &cobra.Command{
		Use: `amend STAGE "words"`, Short: "Revise approved work, and then only what goes stale by it", Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeStages,
		Example: `  conductor amend requirements-analysis "refunds take 30 days, not 14"`,
		RunE: func(_ *cobra.Command, args []string) error {
			return a.move("Reopened.", func(e *engine.Engine) error { return e.Amend(a.person(), args[0], strings.Join(args[1:], " "), units) })
		},
	}
	cmd.Flags().StringSliceVar(&units, "unit", nil, "the units to revise (default: all)")
	return cmd
}
