package gate

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// A UnitState says how far a unit has come.
type UnitState string

// The states of a unit.
const (
	UnitPending UnitState = "pending"
	UnitWorking UnitState = "working"
	UnitFailed  UnitState = "failed"
	UnitDone    UnitState = "done"
	UnitSkipped UnitState = "skipped"
)

// A CheckResult says what the check has made of some code. It is empty if no check ran.
type CheckResult string

// The results of a check. A flaky one has failed once, and then passed on the same code.
const (
	CheckPending CheckResult = "pending"
	CheckGreen   CheckResult = "green"
	CheckFlaky   CheckResult = "flaky"
	CheckRed     CheckResult = "red"
)

// Unit is the progress of one unit, or the code of a stage that has none.
type Unit struct {
	Name      string   `json:"name"`
	DependsOn []string `json:"depends_on,omitempty"`
	// Level is the unit's depth in the graph, from 1.
	Level int `json:"level"`
	// State is pending, working, failed, done or skipped.
	State  UnitState `json:"state"`
	Reason string    `json:"reason,omitempty"`
	// Activity is what a unit of the current stage is doing now: working only while a step of it runs, and otherwise queued, merging, blocked,
	// stuck, waiting, paused, out of budget, parked, stopped, idle, failed, done or skipped.
	Activity string `json:"activity,omitempty"`
	// Why is the step that runs, or what it waits for.
	Why string `json:"why,omitempty"`
	// Check is green, flaky or red, or empty if none ran. At a gate it is about all of the code together, and pending until that has been checked.
	Check    CheckResult `json:"check,omitempty"`
	Diffstat string      `json:"diffstat,omitempty"`
	Verdict  string      `json:"verdict,omitempty"`
	// Summary says what the unit has made.
	Summary string `json:"summary,omitempty"`
	// Attempts counts the times that the lead was sent to write. A contest counts as one.
	Attempts int `json:"attempts"`
	Dissents int `json:"dissents"`
	// ChangedTests are existing tests, and files that define the check.
	ChangedTests []string `json:"changed_tests,omitempty"`
}

// Revisions counts the times that the work has gone back to its lead.
func (u Unit) Revisions() int { return max(u.Attempts-1, 0) }

// UnitOf describes a track of a visit.
func UnitOf(v *history.Visit, t *history.Track) Unit {
	u := Unit{
		Name: t.Name, DependsOn: t.DependsOn, Level: t.Level, Check: checkOf(v, t), Summary: headline(t),
		Attempts: t.Attempts, Dissents: len(t.Ensemble.Dissents()),
	}
	u.State, u.Reason = stateOf(v, t)
	if review, _ := t.Ensemble.Review(); review != nil {
		u.Verdict = review.Verdict
	}
	var stats, tests []string
	for _, merge := range t.Merges {
		stats = append(stats, merge.Stat)
		tests = append(tests, merge.Tests...)
	}
	u.Diffstat = strings.Join(stats, "; then ")
	u.ChangedTests = text.SortedSet(tests)
	return u
}

func stateOf(v *history.Visit, t *history.Track) (state UnitState, reason string) {
	switch {
	case t.Skipped != "":
		return UnitSkipped, t.Skipped
	case t.Finished:
		return UnitDone, ""
	case t.Halted:
		return UnitFailed, cmp.Or(v.Failure(t), t.LastFailure())
	case t.Started:
		return UnitWorking, ""
	}
	return UnitPending, ""
}

func checkOf(v *history.Visit, t *history.Track) CheckResult {
	check := t.Check
	if v.Gate != nil && len(t.Merges) > 0 && t.Skipped == "" {
		if v.OwesCheck() {
			return CheckPending
		}
		check = cmp.Or(v.TipCheck(), check)
	}
	switch {
	case check == nil:
		return ""
	case !check.Green:
		return CheckRed
	case t.Flaky || check.Flaky:
		return CheckFlaky
	}
	return CheckGreen
}

// troubledFirst puts the units that a person should look at before the others.
func troubledFirst(units []Unit) []Unit {
	var troubled, calm []Unit
	for _, u := range units {
		if u.Reason != "" || u.Check == CheckFlaky || u.Verdict == topology.NotReady || u.Dissents > 0 || len(u.ChangedTests) > 0 {
			troubled = append(troubled, u)
		} else {
			calm = append(calm, u)
		}
	}
	return append(troubled, calm...)
}
