package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/rules/learning"
)

// The modes of Construction.
const (
	Autonomous = "autonomous"
	Gated      = "gated"
)

// Visit is one pass through a stage: the fold of its facts.
type Visit struct {
	Stage string
	// Number tells this visit from the stage's earlier ones.
	Number  int
	Entered Entered
	// Begun is nil until the conductor first works on the stage.
	*Begun
	// Tracks are in the order in which they should start.
	Tracks    []*Track
	Questions []*Question
	Learnings []learning.Candidate
	// Tip is the source with every finished track in it, and Landed the tree that the working tree last matched.
	Tip, Landed string
	// Basis is the tip without the work that waits for approval.
	Basis string
	// Unchecked is true from a person's commits until a merge that was checked with them.
	Unchecked bool
	// Resumed is true from the end of an amendment until its code has been taken in.
	Resumed bool
	// Landings are the changes that this visit's gates have made to the working tree.
	Landings []Merge
	// Mode is Autonomous, Gated or, until a person has chosen, empty.
	Mode     string
	Baseline *Checked
	// Gate is the open gate, if there is one.
	Gate *Opened
	// Shown are the artifacts as the open gate showed them, and Seen as the person saw them before that.
	Shown, Seen map[string]string
	// SkipReason is set once the stage is to be skipped as a whole.
	SkipReason string
	// Repairs counts the times in a row that a guard has sent work back.
	Repairs int
	// Swarming is true from the start of the first autonomous Bolt until the gate.
	Swarming bool

	byUnit   map[string]*Track
	baseline Attempt
	goOnRed  bool
	mended   []*Track        // Those whose failure a person may have mended. Nil stands for the whole visit.
	clock    int             // Counts facts, to order the merge queue.
	reds     map[string]bool // Trees that failed the check.
}

// Track returns the track of a unit, or nil.
func (v *Visit) Track(unit string) *Track { return v.byUnit[unit] }

// Bolts reports whether the tracks are Bolts.
func (v *Visit) Bolts() bool { return v.PerUnit && v.MustChange }

// Apply folds in the next fact.
func (v *Visit) Apply(f Fact) {
	v.clock++
	switch {
	case f.Entered != nil && f.Entered.How == Resume:
		if v.Gate = nil; v.Begun != nil {
			v.Resumed = true
			v.awaitRepairs(nil)
		}
	case f.Entered != nil:
		v.Entered = *f.Entered
	case f.Begun != nil:
		v.begin(f.Begun)
	case v.Begun == nil:
	case f.Replanned != nil:
		v.replan(f.Replanned)
	case f.Asked != nil:
		v.Questions = append(v.Questions, new(*f.Asked))
	case f.Answered != nil:
		v.answer(*f.Answered)
	case f.Checked != nil && f.Checked.Baseline:
		v.Baseline = f.Checked
	case f.Failed != nil && f.Failed.Seat == BaselineSeat:
		v.baseline.Number++
		if f.Failed.Severity != Free {
			v.Baseline = &Checked{Output: f.Failed.Reason}
		}
	case f.TookIn != nil:
		v.takeIn(v.byUnit[f.Unit], f.TookIn)
	case f.Revised != nil:
		v.revise(f.Revised)
	case f.Opened != nil:
		v.open(f.Opened)
	case f.Approved != nil:
		v.approve(f.Approved)
	case v.byUnit[f.Unit] != nil:
		v.applyToTrack(v.byUnit[f.Unit], f)
	}
}

