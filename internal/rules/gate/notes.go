package gate

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
)

// notes are those that concern the gate as a whole.
func (g Gate) notes(units []Unit) []string {
	return slices.Concat(g.notesOnInputs(), g.notesOnCode(units), g.notesOnShipping(), g.notesOnSandbox(), g.notesOnDecisions())
}

func (g Gate) notesOnInputs() (notes []string) {
	var changed []string
	now := edits.NewFingerprints(g.record.Folder)
	for _, t := range g.coveredTracks() {
		if t.Skipped == "" {
			changed = append(changed, now.Changed(t.Reads)...)
		}
	}
	for _, file := range text.SortedSet(changed) {
		notes = append(notes, file+" has changed since this work was made from it. Reject the work to have it brought into line.")
	}
	return notes
}

func (g Gate) notesOnCode(units []Unit) (notes []string) {
	if slices.ContainsFunc(units, func(u Unit) bool { return u.Diffstat != "" && u.Check == "" }) {
		notes = append(notes, "No check ran on this code. Set check in "+configs.FileName+" to have one.")
	}
	if round := g.visit.Entered.Round; round != nil {
		notes = append(notes, noteOnRound(round, g.visit)...)
		if g.record.Repos.Members != nil {
			notes = append(notes, "A change to any other repository needs a new pull request there.")
		}
	} else if slices.ContainsFunc(g.visit.Tracks, func(t *history.Track) bool { return t.IsEdited }) {
		notes = append(notes, g.notesOnEdit()...)
	} else if g.visit.Unchecked && g.visit.MetBase != "" {
		notes = append(notes, "This work has been put on the new commits of "+g.visit.MetBase+", and "+checkWithCommits(g.visit.TipCheck()))
	} else if g.visit.Unchecked && g.visit.HasCommits {
		notes = append(notes, "Your commits on the intent's branch are part of this work, and "+checkWithCommits(g.visit.TipCheck()))
	} else if g.visit.Unchecked {
		notes = append(notes, "Another intent has landed changes since this work began, and "+checkWithCommits(g.visit.TipCheck()))
	} else if check := g.visit.TipCheck(); check != nil && !check.Green && g.visit.Policy.Check != "" && !g.visit.Landing().Empty() {
		notes = append(notes, "The check fails on the code as it stands now:\n"+text.Tail(check.Output, 2000))
	}
	if g.visit.RedTogether() && g.visit.MetBase == "" {
		notes = append(notes, "This work cannot land while the check fails. Send it back for the lead to make the check pass, or mend your working tree and approve again.")
	}
	if early := g.visit.Track(""); early != nil && g.bolt != "" && len(early.Merges) > 0 && !early.Approved {
		notes = append(notes, "The code that was written before there were units is part of this work. The diff shows both.")
	}
	if g.visit.Begun != nil && len(g.visit.Lost) > 0 {
		notes = append(notes, "This work was made without the code that "+text.List(g.visit.Lost)+" landed, which your working tree had lost. "+
			"If that was a stash or a switch of branch, bring it back and do this stage again with "+next.Jump.With(g.row.Slug).String()+".")
	}
	return notes
}

func (g Gate) notesOnEdit() []string {
	notes := []string{"Edits made by hand are part of this work, and " + checkWithCommits(g.visit.TipCheck())}
	if g.visit.Cast.Reviewer != "" {
		notes = append(notes, "The review came before the edit, so no agent has read that.")
	}
	return notes
}

func checkWithCommits(check *history.Checked) string {
	switch {
	case check == nil:
		return "no check has passed with them yet."
	case check.Green:
		return "the check passes with them."
	}
	return "the check fails with them:\n" + text.Tail(check.Output, 2000)
}

func (g Gate) notesOnSandbox() (notes []string) {
	v := g.visit
	if early := v.EarlyCheck(); early != nil && !early.Green {
		notes = append(notes, "The baseline is red: the check `"+v.Policy.EarlyCheck+"` fails in a view of the code as it was before any agent's work. "+
			next.Doctor.With("--check").String()+" runs it again.\n"+text.Tail(early.Output, 2000))
	}
	if v.Refused != nil {
		notes = append(notes, hint.Refused(v.Refused))
	}
	return notes
}

