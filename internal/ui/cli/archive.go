package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) archive() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:     "archive [REASON]",
		Short:   "Set an intent aside, and delete nothing",
		Example: "  conductor archive \"no longer wanted\"\n  conductor archive --undo --intent 261101-shop",
		RunE: func(_ *cobra.Command, args []string) error {
			if !undo {
				return a.setAside(strings.Join(args, " "))
			}
			if a.intent == "" {
				return refusal.Misuse("name the intent with --intent; `conductor intents` lists the archived ones")
			}
			return a.move("Brought back.", (*engine.Engine).Unarchive)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "bring an archived intent back as it was")
	return cmd
}

// setAside needs no pack, since an intent whose stages have gone is a likely one to give up.
func (a *app) setAside(reason string) error {
	settings, err := configs.Load(a.project)
	if err != nil {
		return err
	}
	intent, err := a.findIntent()
	if err != nil {
		return err
	}
	e, err := engine.Attach(intent, settings)
	if err != nil {
		return err
	}
	defer e.Close()
	if err := e.Archive(reason); err != nil {
		return err
	}
	a.out.Line(terminal.Green, "Archived "+e.ID()+". It leaves:")
	return e.Read(func(r *record.Record) error {
		for _, left := range status.Leaves(r) {
			a.out.Prose(terminal.Plain, "  ", "- "+left)
		}
		a.out.Prose(terminal.Plain, "", "`conductor archive --undo --intent "+e.ID()+"` brings it back.")
		return nil
	})
}
