package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/ui/terminal"
	"github.com/spf13/cobra"
)

func cleanCommand(s *session) *cobra.Command {
	var o cleanOptions
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Free the branches, refs, journals and caches of merged and archived intents",
		Long: "It first lists what it would delete, and then asks. Without a terminal it only lists, unless --yes is given. " +
			"It never touches a record, or work that is still to be merged.",
		Example: "  conductor clean\n  conductor clean --yes --exclude-record",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runClean(cmd.Context(), s, o) },
	}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "delete without asking")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "only list")
	cmd.Flags().BoolVar(&o.exclude, "exclude-record", false, "also have this clone's git ignore aidlc/, if none of it is committed")
	cmd.MarkFlagsMutuallyExclusive("yes", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("exclude-record", "dry-run")
	return cmd
}

type cleanOptions struct{ yes, dryRun, exclude bool }

func runClean(ctx context.Context, s *session, o cleanOptions) error {
	if s.intent != "" {
		return refusal.Misuse("clean is for all intents; for one alone, use %s", next.Archive.With("--free", "--intent", s.intent))
	}
	p, err := app.Load(s.project)
	if err != nil {
		return err
	}
	cleaning := p.PlanCleaning(ctx, s.tell)
	defer cleaning.Close()
	showCleaning(s.out, cleaning)
	mayAsk := !o.yes && !o.dryRun && personAt(s.project).Via != "" && inForeground()
	switch {
	case len(cleaning.Heaps) == 0 && cleaning.Views == 0:
		s.out.Line(terminal.Plain, "There is nothing to free.")
	case o.yes || mayAsk && confirm(s.out, "Delete these?"):
		if err := cleaning.Do(); err != nil {
			return errors.Join(cleaning.Failures, err)
		}
		s.out.Prose(terminal.Green, "", "Deleted. The records stay.")
	default:
		s.out.Prose(terminal.Plain, "", "Nothing was deleted. `conductor clean --yes` deletes these.")
	}
	return errors.Join(cleaning.Failures, offerCleanStatus(s, p, o.exclude, mayAsk))
}

func showCleaning(out *terminal.Screen, cleaning *app.Cleaning) {
	for _, heap := range cleaning.Heaps {
		out.Prose(terminal.Bold, "", heap.Intent.ID()+" is "+heap.Why+", and can do without:")
		for _, item := range heap.Items {
			out.Line(terminal.Plain, "  "+item)
		}
	}
	if cleaning.Views > 0 {
		out.Prose(terminal.Bold, "", "The views that are kept to speed up the next run take "+humanize.Bytes(uint64(cleaning.Views))+".")
	}
	for _, kept := range cleaning.Kept {
		out.Prose(terminal.Yellow, "", kept)
	}
}

func offerCleanStatus(s *session, p app.Project, isWanted, mayAsk bool) error {
	const news = "`git status` lists aidlc/, of which you commit nothing."
	if !p.IsRecordInTheWay() {
		return nil
	}
	if !isWanted && !mayAsk {
		s.out.Prose(terminal.Plain, "", news+" `conductor clean --exclude-record` has this clone's git ignore it.")
		return nil
	}
	if !isWanted && !confirm(s.out, news+" Have this clone's git ignore it?") {
		return nil
	}
	file, err := p.ExcludeRecord()
	if err == nil {
		s.out.Prose(terminal.Green, "", "Git ignores aidlc/ now, by a line in "+file+". `git clean -x` would delete the records.")
	}
	return err
}

func confirm(out *terminal.Screen, question string) bool {
	out.Offer(question + " [y/N] ")
	lines := bufio.NewScanner(os.Stdin) // A terminal gives one line to each read, so nothing is taken from a later prompt.
	return lines.Scan() && slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(lines.Text())))
}
