package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/learning"
	"github.com/conductor/conductor/internal/swarm"
	"github.com/conductor/conductor/topology"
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
	mended   []*Track        // Those whose failure a person may have mended. Nil stands for the baseline.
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
		v.Gate = nil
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
	v.Begun, v.Tip, v.Landed, v.Mode = b, b.Source, b.WorkingTree, b.Autonomy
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

// replan adds new units, and keeps the progress of the others. One that has left the graph is worked on no further.
func (v *Visit) replan(plans []*TrackPlan) {
	for _, t := range v.Tracks {
		if slices.ContainsFunc(plans, func(plan *TrackPlan) bool { return plan.Name == t.Name }) {
			continue
		}
		if t.Skipped = "It is no longer among the units."; len(t.Merges) > 0 {
			t.Skipped += " The code that it merged before is still part of this work."
		}
		v.withdraw(t, func(*Question) bool { return true })
		plans = append(plans, &TrackPlan{Unit: swarm.Unit{Name: t.Name}})
	}
	for _, plan := range plans {
		if v.byUnit[plan.Name] == nil {
			v.byUnit[plan.Name] = newTrack(v.Begun, plan)
		}
		v.byUnit[plan.Name].DependsOn = plan.DependsOn
	}
	v.Plans = plans
	v.link()
}

// link orders the tracks, and ties each to those that it needs.
func (v *Visit) link() {
	levels := swarm.Levels(v.Units())
	v.Tracks = nil
	for _, unit := range swarm.ByUrgency(v.Units()) {
		t := v.byUnit[unit.Name]
		t.Level, t.needs = levels[unit.Name], nil
		for _, dependency := range unit.DependsOn {
			t.needs = append(t.needs, v.byUnit[dependency])
		}
		v.Tracks = append(v.Tracks, t)
	}
}

// Units is the graph, in its declared order.
func (v *Visit) Units() []swarm.Unit {
	units := make([]swarm.Unit, len(v.Plans))
	for i, plan := range v.Plans {
		units[i] = plan.Unit
	}
	return units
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
	case f.Halted:
		t.Halted = true
	case f.Finished != nil:
		t.Finished = true
		if t.Tree != t.Base {
			v.Tip, v.Landed = t.Tree, cmp.Or(t.takesIn, v.Landed)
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

func (v *Visit) takeIn(t *Track, taken *TookIn) {
	v.Landed, v.Tip = cmp.Or(taken.WorkingTree, v.Landed), cmp.Or(taken.Tip, v.Tip)
	if taken.Repairs && len(v.mended) > 0 {
		v.mended = v.mended[1:]
	}
	if taken.Track != nil && t != nil {
		t.Base, t.Tree, t.passed = taken.Track.From, taken.Track.To, false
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
		if t.Finished || t.Skipped != "" {
			t.reopen()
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

// SkippedNeeds names the skipped Bolts that these would need, in order to be built.
func (v *Visit) SkippedNeeds(units []string) (needs []string) {
	for open := slices.Clone(units); v.Bolts() && len(open) > 0; open = open[1:] {
		t := v.byUnit[open[0]]
		for _, need := range t.needs {
			if t.orphaned && need.missing() && !slices.Contains(units, need.Name) && !slices.Contains(needs, need.Name) {
				needs, open = append(needs, need.Name), append(open, need.Name)
			}
		}
	}
	return needs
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
	v.Gate, v.Seen = nil, v.Shown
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