func notesOnFallbacks(fallbacks []history.StoodIn) (notes []string) {
	steps := map[string][]string{}
	for _, f := range fallbacks {
		who := f.Harness + " stood in for " + f.For
		steps[who] = append(steps[who], strings.TrimSpace(f.Unit+" "+text.ShortName(f.Agent)+" "+string(f.Step)))
	}
	for _, who := range slices.Sorted(maps.Keys(steps)) {
		notes = append(notes, "The fallback "+who+", which was limited or unusable: "+text.List(slices.Compact(steps[who]))+".")
	}
	return notes
}

func (g Gate) notesOnDecisions() (notes []string) {
	if c := g.stageLedger().Disagreement; c != nil {
		notes = append(notes, fmt.Sprintf("Two clones have decided this gate differently: %s, and %s. "+
			"Decide on the work as it stands now, for both.", c.Decisions[0], c.Decisions[1]))
	} else if g.visit.Overlapped {
		notes = append(notes, "Two clones have worked on this stage at once, and some of their steps overlap. The audit shows both.")
	}
	if !g.offersAsIs(0) && g.offersAsIs(1) {
		notes = append(notes, "After one more rejection, this gate will offer Accept as-is.")
	}
	return notes
}

// notesOnRevision say what has become of the person's last words and edits.
func notesOnRevision(t *history.Track) (notes []string) {
	if t.Unchanged() {
		notes = append(notes, strings.TrimSpace("The revision "+ofUnit(t.Name))+" changed nothing: the work is as you sent it back.")
	}
	for file, losses := range describeLosses(t.Overruled) {
		who := "The lead"
		if slices.Contains(t.Paths(), file) { // An artifact's lines give way to nothing else.
			who = "On your later word, the lead"
		}
		notes = append(notes, who+" has changed your own edit of "+file+": "+losses)
	}
	for file, losses := range describeLosses(t.PutBack) {
		notes = append(notes, "Your own edit of "+file+" was kept, though the lead had changed it: "+losses+
			" If you wanted that change, make it by hand, or reject the work and name the line.")
	}
	return notes
}

// describeLosses yields each file, with its first few losses in words.
func describeLosses(all []edits.Loss) iter.Seq2[string, string] {
	const shown = 3
	byFile := map[string][]string{}
	for _, loss := range all {
		byFile[loss.Path] = append(byFile[loss.Path], describeLoss(loss))
	}
	return func(yield func(string, string) bool) {
		for _, file := range slices.Sorted(maps.Keys(byFile)) {
			losses := byFile[file]
			if len(losses) > shown {
				losses = append(losses[:shown], "it changed "+text.Count(len(losses)-shown, "more line"))
			}
			if !yield(file, strings.Join(losses, "; ")+".") {
				return
			}
		}
	}
}

func ofUnit(name string) string {
	if name == "" {
		return ""
	}
	return "of " + name
}

func describeLoss(loss edits.Loss) string {
	theirs, agents := text.Clip(loss.Theirs, 200), text.Clip(loss.Agents, 200)
	switch {
	case theirs == "":
		return fmt.Sprintf("it brought back %q", agents)
	case agents == "":
		return fmt.Sprintf("it took out %q", theirs)
	}
	return fmt.Sprintf("it made %q into %q", theirs, agents)
}

// notesOnSource name what is in a track's code, or is missing from it, that its lead did not mean.
func notesOnSource(t *history.Track) (notes []string) {
	if t.BySetup != nil {
		notes = append(notes, "The setup has changed these files, which are now part of the work: "+text.Clip(text.List(t.BySetup), 500)+".")
	}
	if t.ByHooks != nil {
		notes = append(notes, "A hook has rewritten these files, which are shown as it left them: "+text.Clip(text.List(t.ByHooks), 500)+".")
	}
	for _, left := range t.Stranded {
		notes = append(notes, left.String())
	}
	return notes
}
