// Package moves says what is written for each of the conductor's own moves within a stage, and for each answer of a person.
package moves

import (
	"cmp"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
	"github.com/conductor/conductor/topology"
)

// Stage is the visit that is under way, in its record.
type Stage struct {
	Record history.Snapshot
	Visit  *history.Visit
}

func (s Stage) branches() code.Branches { return s.Record.Branches() }

func (s Stage) unit(t *history.Track) audit.Unit {
	return audit.Unit{Stage: s.Visit.Stage, Visit: s.Visit.Number, Name: t.Name, Bolt: cmp.Or(t.Name, s.Record.Name), Batch: t.Level}
}

func (s Stage) note(draft *audit.Draft, fact history.Fact) writes.List {
	return writes.Note(s.Visit.Stage, draft, fact)
}

// Start starts a track, with so many slots for all.
func (s Stage) Start(t *history.Track, slots int) (l writes.List) {
	v, unit, started := s.Visit, s.unit(t), history.Fact{Unit: t.Name, Started: true}
	if !v.Bolts() {
		return s.note(audit.NewUnitStarted(unit), started)
	}
	if v.Mode == history.Autonomous && !v.Swarming {
		l.Log(audit.NewSwarmStarted(unit, v.Left(), slots))
		if slots == 1 {
			l.Log(audit.NewSwarmDegraded(unit))
		}
	}
	l.Add(s.note(audit.NewBoltStarted(unit, t.Name == v.Skeleton), started))
	l.Log(audit.NewWorktreeCreated(unit, s.branches().Work(t.Name), s.branches().Intent()))
	return l
}

// Halt records that a track cannot go on.
func (s Stage) Halt(t *history.Track) writes.List {
	why, unit, halted := s.Visit.Failure(t), s.unit(t), history.Fact{Unit: t.Name, Halted: true}
	if !s.Visit.Bolts() {
		return s.note(audit.NewUnitPaused(unit, why), halted)
	}
	l := s.note(audit.NewBoltFailed(unit, why), halted)
	if s.Visit.Swarming {
		l.Log(audit.NewSwarmUnitFailed(unit, why))
		l.Log(audit.NewSwarmBatonReturned(unit, why))
	}
	return l
}

// Finish ends a track, whose source, if it has any, is on the intent's branch.
func (s Stage) Finish(t *history.Track, finished history.Finished) writes.List {
	unit := s.unit(t)
	entry := audit.NewUnitCompleted(unit)
	if t.Changed() {
		entry = audit.NewWorktreeMerged(unit, s.branches().Intent())
	}
	l := s.note(entry, history.Fact{Unit: t.Name, Finished: &finished})
	if s.Visit.Bolts() {
		l.Log(audit.NewBoltCompleted(unit))
	}
	if s.Visit.Swarming {
		l.Log(audit.NewSwarmUnitConverged(unit))
	}
	return l
}

// FinishTogether merges some cars of the train, one after another, each with what it has changed.
func (s Stage) FinishTogether(cars []*history.Car, finished []*history.Finished) (l writes.List) {
	for i, car := range cars {
		rebased := &history.Rebased{From: car.Stacked.From, To: car.Stacked.To}
		l.Add(s.note(audit.NewRebased(s.unit(car.Track).Bolt, nil), history.Fact{Unit: car.Track.Name, Rebased: rebased}))
		l.Add(s.Finish(car.Track, *finished[i]))
	}
	return l
}

// Defer leaves a question for the gate, since nobody can be asked.
func (s Stage) Defer(t *history.Track, q topology.Question) writes.List {
	return s.note(audit.NewQuestionDeferred(s.Visit.Stage, t.Name, q.Text), history.Fact{Unit: t.Name, Deferred: q.Key})
}

// Launch records that an act is about to be sent, so that no crash can have it sent twice.
func (s Stage) Launch(act history.Move) writes.List {
	return s.note(audit.NewOwnDecision(s.Visit.Stage, "Carry out the plan, once"), history.Fact{Unit: act.Unit(), Acting: act.Key})
}

// Cancel gives up a job, so that it starts again with the note. It spends no retry.
func (s Stage) Cancel(job history.Move, note string) writes.List {
	failed := &history.Failed{Actor: job.Actor, Severity: history.Free, Reason: "Cancelled by the person.", Note: note, Cancelled: true}
	entry := audit.NewJobCancelled(s.Visit.Stage, job.Unit(), job.Actor, failed.Reason, note)
	return s.note(entry, history.Fact{Unit: job.Unit(), Failed: failed})
}

// Tell has a track's lead fix or explain what the evidence shows.
func (s Stage) Tell(t *history.Track) writes.List {
	told := s.Visit.ToTell(t)
	entry := audit.NewEvidence(s.Visit.Stage, t.Name, "the lead", "asked about "+text.Count(len(told.Points), "finding"), t.Work.To)
	return s.note(entry, history.Fact{Unit: t.Name, Told: told})
}

// Rank has the attempts of a contest ordered, now that all its runs have ended.
func (s Stage) Rank(t *history.Track) writes.List {
	entry := audit.NewEvidence(s.Visit.Stage, t.Name, "the attempts", "ranked "+text.Count(len(t.Entrants), "attempt"), t.Work.To)
	return s.note(entry, history.Fact{Unit: t.Name, Ranked: true})
}
