package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) run() *cobra.Command {
	var request engine.Request
	var dryRun bool
	cmd := &cobra.Command{
		Use: `run ["what to build"]`, Short: "Start an intent, or continue the active one",
		Long:    "On a terminal, run asks you in place and carries on. Without one it works until it needs a person, says what for, and exits 3.",
		Example: "  conductor run \"fix the rounding of refunds\"\n  conductor run --scope mvp --with notes.md \"a rota for a small clinic\"\n  conductor run --wait",
	}
	flags := addRunFlags(cmd)
	cmd.Flags().StringVar(&request.Scope, "scope", "", "which stages run: a scope of the pack, or auto to have them proposed (default: by the request's words)")
	cmd.Flags().StringVar(&request.Depth, "depth", "", "Minimal, Standard or Comprehensive (default: the scope's)")
	cmd.Flags().StringVar(&request.Space, "space", "", "the space in which a new intent starts (default: the active one)")
	cmd.Flags().StringArrayVar(&request.With, "with", nil, "a document for the agents to read; can be repeated")
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "stay when a person is needed, and go on once they have decided elsewhere")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the plan, and do nothing")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		request.Text = strings.Join(args, " ")
		if len(args) > 0 && a.intent != "" {
			return refusal.Misuse("a request starts a new intent, and --intent continues an old one; give one of them")
		}
		for i, file := range request.With {
			request.With[i] = a.locate(file)
		}
		h, err := a.hub(flags)
		if err != nil {
			return err
		}
		if dryRun {
			return a.printPlan(h.Settings, request)
		}
		if err := a.checkServed(flags); err != nil {
			return err
		}
		e, err := a.startOrResume(h, request, len(args) > 0)
		if err != nil {
			return err
		}
		defer e.Close()
		s, err := a.carryOn(h, e, flags.wait)
		if err != nil {
			return err
		}
		return a.conclude(e, s)
	}
	return cmd
}

// locate reads a relative path as git does: from the folder that -C names, if the file is there.
func (a *app) locate(file string) string {
	if inProject := filepath.Join(a.project, file); a.dir != "" && !filepath.IsAbs(file) && stamp.Of(inProject).Exists() {
		return inProject
	}
	return file
}

func (a *app) startOrResume(h *driver.Hub, request engine.Request, isNew bool) (*engine.Engine, error) {
	if isNew && h.Settings.Harness == "" && len(h.Settings.Agents) == 0 {
		return nil, driver.ErrNoHarness
	} else if isNew {
		return engine.Start(a.project, h.Settings, request, func(line string) { h.Observer.Say(line) })
	}
	e, err := a.openEngine(h.Settings)
	if err != nil || e.Driven() && !driver.Served(a.project) {
		return e, err // Taking a driven intent says who holds it.
	}
	if err := e.Resume(request); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// preview opens the active intent or, given a request, one that exists only in memory.
func (a *app) preview(settings configs.Settings, request engine.Request) (e *engine.Engine, why string, err error) {
	if request.Text == "" && request.Scope == "" {
		if e, err = a.openEngine(settings); !errors.Is(err, record.ErrNoIntent) {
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
		a.out.Prose(terminal.Plain, "", "This is the plan of a new intent. One that is under way would change only in the stages that lie ahead.")
	}
	a.out.Line(terminal.Faint, fmt.Sprintf("  %-26s %-9s %5s  %s", "stage", "mode", "steps", "lead"))
	total := 0
	for _, stage := range plan {
		line := fmt.Sprintf("  %-26s %-9s %5d  %s", stage.Slug, stage.Cast.Mode, stage.Delegations, stage.Cast.Lead)
		if total += stage.Delegations; stage.PerUnit {
			line += ", for each unit"
		}
		a.out.Line(terminal.Plain, line)
	}
	a.out.Prose(terminal.Plain, "", fmt.Sprintf("%s after initialization, and %s if each runs from its start. Dissents, revisions and further units add more; skipped stages take none.",
		text.Count(len(plan), "stage"), text.Count(total, "delegation")))
	return nil
}

func (a *app) brief() *cobra.Command {
	return &cobra.Command{
		Use: "brief STAGE AGENT", Short: "Print an agent's first brief in a stage, and its grant", Example: "  conductor brief user-stories quality",
		Args: cobra.ExactArgs(2), ValidArgsFunction: a.completeStages,
		RunE: func(_ *cobra.Command, args []string) error {
			settings, err := configs.Load(a.project)
			if err != nil {
				return err
			}
			e, _, err := a.preview(settings, engine.Request{})
			if err != nil {
				return err
			}
			defer e.Close()
			job, err := e.Preview(args[0], args[1])
			if err != nil {
				return err
			}
			a.out.Line(terminal.Plain, job.Brief)
			a.out.Line(terminal.Bold, "--- The grant, as the record stands ---")
			a.out.Line(terminal.Plain, "Reads:\n"+text.Indent(strings.Join(append(job.Granted(), "the project's source"), "\n"), "  "))
			a.out.Line(terminal.Plain, "Writes:\n"+text.Indent(strings.Join(append(job.Task.Outputs, "its report"), "\n"), "  "))
			return nil
		},
	}
}
