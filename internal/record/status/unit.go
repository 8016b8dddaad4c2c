package status

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// Unit is the progress of one unit, or the code of a stage that has none.
type Unit struct {
	Name      string   `json:"name"`
	DependsOn []string `json:"depends_on,omitempty"`
	// Level is the unit's depth in the graph, from 1.
	Level int `json:"level"`
	// State is pending, working, failed, done or skipped.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Check is green, flaky or red, or empty if none ran.
	Check    string `json:"check,omitempty"`
	Diffstat string `json:"diffstat,omitempty"`
	Verdict  string `json:"verdict,omitempty"`
	Attempts int    `json:"attempts"`
	Dissents int    `json:"dissents"`
	// ChangedTests are existing tests, and files that define the check.
	ChangedTests []string `json:"changed_tests,omitempty"`
}

// Units describes the named units of a visit.
func Units(v *history.Visit) []Unit {
	var units []Unit
	for _, t := range v.Tracks {
		if t.Name != "" {
			units = append(units, unitOf(t))
		}
	}
	return units
}

// markAborted keeps the unit whose failure parked the workflow from showing as at work.
func markAborted(units []Unit, v *history.Visit) {
	for i, u := range units {
		if v.AwaitsRetry(v.Track(u.Name)) {
			units[i].State, units[i].Reason = "failed", "It is tried again when the workflow resumes."
		}
	}
}

func unitOf(t *history.Track) Unit {
	u := Unit{Name: t.Name, DependsOn: t.DependsOn, Level: t.Level, State: "pending", Reason: t.Skipped, Attempts: t.Attempts, Dissents: len(t.Ensemble.Dissents())}
	switch {
	case t.Skipped != "":
		u.State = "skipped"
	case t.Finished:
		u.State = "done"
	case t.Halted:
		u.State, u.Reason = "failed", t.Failure(0)
	case t.Started:
		u.State = "working"
	}
	switch {
	case t.Check == nil:
	case !t.Check.Green:
		u.Check = "red"
	case t.Flaky:
		u.Check = "flaky"
	default:
		u.Check = "green"
	}
	if review, _ := t.Ensemble.Review(); review != nil {
		u.Verdict = review.Verdict
	}
	var stats []string
	for _, merge := range t.Merges {
		stats, u.ChangedTests = append(stats, merge.Stat), append(u.ChangedTests, merge.Tests...)
	}
	u.Diffstat, u.ChangedTests = strings.Join(stats, "; then "), slices.Compact(slices.Sorted(slices.Values(u.ChangedTests)))
	return u
}

// troubled reports whether a person should look at the unit before the others.
func (u Unit) troubled() bool {
	return u.Reason != "" || u.Check == "flaky" || u.Verdict == topology.NotReady || u.Dissents > 0 || len(u.ChangedTests) > 0
}
