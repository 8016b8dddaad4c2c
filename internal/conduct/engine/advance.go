package engine

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/history"
)

// Return is a delegation that came back.
type Return struct {
	Job    *Job
	Result *bus.Result
}

// Due is the work that the record calls for.
type Due struct {
	// Places names every job that is due, and Jobs holds those that the caller did not know.
	Places map[string]bool
	Jobs   []*Job
	// Allowance is how many more agents the budget allows.
	Allowance  int
	Autonomous bool
	Revision   int
}

// Advance accepts what came back, does all that needs neither a worker nor a person, and returns what is due then.
func (e *Engine) Advance(returns []Return, slots int, known func(place string) bool) (due Due, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var moves []history.Move
	var at *change
	accept := func(c *change) (err error) {
		at, c.slots = c, slots
		for _, r := range returns {
			err = cmp.Or(err, c.accept(r.Job, r.Result))
		}
		return err
	}
	stuck := false
	err = e.commit(func(c *change) (err error) {
		if err = accept(c); err == nil {
			moves, err = c.settle()
			stuck = err != nil
		}
		return err
	})
	if stuck && len(returns) > 0 {
		// Work that was paid for is kept, though what follows it cannot start.
		return due, cmp.Or(e.commit(accept), e.record.Finish(), err)
	} else if err != nil {
		return due, err
	}
	due = Due{Places: map[string]bool{}, Allowance: status.Allowance(e.settings.Budget, at.Ledger.Cost), Revision: at.Ledger.Moves}
	if e.working = ""; len(moves) > 0 {
		e.working, due.Autonomous = at.row.Slug, at.visit.Mode == history.Autonomous
	}
	for _, move := range moves {
		if due.Places[move.Place] = true; !known(move.Place) {
			job, err := e.prepare(at.row, at.visit, move)
			if err != nil {
				return due, err
			}
			due.Jobs = append(due.Jobs, job)
		}
	}
	return due, nil
}

// settle makes the conductor's own moves until only jobs are left, and returns those.
func (c *change) settle() ([]history.Move, error) {
	for {
		if err := c.focus(); err != nil || c.State.Parked() && c.engine.working != c.row.Slug {
			return nil, err
		}
		moved, jobs, err := c.settleStage()
		if err != nil || !moved {
			return jobs, err
		}
	}
}

func (c *change) settleStage() (moved bool, jobs []history.Move, err error) {
	switch {
	case c.visit == nil && !c.State.Finished():
		c.complete()
		return false, nil, nil
	case c.visit == nil:
		return false, nil, nil
	case c.row.Mark == state.Pending:
		return true, nil, c.enter(c.row)
	case c.visit.Begun == nil:
		return true, nil, c.begin(false)
	case c.visit.Gate != nil:
		return c.recheckGate(), nil, nil
	}
	agenda, err := c.agenda()
	for _, move := range agenda {
		if move.Action == history.RunSensors {
			if commands, err := c.engine.sensorCommands(c.visit, move.Track); err == nil && commands == nil {
				c.noteReadings(move.Track, &history.Sensed{Commands: true}, nil)
				return true, nil, nil
			}
		}
		if move.Job() {
			jobs = append(jobs, move)
			continue
		}
		moved, err = true, c.make(move)
		// A merge moves the tip, so what else was due must be asked again.
		if err != nil || move.Action == history.Finish || move.Action == history.TakeIn {
			break
		}
	}
	return moved, jobs, err
}

func (c *change) agenda() ([]history.Move, error) {
	e, v := c.engine, c.visit
	policy := history.Policy{Retries: e.settings.Retries, Slots: c.slots, Check: e.referee().Check != ""}
	s, err := e.stage(v.Stage)
	if err != nil {
		return nil, err
	}
	policy.Sensors = slices.ContainsFunc(s.Sensors, func(id string) bool { return e.pack.Sensors[id] != nil || v.MayChange && readsSource(id) })
	if v.MayChange && !policy.Check && c.Ledger.Referee == nil {
		found, err := e.scan(v.Source)
		if err != nil {
			return nil, err
		}
		policy.Proposed = found.Check != ""
		policy.AskCheck = v.Bolts() || policy.Proposed
	}
	return v.Agenda(policy), nil
}

func (c *change) make(move history.Move) error {
	switch t := move.Track; move.Action {
	case history.Start:
		c.startTrack(t)
	case history.Defer:
		c.note(c.entry(audit.DecisionRecorded).With("Decision", move.Question.Text).With("Options", "Left for the final gate").Maybe("Unit", t.Name),
			history.Fact{Unit: t.Name, Deferred: move.Question.Key})
	case history.Rebase:
		return c.rebase(t)
	case history.TakeIn:
		return c.takeInRepairs(t)
	case history.Halt:
		c.halt(t)
	case history.Finish:
		return c.finish(t)
	case history.Ask:
		return c.ask(t, move.Question)
	case history.OpenGate:
		return c.reachGate(move.Bolt)
	case history.SkipStage:
		return c.skip(c.visit.SkipReason, func(unsigned *audit.Draft) *audit.Draft { return unsigned })
	}
	return nil
}
