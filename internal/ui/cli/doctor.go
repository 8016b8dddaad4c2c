package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) validate() *cobra.Command {
	return &cobra.Command{
		Use:     "validate",
		Short:   "Check the settings and the pack",
		Example: "  conductor validate",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, summary, err := a.checkSetup()
			if err != nil {
				return err
			}
			// Only a warning, since the machine that runs the agents may have the definition or the key.
			if err := worker.CheckServers(settings, a.project); err != nil {
				a.errs.Prose(terminal.Yellow, "", "Warning: "+err.Error())
			}
			a.out.Line(terminal.Green, summary)
			return nil
		},
	}
}

func (a *app) checkSetup() (settings configs.Settings, summary string, err error) {
	if settings, err = configs.Load(a.project); err != nil {
		return settings, "", err
	}
	if err := settings.CheckHarnesses(); err != nil && settings.Workers > 0 {
		return settings, "", err
	}
	p, err := pack.For(a.project, settings)
	if err != nil {
		return settings, "", err
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Agents)) {
		if _, err := p.Agent(name); err != nil {
			return settings, "", fmt.Errorf("%s, under agents: %w", configs.FileName, err)
		}
	}
	for _, warning := range slices.Concat(p.Warnings(), settings.Warnings()) {
		a.errs.Prose(terminal.Yellow, "", "Warning: "+warning)
	}
	return settings, fmt.Sprintf("The settings and the pack are valid: %s (three are initialization), %s, %s.",
		text.Count(len(p.Stages), "stage"), text.Count(len(p.Agents), "agent"), text.Count(len(p.Scopes), "scope")), nil
}

func (a *app) doctor() *cobra.Command {
	const inUse = "in-use"
	var check bool
	var harnesses []string
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the machine and the record",
		Example: "  conductor doctor\n  conductor doctor --check\n  conductor doctor --harness\n  conductor doctor --harness codex",
		Args: func(cmd *cobra.Command, args []string) error {
			if harnesses != nil {
				return nil
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, names []string) error {
			err := a.runDoctor(cmd.Context())
			if harnesses != nil {
				names = slices.DeleteFunc(append(harnesses, names...), func(name string) bool { return name == inUse })
				err = cmp.Or(a.tryHarnesses(cmd.Context(), names), err)
			}
			if check {
				return cmp.Or(a.tryCheck(cmd.Context()), err)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "also run setup and check in a view of the working tree")
	cmd.Flags().StringSliceVar(&harnesses, "harness", nil, "also make one small, paid call with each harness in use, or with those named")
	cmd.Flags().Lookup("harness").NoOptDefVal = inUse
	return cmd
}

func (a *app) runDoctor(ctx context.Context) error {
	var failed error
	report := func(good string, err error) {
		if err != nil {
			failed = command.Failed
			a.out.Prose(terminal.Red, "", "Problem: "+err.Error())
		} else {
			a.out.Prose(terminal.Green, "", good)
		}
	}
	report(git.Repo{Dir: a.project}.Version())
	settings, summary, err := a.checkSetup()
	report(summary, err)
	if err := a.reportSandbox(settings); err != nil {
		report("", err)
	}
	a.reportCredentials(settings)
	a.reportOwnHarnesses(settings)
	best := a.reportHarnesses(ctx, settings)
	if best == "" && settings.Harness == "" {
		a.out.Prose(terminal.Yellow, "", driver.ErrNoHarness.Error())
	}
	for _, problem := range a.harnessProblems(settings) {
		report("", problem)
	}
	a.mentionFirstVersion()
	for _, intent := range record.List(a.project) {
		report(intent.ID()+": the state agrees with the audit, and the audit is whole.", record.Examine(intent))
	}
	return failed
}
