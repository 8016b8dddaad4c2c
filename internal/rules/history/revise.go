package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
)

// afterWait has the person's latest changes merged in before a track, or with nil the whole visit, goes on.
func (v *Visit) afterWait(t *Track) {
	if v.HasSource() {
		v.waited = append(v.waited, t)
	}
}

// AwaitsRetry reports whether a track has failed, and no conductor has taken it up again yet.
func (v *Visit) AwaitsRetry(t *Track) bool { return slices.Contains(v.waited, t) }

// AnyAwaitsRetry reports whether that holds for any track.
func (v *Visit) AnyAwaitsRetry() bool { return v.anyTrack(v.AwaitsRetry) }

func (v *Visit) mergeIn(t *Track, m *MergedIn) {
	if m.Commits {
		v.Pieces = append(v.Pieces, Piece{Change: code.Change{From: v.Tip, To: m.Tip}, ByHand: true})
	}
	v.Trees = v.With(m.Trees)
	if m.Commits || m.OthersLanded > 0 {
		v.Unchecked, v.HasCommits = true, m.Commits || v.Unchecked && v.HasCommits
		v.metOthers = v.metOthers || m.OthersLanded > 0
		v.metSince = append(v.metSince, m.Met...)
		v.commitsTaken++
	}
	if m.Withdraws {
		v.Gate = nil
	}
	if m.AfterWait && len(v.waited) > 0 {
		v.waited = v.waited[1:]
		v.Resumed = false
	}
	if m.Work != nil && t != nil {
		if m.Work.To != t.Work.To {
			t.Ensemble.SourceChanged()
		}
		t.Work, t.Saved, t.passed = *m.Work, m.Work.To, false
		t.Repair = cmp.Or(m.Repair, t.Repair)
		t.examined = nil
	}
}

func (v *Visit) revise(r *Revised) (err error) {
	byPerson := v.Gate != nil && !r.Guard
	switch {
	case r.Guard:
		v.GuardFailures++
	case byPerson:
		v.GuardFailures = 0
		v.noteDecision()
		v.noteRequest(r)
		for i, piece := range v.Pieces {
			v.Pieces[i].later = strings.TrimSpace(piece.later + "\n" + r.Feedback)
		}
	}
	v.Gate = nil
	v.mayMend = false
	for i, unit := range r.Units {
		t := v.byUnit[unit]
		if t == nil {
			err = notDue("the stage has no unit %q", unit)
			continue
		}
		if byPerson {
			t.hear(r.Feedback, r.Edited)
			t.markSentBack()
		}
		v.sendBack(t, r, i == 0 && r.Merged != "")
	}
	for _, orphan := range v.Revived(nil) {
		v.byUnit[orphan].reopen()
	}
	return err
}

// noteDecision remembers what a person has seen, for the next gate to be compared with.
func (v *Visit) noteDecision() {
	v.decisions++
	v.Seen = v.Shown
	for _, t := range v.Tracks {
		t.noteSeen()
	}
}

// amend starts the revision of work that an earlier visit has left.
func (v *Visit) amend(t *Track) {
	if v.Entered.ByPerson {
		v.request = &ChangeRequest{Words: v.Entered.Feedback}
		t.hear(v.Entered.Feedback, t.editsIn(v.Found(t)))
	}
	t.markSentBack()
	t.reopen()
	t.Ensemble.Revise(v.Entered.Feedback)
}

// sendBack starts one track's revision. With resolves, that includes the conflicts with the person's own edits.
func (v *Visit) sendBack(t *Track, r *Revised, resolves bool) {
	if t.Over() {
		unmerged := t.Started && !t.Finished && t.Changed()
		t.reopen()
		// Code that was skipped is still on the track's branch, where a person may have repaired it.
		if unmerged && !resolves {
			t.Started = true
			v.afterWait(t)
		}
	}
	t.resetFailures()
	// The plan is about to change, and so is what a person would agree to.
	v.withdraw(func(q *decision.Question) bool { return q.Unit == t.Name && q.Topic.ShowsPlan() })
	t.Acting = ""
	feedback := r.Feedback
	if resolves {
		t.checkout = r.Checkout
		t.nextStart = code.Change{From: v.Tip, To: r.Merged}
		feedback += "\n\nThe person's own edits conflict with this work. Keep what they meant." + t.meetConflicts(r.Conflicts, "the person")
	}
	switch {
	case r.Attempt != 0 && t.Entrants[r.Attempt] != nil:
		t.Ensemble.SwitchTo(r.Attempt, feedback)
	case r.Kind != "":
		t.Ensemble.Repeat(r.Kind, r.Agent, r.Feedback)
	case t.Worked():
		t.Ensemble.Revise(feedback)
	}
}
