// Package gate holds the rules of a gate: the decisions that it offers, and the guards that ask for evidence.
package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/topology"
)

// The decisions.
const (
	Approve = "approve"
	Reject  = "reject"
	AsIs    = "accept-as-is"
)

const rejectionsForAsIs = 3

// Options are the decisions that a gate offers after so many rejections.
func Options(phase string, rejections int) []string {
	if phase != "operation" && rejections >= rejectionsForAsIs {
		return []string{Approve, Reject, AsIs}
	}
	return []string{Approve, Reject}
}

// AnnouncesAsIs reports whether one more rejection would bring Accept as-is.
func AnnouncesAsIs(phase string, rejections int) bool {
	return phase != "operation" && rejections == rejectionsForAsIs-1
}

// Guard names a kind of evidence.
type Guard string

// The guards.
const (
	Artifacts Guard = "artifacts"
	Ensemble  Guard = "ensemble"
	Review    Guard = "review"
	Present   Guard = "presence"
)

// Switches are the variables that lift guards, when set to 1.
var Switches = map[Guard]string{
	Artifacts: "AIDLC_SKIP_ARTIFACT_GUARD",
	Ensemble:  "AIDLC_DISABLE_ENSEMBLE_EVIDENCE",
	Present:   "AIDLC_SKIP_HUMAN_PRESENCE_GUARD",
}

// Evidence is what one unit, or a stage without units, has to show.
type Evidence struct {
	Unit string
	Cast topology.Stage
	// Owed are the paths of the artifacts, and Found is true if one of them exists.
	Owed  []string
	Found bool
	// SourceOwed is true if the source had to change and has not.
	SourceOwed bool
	// Contributions says, for each support whose file is missing or not its own, what is wrong.
	Contributions map[string]string
	Reviewed      bool
}

// Lack is missing evidence, with the step that owes it.
type Lack struct {
	Guard Guard
	Unit  string
	Kind  topology.Kind
	Agent string
	What  string
}

// Check runs the guards. It returns what is missing, and the guards that were lifted.
func Check(evidence []Evidence, isLifted func(Guard) bool) (lacks []Lack, lifted []Guard) {
	for _, guard := range []Guard{Artifacts, Ensemble} {
		if isLifted(guard) {
			lifted = append(lifted, guard)
		}
	}
	for _, e := range evidence {
		lacks = append(lacks, e.lacks()...)
	}
	return slices.DeleteFunc(lacks, func(l Lack) bool { return slices.Contains(lifted, l.Guard) }), lifted
}

func (e Evidence) lacks() []Lack {
	var lacks []Lack
	add := func(guard Guard, kind topology.Kind, agent, what string) {
		lacks = append(lacks, Lack{guard, e.Unit, kind, agent, what})
	}
	if len(e.Owed) > 0 && !e.Found {
		add(Artifacts, topology.Revise, e.Cast.Lead, "none of these artifacts exists: "+strings.Join(e.Owed, ", "))
	} else if e.SourceOwed {
		add(Artifacts, topology.Revise, e.Cast.Lead, "this stage must change source outside aidlc/, and none has changed")
	}
	for _, support := range e.Cast.Contributors() {
		if wrong := e.Contributions[support]; wrong != "" {
			add(Ensemble, topology.Contribute, support, "the contribution of "+support+" "+wrong)
		}
	}
	if e.Cast.Reviewer != "" && !e.Reviewed {
		add(Review, topology.Review, e.Cast.Reviewer, e.Cast.Reviewer+" has not reviewed this revision")
	}
	return lacks
}

func (l Lack) String() string {
	if l.Unit != "" {
		return fmt.Sprintf("%s guard, unit %s: %s", l.Guard, l.Unit, l.What)
	}
	return fmt.Sprintf("%s guard: %s", l.Guard, l.What)
}
