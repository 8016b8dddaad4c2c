package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func printJSON(value any, indent string) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

func (a *app) status() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show where the workflow stands, and what it waits for",
		Example: "  conductor status\n  conductor status --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := configs.Load(a.project)
			if err != nil {
				return err
			}
			return a.withRecord(func(r *record.Record) error {
				s, err := status.Of(r, settings.Budget)
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(s, "  ")
				}
				a.showStatus(r.Intent, s)
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&a.out.Unfolded, "all", false, "fold nothing: quote every dissent and question in each agent's own words")
	return cmd
}

func (a *app) showStatus(intent record.Intent, s *status.Status) {
	a.out.Status(s)
	if s.Status != status.Running || !intent.Driven() {
		a.out.NextStep(s)
		return
	}
	a.out.Advice(terminal.Plain, "", "\nA conductor is at work. Follow it with `conductor watch`.")
	board, _ := live.Read(intent)
	for _, d := range board.Delegations {
		if d.Waits != "" {
			a.out.Prose(terminal.Yellow, "", d.Title()+" waits: "+d.Waits+".")
			return
		}
	}
}

func (a *app) intents() *cobra.Command {
	return &cobra.Command{
		Use:     "intents",
		Short:   "List the project's intents",
		Example: "  conductor intents",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := configs.Load(a.project)
			all := record.List(a.project)
			if err == nil && len(all) == 0 {
				a.errs.Prose(terminal.Plain, "", record.NoIntent(a.project).Error())
			}
			active, _ := record.Find(a.project, "")
			for _, intent := range all {
				mark := " "
				if intent == active {
					mark = "*"
				}
				a.out.Line(terminal.Plain, fmt.Sprintf("%s %-40s %s", mark, intent.ID(), summarise(intent, settings.Budget)))
			}
			return err
		},
	}
}

func summarise(intent record.Intent, budget configs.Budget) string {
	r, err := record.Open(intent)
	if err != nil {
		return "unreadable: " + err.Error()
	}
	defer r.Close()
	s, err := status.Of(r, budget)
	if err != nil {
		return "unreadable: " + err.Error()
	}
	return strings.TrimSpace(fmt.Sprintf("%-10s %-10s %s", s.Scope, s.Word(), cmp.Or(s.Need(), s.Stage)))
}
