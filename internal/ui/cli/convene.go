package cli

import (
	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

func (a *app) convene() *cobra.Command {
	var cast topology.Stage
	cmd := &cobra.Command{
		Use:   `convene --lead A --support B,C "task" FILE…`,
		Short: "Run one ensemble on any files, outside a lifecycle",
		Example: `  conductor convene --mode mob --lead architect --support devsecops,quality,operations ` +
			`"is this design sound?" design.md`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := addRunFlags(cmd)
	cmd.Flags().StringVar((*string)(&cast.Mode), "mode", string(topology.Mob), topology.ModeNames())
	cmd.Flags().StringVar(&cast.Lead, "lead", "architect", "the agent who writes the result")
	cmd.Flags().StringSliceVar(&cast.Supports, "support", nil, "the other agents")
	cmd.Flags().StringVar(&cast.Reviewer, "reviewer", "", "an agent who reviews the result")
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "stay when a person is needed")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.runEnsemble(flags, cast, args[0], args[1:])
	}
	return cmd
}

func (a *app) runEnsemble(flags *runFlags, cast topology.Stage, task string, files []string) error {
	h, err := a.hub(flags)
	if err != nil {
		return err
	}
	if err := a.checkServed(flags); err != nil {
		return err
	}
	e, err := engine.Convene(a.project, h.Settings, cast, task, a.locate(files))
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
