package history

import (
	"slices"

	"github.com/conductor/conductor/internal/format/code"
)

// CaughtUp puts a visit's work on a newer commit of the forge's base.
type CaughtUp struct {
	// Base is the branch's name.
	Base string `json:"base"`
	// Trees have the base's side of each file in conflict.
	Trees
	// Conflicted is set if there are Conflicts, and has both sides for the lead of the fact's unit. Own is what the tip still has
	// of that unit's work.
	Conflicted code.Tree   `json:"conflicted,omitempty"`
	Own        code.Change `json:"own,omitzero"`
	Conflicts
}

// baseState is how a visit's work stands with a base that has moved.
type baseState struct {
	// MetBase names the base if the tip has taken in its new commits since the last approval.
	MetBase string
	// mayMend is true from then until a lead is next sent back.
	mayMend bool
}

func (v *Visit) catchUp(t *Track, c *CaughtUp) {
	v.Trees = v.With(c.Trees)
	v.baseState = baseState{MetBase: c.Base, mayMend: true}
	v.Unchecked = true
	v.metOthers = true
	v.commitsTaken++
	if c.Conflicted == "" {
		return
	}
	v.Gate = nil
	t.reopen()
	t.resetFailures()
	t.Merged = []code.Change{c.Own}
	t.mergesSeen = min(t.mergesSeen, 1)
	t.nextStart = code.Change{From: v.Tip, To: c.Conflicted}
	t.Ensemble.Revise("The branch " + c.Base + " has moved on, and conflicts with this work." + t.meetConflicts(c.Conflicts, c.Base))
}

// OwesMending reports whether the check fails on the work together with its newer base, and no lead has been told yet.
func (v *Visit) OwesMending() bool { return v.mayMend && v.MayChange && v.RedTogether() }

// Keeper returns the track that answers for a change to some files which no agent has made: the last that has written any of them,
// or else the last with code. It is nil if every track was skipped.
func (v *Visit) Keeper(files []string) (keeper *Track) {
	best := 0
	for _, t := range v.Tracks {
		score := 1 + min(len(t.Merges), 1)
		for _, merge := range t.Merges {
			if slices.ContainsFunc(merge.Files, func(f FileChange) bool { return slices.Contains(files, f.Path) }) {
				score = 3
			}
		}
		if t.Finished && t.Skipped == "" && score >= best {
			keeper, best = t, score
		}
	}
	return keeper
}

// AsApproved returns the visit as it would be once its open gate is approved, to be read only.
func (v *Visit) AsApproved() *Visit {
	approved := *v
	approved.Tracks = nil
	approved.byUnit = map[string]*Track{}
	for _, t := range v.Tracks {
		approved.byUnit[t.Name] = new(*t)
		approved.byUnit[t.Name].Approved = t.Finished
		approved.Tracks = append(approved.Tracks, approved.byUnit[t.Name])
	}
	approved.PiecesApproved = len(v.Pieces)
	approved.HasApproval = true
	return &approved
}
