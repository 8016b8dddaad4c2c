package gate

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/topology"
)

// InBrief says in a few words what is known of the gate's work, with what speaks against it first.
func (g Gate) InBrief() string {
	s := g.Summary()
	var bad, good []string
	if slices.ContainsFunc(s.Evidence, func(e evidence.Evidence) bool { return e.NewTests == evidence.FailBefore }) {
		good = []string{"new tests fail before"}
	}
	switch check := g.visit.TipCheck(); {
	case g.visit.Landing().Empty():
	case g.visit.OwesCheck():
		bad = append(bad, "check pending")
	case g.visit.Policy.Check == "":
		bad = append(bad, "no check")
	case check == nil:
	case !check.Green:
		bad = append(bad, "check red")
	case slices.ContainsFunc(s.Units, func(u Unit) bool { return u.Check == CheckFlaky }):
		bad = append(bad, "check flaky")
	default:
		good = slices.Insert(good, 0, "check green")
	}
	if s.Review != nil && s.Review.Verdict == topology.NotReady {
		bad = append(bad, "review NOT-READY")
	}
	count := func(n int, noun string) {
		if n > 0 {
			bad = append(bad, text.Count(n, noun))
		}
	}
	count(len(s.StandingProofs()), "reproduced objection")
	count(s.Warnings(), "finding")
	count(s.MaintainedPoints(), "dissent")
	count(len(s.Unasked), "assumption")
	return strings.Join(append(bad, good...), ", ")
}
