package cli

import (
	"maps"
	"slices"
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
	var undo, free bool
	cmd := &cobra.Command{
		Use:     "archive [REASON]",
		Short:   "Set an intent aside; unless --free is given, nothing is deleted",
		Example: "  conductor archive \"no longer wanted\"\n  conductor archive --undo --intent 261101-shop",
		RunE: func(_ *cobra.Command, args []string) error {
			if !undo {
				return a.setAside(strings.Join(args, " "), free)
			}
			if a.intent == "" {
				return refusal.Misuse("name the intent with --intent; `conductor intents` lists the archived ones")
			}
			return a.move("Brought back.", (*engine.Engine).Unarchive)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "bring an archived intent back as it was")
	cmd.Flags().BoolVar(&free, "free", false, "also delete its branches and refs, and with them its diffs and the code that has not landed")
	cmd.MarkFlagsMutuallyExclusive("undo", "free")
	return cmd
}

// setAside needs no pack, since an intent whose stages have gone is a likely one to give up.
func (a *app) setAside(reason string, free bool) error {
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
	if free {
		return a.free(e)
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

func (a *app) free(e *engine.Engine) error {
	branches, err := e.Free()
	if err != nil {
		return err
	}
	a.out.Line(terminal.Green, "Archived "+e.ID()+", and deleted its refs. Its record and your working tree stay.")
	for _, branch := range slices.Sorted(maps.Keys(branches)) {
		a.out.Prose(terminal.Plain, "  ", "- the branch "+branch+" was at "+branches[branch])
	}
	a.out.Prose(terminal.Plain, "", "Git gives the space back within weeks, or at once with `git gc --prune=now`.")
	return nil
}
