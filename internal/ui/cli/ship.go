package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

const withMineUsage = "include your own changes to the files in which the work builds on them"

func (a *app) ship() *cobra.Command {
	var order ship.Request
	cmd := &cobra.Command{
		Use:     "ship",
		Short:   "Push the approved code, and open or update its pull request",
		Long:    "The commits are made in your name. Your working tree and your branches stay as they are.",
		Example: "  conductor ship\n  conductor ship --draft --branch fix/refunds",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			order.Person = a.person()
			return a.withEngine(func(e *engine.Engine) error { return ship.Ship(cmd.Context(), e, order, a.tell) })
		},
	}
	cmd.Flags().BoolVar(&order.Draft, "draft", false, "open the pull request as a draft")
	cmd.Flags().StringVar(&order.Branch, "branch", "", "the branch of a new pull request (default: the template in the settings)")
	cmd.Flags().BoolVar(&order.WithMine, "with-mine", false, withMineUsage)
	return cmd
}

func (a *app) sync() *cobra.Command {
	return &cobra.Command{
		Use:     "sync",
		Short:   "Bring back the pull request's new comments, failed checks and moved base, as one amendment",
		Long:    "`conductor run` then has the lead deal with them. Your approval pushes the result, and answers each comment.",
		Example: "  conductor sync && conductor run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEngine(func(e *engine.Engine) error {
				reopened, err := ship.Sync(cmd.Context(), e, true, a.tell)
				if err != nil {
					return err
				}
				if !reopened {
					a.sayNothingIsNew(e.Intent)
					return nil
				}
				if err := e.Resume(engine.Request{}); err != nil { // That makes it the intent that `run` goes on with.
					return err
				}
				if after, err := status.Read(e); err == nil {
					a.showMove(e, nil, after)
				}
				return nil
			})
		},
	}
}

func (a *app) sayNothingIsNew(synced record.Intent) {
	a.tell("There is nothing new to work on for " + synced.ID() + ".")
	for _, other := range record.List(a.project) {
		if s, _ := other.Shipping(); other != synced && len(s.OpenPulls()) > 0 && !other.Archived() {
			a.tell("`conductor sync --intent " + other.ID() + "` looks at " + s.Next().URL)
		}
	}
}

func (a *app) commit() *cobra.Command {
	var order ship.Request
	cmd := &cobra.Command{
		Use:   "commit",
		Short: "Commit the approved code in this clone, in your name",
		Long: "Code that has landed in your working tree is committed on your branch, and your other changes stay uncommitted. " +
			"Any other code, or all with --branch, goes on a branch of its own.",
		Example: "  conductor commit\n  conductor commit --branch fix/refunds",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.withEngine(func(e *engine.Engine) error {
				return ship.Commit(e, order, func(line string) { a.out.Line(terminal.Plain, hint.For(e.ID(), line)) })
			})
		},
	}
	cmd.Flags().StringVar(&order.Branch, "branch", "", "the branch to commit on")
	cmd.Flags().BoolVar(&order.WithMine, "with-mine", false, withMineUsage)
	return cmd
}

func (a *app) tell(line string) { a.out.Advice(terminal.Plain, "", line) }

// finishShipping carries out an approval that ships, and returns the status after that.
func (a *app) finishShipping(e *engine.Engine, s *status.Status) (*status.Status, error) {
	if !s.ShippingDue || s.Archived || s.Status != status.Completed {
		return s, nil
	}
	if err := ship.Finish(context.Background(), e, a.tell); err != nil {
		return s, err
	}
	after, err := status.Read(e)
	return cmp.Or(after, s), err
}
