package engine

import (
	"errors"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/history"
)

// Returned is a delegation that came back.
type Returned struct {
	Job    *grant.Job
	Result *wire.Result
}

// Due is the work that the record calls for.
type Due struct {
	// Outcomes says in a few words what became of each return. It is empty for one that was no longer due.
	Outcomes []string
	// Keys names every job that is due, and Jobs holds those that the caller did not know.
	Keys map[string]bool
	Jobs []*grant.Job
	// Allowance is how many more agents the budget allows.
	Allowance int
	// DollarsLeft is 0 if the budget has no limit in dollars.
	DollarsLeft float64
	// Failed are the questions about failures that are open while those jobs go on.
	Failed     []decision.Question
	Autonomous bool
	Revision   int
}

// Advance accepts what came back, does all that needs neither a worker nor a person, and returns what is due then.
// It is for the one process that runs the intent's agents, with so many slots.
func (e *Engine) Advance(returns []Returned, slots int, known func(key string) bool) (Due, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var outcomes []string
	accept := func(c *change) (err error) {
		c.slots = max(slots, 1)
		outcomes, err = c.acceptAll(returns)
		return err
	}
	var jobs []history.Move
	var visit *history.Visit
	var stuck error
	err := e.commit(func(c *change) error {
		if err := accept(c); err != nil {
			return err
		}
		jobs, stuck = c.settle()
		visit = c.visit
		return stuck
	})
	if stuck != nil && len(returns) > 0 {
		// Work that was paid for is kept, though what follows it cannot start.
		kept := e.commit(accept)
		return Due{}, errors.Join(stuck, kept, e.record.Finish())
	}
	if err != nil {
		return Due{}, err
	}
	due, err := e.prepare(visit, jobs, known)
	due.Outcomes = outcomes
	return due, err
}

func (e *Engine) prepare(v *history.Visit, jobs []history.Move, known func(key string) bool) (Due, error) {
	ledger, budget := e.record.Ledger, e.settings.Budget
	due := Due{Keys: map[string]bool{}, Allowance: ledger.Cost.Allowance(budget.Delegations, budget.USD), Revision: ledger.Moves}
	due.DollarsLeft = max(budget.USD-ledger.Cost.USD, 0)
	e.working = ""
	if len(jobs) > 0 {
		e.working = v.Stage
		due.Autonomous = v.Mode == history.Autonomous
		for _, q := range v.Open() {
			if q.Topic == decision.Failure {
				due.Failed = append(due.Failed, *q)
			}
		}
	}
	for _, move := range jobs {
		due.Keys[move.Key] = true
		if known(move.Key) {
			continue
		}
		job, err := e.grantor.Prepare(e.workflow(), v, move)
		if err != nil {
			return Due{}, err
		}
		due.Jobs = append(due.Jobs, job)
	}
	return due, nil
}

// MergeOthersLandings puts what other intents have landed beneath an open gate, and reports whether that has changed the gate.
func (e *Engine) MergeOthersLandings() (moved bool, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	err = e.commit(func(c *change) (err error) {
		if err := c.loadCurrentStage(); err != nil || c.visit == nil || c.visit.Gate == nil {
			return err
		}
		moved, err = c.mergeOthersLandings()
		return err
	})
	return moved, err
}
