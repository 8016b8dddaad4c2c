package lifecycle

import (
	"cmp"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Transition takes a workflow to another stage, or to its end.
type Transition struct {
	Writes writes.List
	Row    state.Row
	Way    Way
}

// Way is what a transition has done with its row.
type Way int

// The ways.
const (
	// Started leaves the stage ready for its work.
	Started Way = iota
	// Passed has skipped the stage, so the workflow moves on again.
	Passed
	// Resumed has taken up a stage that was set aside. [Workflow.FollowGraph] and [Workflow.ReviseOutdated] come next.
	Resumed
	// Completed has ended the workflow, and has no row.
	Completed
)

// After is what follows a stage that has just ended. After an amendment, stale stages come first.
func (w Workflow) After(ended state.Row, amending bool) Transition {
	next, remains := w.nextAfter(ended)
	if amending {
		if stale, found := w.outdatedBetween(ended, next); found {
			row, _ := w.Plan.Row(stale.Stage)
			how := history.Entered{How: history.Amend, Units: stale.Units, Feedback: inputsChanged(stale.Changed)}
			return Transition{Writes: w.StartStage(row, how), Row: row, Way: Started}
		}
	}
	if remains && (w.Ledger.Stage(next.Slug).SetAside || next.Mark.Active()) {
		return Transition{Writes: w.StartStage(next, history.Entered{How: history.Resume}), Row: next, Way: Resumed}
	}
	var before writes.List
	if next.Phase != ended.Phase && !amending {
		before = w.crossPhases(ended.Phase, next.Phase)
	}
	transition := Transition{Writes: w.Complete(), Way: Completed}
	if remains {
		transition = w.Enter(next)
	}
	before.Add(transition.Writes)
	transition.Writes = before
	return transition
}

// nextAfter passes over no stage that another clone has begun, whether that stands after the one that has ended or before it.
func (w Workflow) nextAfter(ended state.Row) (state.Row, bool) {
	for i, row := range w.Plan.Rows() {
		begun := row.Mark.Active() && w.Ledger.Stage(row.Slug).Ours && row.Slug != ended.Slug
		if begun || row.Due() && i > w.Plan.Index(ended.Slug) {
			return row, true
		}
	}
	return state.Row{}, false
}

// Enter starts a pending stage, unless it is the study of code that does not exist.
func (w Workflow) Enter(row state.Row) Transition {
	if row.Slug == layout.CodeKnowledge && !w.brownfield() {
		skipped := audit.NewStageSkipped(row.Slug, "The project has no code to study yet.", nil, audit.Signature{})
		return Transition{Writes: writes.Log(skipped), Row: row, Way: Passed}
	}
	return Transition{Writes: w.StartStage(row, history.Entered{}), Row: row, Way: Started}
}

// StartStage opens a visit of a stage, and hands it what the last one has left.
func (w Workflow) StartStage(row state.Row, how history.Entered) (l writes.List) {
	lead := conductorAgent
	if s, err := w.Stage(row.Slug); err == nil {
		lead = cmp.Or(s.Lead, lead)
	}
	l.Set("Active Agent", lead)
	if how.How == history.Fresh && w.Ledger.Stage(row.Slug).Visits == 0 {
		l.Log(audit.NewStageStarted(row.Slug, lead, ""))
		return l
	}
	// A visit whose files cannot be read leaves nothing, so that doing the stage again is a way out.
	if earlier, err := w.Visit(row.Slug); err == nil && how.How != history.Resume {
		how.Legacies = earlier.Legacies(how.How)
		how.WasApproved = how.How == history.Amend
	}
	l.Note(row.Slug, audit.NewStageStarted(row.Slug, lead, cmp.Or(string(how.How), history.Redo)), history.Fact{Entered: &how})
	return l
}

// Complete ends the workflow.
func (w Workflow) Complete() writes.List {
	l := writes.Log(audit.NewWorkflowCompleted(w.scope(), w.Ledger.Cost.String()))
	l.Set("Status", "Completed")
	l.Register("status", "complete")
	l.Add(w.Unpark())
	return l
}
