package status

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/rules/gate"
)

// The activities of a unit or a step. A unit that is done, has failed or was skipped has that state for its activity.
const (
	// AtWork is the only one in which anything runs.
	AtWork = "working"
	// Queued waits for a free slot, and Merging for its turn to merge.
	Queued  = "queued"
	Merging = "merging"
	// Blocked waits for other units, and Stuck for one that has failed.
	Blocked = "blocked"
	Stuck   = "stuck"
	// Asking waits for a person's answer.
	Asking = "waiting"
	// Paused waits for a limit to lift, or for a worker that can take it.
	Paused = "paused"
	// These hold for all of an intent.
	OutOfBudget = "out of budget"
	Stopped     = "stopped"
	Idle        = "idle"
)

// Activities has them all, those that need a person first.
var Activities = []string{
	string(gate.UnitFailed), Asking, Stopped, OutOfBudget, Parked, Paused, Stuck, AtWork, Merging, Queued, Blocked, Idle, string(gate.UnitDone), string(gate.UnitSkipped),
}

// Doing is what a unit or a step is doing now, and why.
type Doing struct{ Activity, Why string }

// hold returns what keeps every step from starting, if anything does.
func (s Standing) hold() (Doing, bool) {
	switch {
	case s.Status.Status == Parked:
		return Doing{Parked, "The workflow is parked."}, true
	case s.Stopped.Text != "":
		return Doing{Stopped, "The work has stopped."}, true
	case s.WaitingFor == ForBudget:
		return Doing{OutOfBudget, text.Capitalise(s.Need()) + "."}, true
	case !s.Driven:
		return Doing{Idle, "No conductor is running."}, true
	}
	return Doing{}, false
}

// OfStep says what a step that is due is doing. The zero delegation stands for one that no conductor has taken up.
func (s Standing) OfStep(d live.Delegation) Doing {
	held, isHeld := s.hold()
	switch {
	case d.Waits != "":
		return Doing{Paused, "It waits: " + d.Waits + "."}
	case d.Worker != "":
		return Doing{Activity: AtWork}
	case isHeld:
		return held
	}
	return Doing{Queued, "It waits for a free slot."}
}

// OfUnit says what a unit of the current stage is doing.
func (s Standing) OfUnit(u Unit) Doing {
	var due []Doing
	for _, d := range s.Running {
		if d.Unit != u.Name {
			continue
		}
		if due = append(due, s.OfStep(d)); due[len(due)-1].Activity == AtWork {
			return Doing{AtWork, strings.TrimPrefix(d.Title(), u.Name+": ")}
		}
	}
	held, isHeld := s.hold()
	switch failed, awaited := s.awaitedBy(u); {
	case u.State != gate.UnitPending && u.State != gate.UnitWorking:
		return Doing{Activity: string(u.State)}
	case slices.ContainsFunc(s.Questions, func(q Question) bool { return q.Unit == u.Name }):
		return Doing{Asking, "It needs your answer."}
	case due != nil:
		return due[0]
	case failed != nil:
		return Doing{Stuck, "It needs " + text.List(failed) + ", which has failed."}
	case awaited != nil:
		return Doing{Blocked, "It needs " + text.List(awaited) + "."}
	case s.WaitingFor == ForGate || s.WaitingFor == ForQuestions:
		return Doing{Blocked, "It waits for your decision."}
	case isHeld:
		return held
	case u.State == gate.UnitWorking && u.Attempts > 0:
		return Doing{Merging, "It waits for its turn to merge."}
	}
	return Doing{Queued, "It waits for a free slot."}
}

// awaitedBy returns the units that one which has not started needs first, and those among all that it builds on which have failed.
func (s Standing) awaitedBy(u Unit) (failed, awaited []string) {
	if u.State != gate.UnitPending {
		return nil, nil
	}
	needed := slices.Clone(u.DependsOn)
	for _, other := range slices.Backward(s.Units) { // A unit stands before those that need it.
		if !slices.Contains(needed, other.Name) || other.State == gate.UnitDone || other.State == gate.UnitSkipped {
			continue
		}
		if needed = append(needed, other.DependsOn...); other.State == gate.UnitFailed {
			failed = append(failed, other.Name)
		}
		if slices.Contains(u.DependsOn, other.Name) {
			awaited = append(awaited, other.Name)
		}
	}
	return text.SortedSet(failed), text.SortedSet(awaited)
}
