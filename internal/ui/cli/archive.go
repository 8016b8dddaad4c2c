package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func archiveCommand(s *session) *cobra.Command {
	var o app.ArchiveOptions
	var undo bool
	cmd := &cobra.Command{
		Use:     "archive [REASON]",
		Short:   "Set an intent aside; unless --free is given, nothing is deleted",
		Example: "  conductor archive \"no longer wanted\"\n  conductor archive --undo --intent 261101-shop",
		RunE: func(_ *cobra.Command, args []string) error {
			o.Person = personAt(s.project)
			if !undo {
				o.Reason = strings.Join(args, " ")
				return runArchive(s, o)
			}

			if s.intent == "" {
				return refusal.Misuse("name the intent with --intent; `conductor intents` lists the archived ones")
			}
			return move(s, "Brought back.", func(intent *app.Intent) error { return intent.Unarchive(o.Person) })
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "bring an archived intent back as it was")
	cmd.Flags().BoolVar(&o.Free, "free", false, "also delete its branches and refs, and with them its diffs and the code that has not landed")
	cmd.MarkFlagsMutuallyExclusive("undo", "free")
	return cmd
}

func runArchive(s *session, o app.ArchiveOptions) error {
	p, err := app.Load(s.project)
	if err != nil {
		return err
	}
	found, err := s.findIntent()
	if err != nil {
		return err
	}
	intent, err := p.OpenWithoutPack(found)
	if err != nil {
		return err
	}
	defer intent.Close()
	archived, err := intent.Archive(o)
	if err != nil {
		return err
	}
	if !o.Free {
		s.out.Line(terminal.Green, "Archived "+intent.ID()+". It leaves:")
		for _, left := range archived.Leaves {
			s.out.Prose(terminal.Plain, "  ", "- "+left)
		}
		s.out.Prose(terminal.Plain, "", "`conductor archive --undo --intent "+intent.ID()+"` brings it back.")
		return nil
	}
	s.out.Line(terminal.Green, "Archived "+intent.ID()+", and deleted its refs. Its record and your working tree stay.")
	for _, branch := range slices.Sorted(maps.Keys(archived.Deleted)) {
		s.out.Prose(terminal.Plain, "  ", "- the branch "+branch+" was at "+archived.Deleted[branch])
	}
	s.out.Prose(terminal.Plain, "", "Git gives the space back within weeks, or at once with `git gc --prune=now`.")
	return nil
}
