package brief

import (
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
)

// Source says what the step may do with the project's code, and what the commits of its view hold.
type Source struct {
	Present, Must, May bool
	// Changed is true if the last commit holds this work's own changes. With Revised, the last two do.
	Changed, Revised bool
	// Partial is true if some of the work is in earlier commits.
	Partial bool
	// RevisedInVain is true if the last revision has changed no source.
	RevisedInVain bool
	// Amends is true if the work builds on some of its own that was approved.
	Amends  bool
	Check   string
	Protect []string
}

// SourceOf describes the source of a step, whose view shows this much of its trail.
func SourceOf(v *history.Visit, move history.Move, shown code.Trail) Source {
	builds := move.Step.Kind.WritesArtifacts() && !move.Step.OnlyPlans
	s := Source{
		Present: v.HasSource(), Must: v.MustChange && builds && v.Entered.Round == nil, May: v.MayChange && builds,
		Changed: shown.Changed(), Revised: len(shown.Revision) > 0,
		Check: v.Policy.Check, Protect: v.Policy.Protect, Amends: v.Entered.WasApproved,
	}
	if t := move.Track; t != nil {
		s.Partial = len(shown.Merged) < len(t.Merged)
		s.RevisedInVain = s.Changed && t.RevisedInVain()
	}
	return s
}
