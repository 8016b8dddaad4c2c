package history

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/topology"
)

func (v *Visit) takeIn(t *Track, taken *TookIn) {
	v.Landed, v.Tip = cmp.Or(taken.WorkingTree, v.Landed), cmp.Or(taken.Tip, v.Tip)
	v.Basis, v.Unchecked = cmp.Or(taken.Source, v.Basis), v.Unchecked || taken.Commits
	if taken.Repairs && len(v.mended) > 0 {
		v.mended, v.Resumed = v.mended[1:], false
	}
	if taken.Track != nil && t != nil {
		t.Base, t.Tree, t.Kept, t.passed = taken.Track.From, taken.Track.To, taken.Track.To, false
	}
}

func (v *Visit) revise(r *Revised) {
	if v.Gate != nil && !r.Guard {
		v.Seen, v.Repairs = v.Shown, 0
	}
	if v.Gate = nil; r.Guard {
		v.Repairs++
	}
	for i, unit := range r.Units {
		t := v.byUnit[unit]
		if t == nil {
			continue
		}
		// Code that was skipped is still on the track's branch, where a person may have mended it.
		if unmerged := t.Started && !t.Finished && t.Tree != t.Base; t.Over() {
			if t.reopen(); unmerged && (i > 0 || r.Tree == "") {
				t.Started = true
				v.awaitRepairs(t)
			}
		}
		t.resetFailures()
		// The plan is about to change, and so is what a person would agree to.
		v.withdraw(t, func(q *Question) bool { return q.Topic == topology.Consent })
		t.Acting = ""
		feedback := r.Feedback
		if i == 0 && r.Tree != "" {
			t.takesIn, t.handedTree, t.handedBase = r.TakesIn, r.Tree, v.Tip
			feedback += "\n\nThe person's own edits conflict with this work. Keep what they meant." + t.meetConflicts(r.Conflicts, r.Unmarked, "the person")
		}
		switch {
		case r.Kind != "":
			t.Ensemble.Repeat(r.Kind, r.Agent, r.Feedback)
		case t.Steps > 0 || t.Adopted:
			t.Ensemble.Revise(feedback)
		}
	}
	for revived := true; revived; {
		revived = false
		for _, t := range v.Tracks {
			if t.orphaned && !slices.ContainsFunc(t.needs, (*Track).missing) {
				t.reopen()
				revived = true
			}
		}
	}
}
