package cli

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func printJSON(value any, indent string) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

func statusCommand(s *session) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show where the workflow stands, and what it waits for",
		Example: "  conductor status\n  conductor status --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := configs.Load(s.project)
			if err != nil {
				return err
			}
			return s.withRecord(func(r *record.Record) error {
				now, err := status.Of(r, settings.Budget)
				if err != nil {
					return err
				}
				standing := status.StandingOf(r.Intent, now)
				if asJSON {
					return printJSON(now, "  ")
				}
				showStatus(s, standing)
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&s.out.Unfolded, "all", false, "fold nothing: quote every dissent and question in each agent's own words")
	return cmd
}

func showStatus(s *session, now status.Standing) {
	s.out.Status(now.Status)
	if now.Status.Status != status.Running || !now.Driven {
		s.out.NextStep(now.Status)
		return
	}
	if len(now.Questions) > 0 {
		s.out.NextStep(now.Status)
	}
	if now.Stopped.Text != "" {
		s.out.Advice(terminal.Red, "", "\nNo new step starts: "+now.Stopped.Text)
	}
	s.out.Advice(terminal.Plain, "", "\nA conductor is at work. Follow it with `conductor watch`.")
	for _, d := range now.Running {
		if d.Waits != "" {
			s.out.Prose(terminal.Yellow, "", d.Title()+" waits: "+d.Waits+".")
			return
		}
	}
}