func (v *Visit) begin(b *Begun) {
	v.Begun, v.Tip, v.Basis, v.Landed, v.Mode = b, b.Source, b.Source, b.WorkingTree, b.Autonomy
	v.byUnit, v.reds, v.Seen, v.Tracks = map[string]*Track{}, map[string]bool{}, map[string]string{}, nil
	for _, plan := range b.Plans {
		v.byUnit[plan.Name] = newTrack(b, plan)
		v.byUnit[plan.Name].inherit(v.Entered.Legacies[plan.Name])
		if v.Entered.How == Amend {
			maps.Copy(v.Seen, plan.Files)
		}
	}
	v.link()
	if b.AtGate {
		v.open(&Opened{})
	}
	if v.Entered.How != Amend {
		return
	}
	for _, t := range v.Tracks {
		if t.Adopted && (len(v.Entered.Units) == 0 || slices.Contains(v.Entered.Units, t.Name)) {
			t.reopen()
			t.Ensemble.Revise(v.Entered.Feedback)
		}
	}
}

func (v *Visit) applyToTrack(t *Track, f Fact) {
	switch {
	case f.Started:
		v.Swarming = v.Mode == Autonomous
		t.Started, t.Base, t.Tree = true, v.Tip, cmp.Or(t.handedTree, v.Tip)
		t.Base, t.handedTree, t.handedBase = cmp.Or(t.handedBase, t.Base), "", ""
	case f.Accepted != nil:
		v.accept(t, f.Accepted)
	case f.Failed != nil:
		t.fail(f.Failed)
	case f.Deferred != "":
		t.Ensemble.Defer(f.Deferred)
	case f.Acting != "":
		t.Acting, t.Acted = f.Acting, true
	case f.Rebased != nil:
		t.rebase(f.Rebased)
	case f.Checked != nil:
		checked := *f.Checked
		checked.Flaky = checked.Flaky || checked.Green && v.reds[checked.Tree]
		v.reds[checked.Tree] = !checked.Green
		t.check(&checked)
	case f.Sensed != nil:
		t.sense(f.Sensed)
	case f.Restored != nil:
		maps.Copy(t.Files, f.Restored)
	case f.Halted:
		t.Halted = true
	case f.Finished != nil:
		t.Finished = true
		if t.Tree != t.Base {
			v.Tip, v.Landed, v.Unchecked = t.Tree, cmp.Or(t.takesIn, v.Landed), false
			t.Merges, t.takesIn = append(t.Merges, *f.Finished), ""
		}
	}
	if t.Ensemble.Done() && t.queued == 0 {
		t.queued = v.clock
	}
}

func (v *Visit) accept(t *Track, a *Accepted) {
	t.accept(a)
	t.current = t.current || t.Base == v.Tip
	for _, proposed := range a.Report.Learnings {
		v.Learnings = learning.Offer(v.Learnings, a.Agent, proposed)
	}
	if a.Report.Skip == "" {
		return
	}
	t.Skipped = a.Report.Skip
	if !slices.ContainsFunc(v.Tracks, func(other *Track) bool { return other.Skipped == "" && !other.Idle() }) {
		v.SkipReason = a.Report.Skip
	}
}

func (v *Visit) open(o *Opened) {
	v.Gate, v.Repairs, v.Swarming, v.Shown = o, 0, false, map[string]string{}
	for _, t := range v.Tracks {
		maps.Copy(v.Shown, t.Files)
	}
	maps.Copy(v.Shown, o.Edited)
}

func (v *Visit) approve(a *Approved) {
	for _, t := range v.Tracks {
		t.Approved = t.Finished
	}
	if a.Landed && v.Landed != v.Tip {
		v.Landed, v.Landings = v.Tip, append(v.Landings, Merge{v.Landed, v.Tip})
	}
	v.Gate, v.Seen, v.Basis, v.Unchecked = nil, v.Shown, v.Tip, false
}

// Covered returns the tracks that a gate decides on: one Bolt, or all.
func (v *Visit) Covered(bolt string) []*Track {
	if t := v.byUnit[bolt]; bolt != "" && t != nil {
		return []*Track{t}
	}
	return v.Tracks
}

// Left names the units that are neither finished nor skipped.
func (v *Visit) Left() []string {
	var left []string
	for _, t := range v.Tracks {
		if !t.Over() {
			left = append(left, t.Name)
		}
	}
	return left
}
