package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// preview opens the active intent or, given a request, one that exists only in memory.
func (a *app) preview(settings configs.Settings, request engine.Request) (e *engine.Engine, why string, err error) {
	if request.Text == "" && request.Scope == "" {
		e, err = a.openEngine(settings)
		if !errors.Is(err, record.ErrNoIntent) && !errors.Is(err, record.ErrAllArchived) {
			return e, "", err
		}
	}
	request.Text = cmp.Or(request.Text, "(Your request stands here.)")
	return engine.InMemory(a.project, settings, request)
}

func (a *app) printPlan(settings configs.Settings, request engine.Request) error {
	e, why, err := a.preview(settings, request)
	if err != nil {
		return err
	}
	defer e.Close()
	plan, err := e.Plan()
	if err != nil {
		return err
	}
	a.out.Prose(terminal.Bold, "", cmp.Or(why, "What is left of "+e.ID()+":"))
	if request.Text == "" && request.Scope != "" {
		a.out.Prose(terminal.Plain, "", "This is the plan of a new intent. "+
			"One that is under way would change only in the stages that lie ahead.")
	}
	a.out.Plan(plan, status.Experience(a.project))
	return nil
}

func (a *app) brief() *cobra.Command {
	return &cobra.Command{
		Use:               "brief STAGE AGENT",
		Short:             "Print an agent's first brief in a stage, and its grant",
		Example:           "  conductor brief user-stories quality",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeStages,
		RunE:              func(_ *cobra.Command, args []string) error { return a.printBrief(args[0], args[1]) },
	}
}

func (a *app) printBrief(stage, agent string) error {
	settings, err := configs.Load(a.project)
	if err != nil {
		return err
	}
	e, _, err := a.preview(settings, engine.Request{})
	if err != nil {
		return err
	}
	defer e.Close()
	job, err := e.Preview(stage, agent)
	if err != nil {
		return err
	}
	list := func(items []string) string { return text.Indent(strings.Join(items, "\n"), "  ") }
	a.out.Line(terminal.Plain, job.Brief)
	a.out.Line(terminal.Bold, "--- The grant, as the record stands ---")
	a.out.Line(terminal.Plain, "Reads:\n"+list(append(job.Granted(), "the project's source")))
	a.out.Line(terminal.Plain, "Writes:\n"+list(append(job.Task.Outputs, "its report")))
	return nil
}
