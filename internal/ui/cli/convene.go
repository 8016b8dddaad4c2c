package cli

import (
	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

func (a *app) convene() *cobra.Command {
	var cast topology.Stage
	var revisions, pullRequest string
	cmd := &cobra.Command{
		Use:   `convene --lead A --support B,C "task" FILE…`,
		Short: "Run one ensemble on any files, or on a change, outside a lifecycle",
		Example: `  conductor convene --mode mob --lead architect --support devsecops,quality,operations ` +
			`"is this design sound?" design.md` + "\n  conductor convene --diff main..feature\n  conductor convene --pr 12 \"mind the locking\"",
	}
	flags := addRunFlags(cmd)
	cmd.Flags().StringVar((*string)(&cast.Mode), "mode", string(topology.Mob), topology.ModeNames())
	cmd.Flags().StringVar(&cast.Lead, "lead", "architect", "the agent who writes the result")
	cmd.Flags().StringSliceVar(&cast.Supports, "support", nil, "the other agents")
	cmd.Flags().StringVar(&cast.Reviewer, "reviewer", "", "an agent who reviews the result")
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "stay when a person is needed")
	cmd.Flags().StringVar(&revisions, "diff", "", "review this range of commits, with the whole project in view")
	cmd.Flags().StringVar(&pullRequest, "pr", "", "review the pull request with this number or URL; nothing is posted")
	cmd.MarkFlagsMutuallyExclusive("diff", "pr")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if revisions+pullRequest != "" {
			return nil
		}
		return cobra.MinimumNArgs(1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := a.hub(flags)
		if err != nil {
			return err
		}
		matter, err := ship.ToReview(cmd.Context(), a.project, h.Settings, revisions, pullRequest)
		if err != nil {
			return err
		}
		matter.Task = optionalArg(args)
		matter.Files = a.locate(args[min(1, len(args)):])
		if !matter.Change.Empty() {
			matter.Task = lifecycle.ReviewTask(matter.Task)
			if !cmd.Flags().Changed("support") && !cmd.Flags().Changed("mode") {
				cast.Supports = lifecycle.ReviewSupports(cast.Lead)
			}
		}
		return a.runEnsemble(h, flags, cast, matter)
	}
	return cmd
}

func (a *app) runEnsemble(h *driver.Hub, flags *runFlags, cast topology.Stage, matter engine.ReviewInput) error {
	if err := a.checkServed(flags); err != nil {
		return err
	}
	e, err := engine.Convene(a.project, h.Settings, cast, matter)
	if err != nil {
		return err
	}
	defer e.Close()
	s, err := a.driveOrFollow(h, e, flags.wait)
	if err != nil {
		return err
	}
	if s.Status == status.Completed {
		if err := e.Read(a.showOutcome); err != nil {
			return err
		}
	}
	return a.conclude(e, s)
}

func (a *app) showOutcome(r *record.Record) error {
	row, _ := r.State.Row(lifecycle.ConveneStage)
	visit, err := r.Visit(row.Slug)
	if err != nil {
		return err
	}
	outcome := gate.Of(r.Snapshot(), row, visit).Summary()
	a.out.Heading("Result")
	for _, file := range outcome.Artifacts {
		content, _ := r.Read(file)
		a.out.Document(content)
	}
	a.out.Heading("Outcome")
	a.out.Work(outcome)
	return nil
}
