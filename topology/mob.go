package topology

import "slices"

// A mob opens as a subagent stage does: the lead drafts, the supports contribute side by side, and the lead integrates.
// Then each dissent that the lead has not accepted is sent on:
//
//   - one of judgment to a person, who rules on it;
//   - one of knowledge to round two, in which its author reads all positions, and withdraws or maintains it.
//
// The lead then integrates again. There is no round three, and what is still maintained is quoted at the gate.
var mob = properties{
	mode: Mob, opening: draftContributeIntegrate, needsSupports: true, supports: asContributors,
	route: routeInMob,
}

// The classes of a dissent.
const (
	judgment  = "judgment"
	knowledge = "knowledge"
)

// routeInMob is the routing table: the first match wins. Any of its objectors, or the lead, can class a point.
func routeInMob(group []*Dissent, hadRoundTwo bool) route {
	classed := func(class string) bool {
		return slices.ContainsFunc(group, func(d *Dissent) bool { return d.triage.As == class || d.objection.Class == class })
	}
	switch {
	case classed(judgment):
		return toPerson
	case classed(knowledge) && hadRoundTwo:
		return toGate
	case classed(knowledge):
		return toRoundTwo
	case slices.ContainsFunc(group, func(d *Dissent) bool { return !d.objection.Unclear }):
		return toPerson
	}
	return toGate
}
