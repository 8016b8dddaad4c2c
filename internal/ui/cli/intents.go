package cli

import (
	"cmp"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
	"github.com/spf13/cobra"
)

func intentsCommand(s *session) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "intents",
		Short:   "List the project's intents, with those that wait for you first",
		Example: "  conductor intents\n  conductor intents --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := configs.Load(s.project)
			rows := status.Inbox(record.List(s.project), settings.Budget)
			if asJSON {
				return cmp.Or(err, printJSON(rows, "  "))
			}
			if err == nil && len(rows) == 0 {
				s.errs.Prose(terminal.Plain, "", record.NoIntent(s.project).Error())
			}
			showInbox(s, rows)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func showInbox(s *session, rows []status.Row) {
	active, _ := record.Find(s.project, "") // There may be none.
	s.out.Inbox(rows, active)
}
