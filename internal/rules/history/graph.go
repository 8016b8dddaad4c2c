package history

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/swarm"
)

const leftTheGraph = "It is no longer among the units."

// replan adds new units, and keeps the progress of the others. One that has left the graph is worked on no further.
func (v *Visit) replan(plans []*TrackPlan) {
	for _, t := range v.Tracks {
		if slices.ContainsFunc(plans, func(plan *TrackPlan) bool { return plan.Name == t.Name }) {
			continue
		}
		t.Skipped = leftTheGraph
		if len(t.Merges) > 0 {
			t.Skipped += " The code that it merged before is still part of this work."
		}
		v.withdraw(func(q *decision.Question) bool { return q.Unit == t.Name })
		plans = append(plans, &TrackPlan{Unit: swarm.Unit{Name: t.Name}})
	}
	for _, plan := range plans {
		if v.byUnit[plan.Name] == nil {
			v.byUnit[plan.Name] = newTrack(v.Begun, plan)
		}
		t := v.byUnit[plan.Name]
		t.DependsOn = plan.DependsOn
		if plan.Dir != "" && strings.HasPrefix(t.Skipped, leftTheGraph) {
			t.Skipped = ""
		}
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
		t.Level = levels[unit.Name]
		t.needs = nil
		for _, dependency := range unit.DependsOn {
			t.needs = append(t.needs, v.byUnit[dependency])
		}
		v.Tracks = append(v.Tracks, t)
	}
}

// Units is the graph, in its declared order.
func (v *Visit) Units() []swarm.Unit { return unitsOf(v.Plans) }

func unitsOf(plans []*TrackPlan) []swarm.Unit {
	units := make([]swarm.Unit, len(plans))
	for i, plan := range plans {
		units[i] = plan.Unit
	}
	return units
}

// Revived names the skipped Bolts that lack nothing any longer, once some more units are built too.
func (v *Visit) Revived(units []string) (revived []string) {
	for _, t := range v.Tracks { // A track stands before its dependants.
		staysMissing := func(need *Track) bool {
			return need.missing() && !slices.Contains(units, need.Name) && !slices.Contains(revived, need.Name)
		}
		if t.orphaned && !slices.Contains(units, t.Name) && !slices.ContainsFunc(t.needs, staysMissing) {
			revived = append(revived, t.Name)
		}
	}
	return revived
}

// SkippedNeeds names the skipped Bolts that these would need, in order to be built.
func (v *Visit) SkippedNeeds(units []string) (needs []string) {
	for open := slices.Clone(units); v.Bolts() && len(open) > 0; open = open[1:] {
		t := v.byUnit[open[0]]
		for _, need := range t.needs {
			if t.orphaned && need.missing() && !slices.Contains(units, need.Name) && !slices.Contains(needs, need.Name) {
				needs = append(needs, need.Name)
				open = append(open, need.Name)
			}
		}
	}
	return needs
}
