package gate

import (
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// notesOnShipping say what will go out in the person's name and, outside a round of review, where to.
func (g Gate) notesOnShipping() (notes []string) {
	v := g.visit
	shipped, _ := pull.Read(g.record.Folder) // Shipping says what is wrong with the file.
	notes = notesOnTicket(shipped)
	isLast := g.IsLast()
	hasCode := g.hasCodeToShip()
	if v.Policy.SignOff && hasCode {
		notes = append(notes, "Each commit ends with your Signed-off-by line.")
	}
	if v.Entered.Round != nil || !hasCode {
		return notes
	}
	if shipped.Withheld != "" {
		notes = append(notes, "This work is not on a draft pull request, since "+shipped.Withheld)
	}
	shown, _ := shipped.ShownGate()
	if open := shipped.OpenPulls(); len(open) == 1 && shown == g.ID() {
		return append(notes, "The draft "+open[0].URL+" shows this work. Marking that as ready, approving it or merging it closes this gate.")
	}
	pushes := "The last approval pushes the code to "
	if isLast {
		pushes = "Approval pushes the code to "
	}
	for _, open := range shipped.OpenPulls() {
		notes = append(notes, pushes+"the pull request "+open.URL+".")
	}
	if !v.Policy.Ships || shipped.Next() != nil {
		return notes
	}
	for _, folder := range slices.Insert(slices.Sorted(maps.Keys(shipped.Repos)), 0, "") {
		if target := shipped.In(folder).Target; target.Repository != "" || shipped.Repos == nil {
			notes = append(notes, pushes+describeTarget(v.Policy.Branch, target, folder))
		}
	}
	return notes
}

func (g Gate) hasCodeToShip() bool {
	return len(g.visit.Pieces) > 0 || g.IsLast() && g.record.Ledger.Unlanded.To != ""
}

// pushes reports whether an approval sends code to a forge.
func (g Gate) pushes(shipped pull.Shipping) bool {
	if round := g.visit.Entered.Round; round != nil {
		return len(g.visit.Pieces) > 0 || round.Merges() || round.Replays
	}
	return g.IsLast() && g.hasCodeToShip() && (g.visit.Policy.Ships || len(shipped.OpenPulls()) > 0)
}

// IsLast reports whether an approval ends the workflow.
func (g Gate) IsLast() bool {
	return g.EndsStage() && !slices.ContainsFunc(g.record.Plan.Rows(), func(row state.Row) bool { return row.Slug != g.row.Slug && row.Unfinished() })
}

func notesOnTicket(shipped pull.Shipping) (notes []string) {
	if shipped.Later != "" {
		notes = append(notes, "The ticket has changed since it was taken, and no agent has seen that. To have it heeded, request changes in your own words.\n"+
			text.Indent(shipped.Later, "> "))
	}
	for _, clash := range shipped.Clashes {
		notes = append(notes, shipping.DescribeClash(clash)+" That is the intent "+clash.Intent+".")
	}
	return notes
}

func describeTarget(branch string, t pull.Target, folder string) string {
	words := "the branch " + branch
	switch {
	case t.Repository == "" || t.Base == "":
		return words + ", for a pull request into the branch that the work was cut from."
	case t.Fork != "":
		words += " of " + t.Fork + ", for a pull request into " + t.Base + " of " + t.Repository
	default:
		words += " of " + t.Repository + ", for a pull request into " + t.Base
	}
	if folder != "" {
		words += ", if " + folder + " has changed"
	}
	return words + "."
}

func noteOnRound(round *history.ReviewRound, v *history.Visit) []string {
	if len(v.Pieces) == 0 && !round.Merges() && !round.Replays {
		return notesOnUnchangedRound(round, v)
	}
	note := "Approval pushes this to " + round.Name()
	if len(round.Comments) > 0 {
		note += ", and posts the replies"
	}
	switch {
	case !round.Merges():
		return []string{note + "."}
	case v.Unchecked:
		return []string{note + ". It merges the new commits of " + round.MovedBranches() + ", and " + checkWithCommits(v.TipCheck())}
	}
	return []string{note + ". It merges the new commits of " + round.MovedBranches() + "."}
}

func notesOnUnchangedRound(round *history.ReviewRound, v *history.Visit) []string {
	notes := []string{"The code is unchanged, so there is no new commit for " + round.Name() + "."}
	if len(round.Comments) > 0 {
		notes[0] += " Approval posts the replies."
	}
	for _, t := range v.Tracks {
		if t.Commit != "" {
			notes = append(notes, "The lead has a new commit message, but Conductor rewrites no commit that it has pushed. To reword one, check out "+
				"the pull request's branch, `git commit --amend` and `git push --force-with-lease`. Later rounds build on that. The message:\n"+
				text.Clip(t.Commit, 500))
		}
	}
	return notes
}

// Reword puts a person's own message in place of the lead's, for the one commit that the gate covers, or that of a unit.
func (g Gate) Reword(unit, message, person string) (writes.List, error) {
	commits := slices.DeleteFunc(shipping.Waiting(g.visit, ""), func(c shipping.Commit) bool {
		return c.Pieces[0].ByHand || unit != "" && c.Unit != unit
	})
	switch {
	case len(commits) == 0:
		return writes.List{}, refusal.Misuse("this gate has no such commit to reword; %s shows those that it has", next.Status)
	case len(commits) > 1:
		return writes.List{}, refusal.Misuse("this gate has several commits; name one, as in --unit %s", commits[0].Unit)
	}
	unit = commits[0].Unit
	return writes.Note(g.row.Slug, audit.NewRewording(g.row.Slug, unit, message, person), history.Fact{Unit: unit, Reworded: message}), nil
}
