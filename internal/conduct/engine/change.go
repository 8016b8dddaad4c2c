package engine

import (
	"errors"
	"time"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/conduct/codeline"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/moves"
	"github.com/conductor/conductor/internal/rules/presence"
	"github.com/conductor/conductor/internal/rules/writes"
)

// A change is one transaction, with the stage that it works on. It decides nothing:
// its methods ask the rules in turn, and apply each answer so that the next rule sees it.
type change struct {
	engine *Engine
	tx     *record.Tx
	// row is empty, and visit nil, once the workflow is complete.
	row   state.Row
	visit *history.Visit
	// turns are the person's as the change found them.
	turns               presence.Turns
	settlesDisagreement bool
	// reviewed is the change for which an ensemble is being convened.
	reviewed code.Change
	// slots is how many tracks may be under way. It is zero unless this engine is running the agents.
	slots int
}

// change returns once other processes can see what it did.
func (e *Engine) change(do func(*change) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer record.NotifyServer(e.Project)
	if err := e.commit(do); err != nil {
		return err
	}
	return e.record.Finish()
}

// changeStage is change for a move that a complete workflow does not allow.
func (e *Engine) changeStage(do func(*change) error) error {
	return e.change(func(c *change) error {
		row, err := c.workflow().Current()
		if err != nil {
			return err
		}
		if err := c.focusOn(row); err != nil {
			return err
		}
		return do(c)
	})
}

// commit returns as soon as a change is durable.
func (e *Engine) commit(do func(*change) error) error {
	err := e.record.Commit(gitWriter{e.workspace}, func(tx *record.Tx) error {
		if tx.Ledger.Entries < e.entries {
			return next.Errorf("the record of %s has gone back in time, as after `git stash`; "+
				"bring the newer files back, or go on from these, with a new %s", e.ID(), next.Run)
		}
		if tx.Ledger.Entries > 0 {
			e.workspace.SetMembers(tx.Ledger.Repos.Members) // After a crash, the first entry may only just have been written.
			e.workspace.Starts = tx.Ledger.Starts
		}
		c := &change{engine: e, tx: tx, turns: tx.Ledger.Turns}
		wasFinished := tx.State != nil && tx.State.Finished()
		if err := do(c); err != nil {
			return err
		}
		if !wasFinished && tx.State.Finished() {
			if err := c.shipIfBound(); err != nil {
				return err
			}
		}
		return c.keepObjects()
	})
	if err == nil {
		e.entries = e.record.Ledger.Entries
		e.checkpointWhenQuiet()
	}
	return err
}

// quietTime is short beside a person's time at a gate, or a model's for a step.
const quietTime = time.Second

func (e *Engine) checkpointWhenQuiet() {
	if e.quiet != nil {
		e.quiet.Reset(quietTime)
		return
	}
	e.quiet = time.AfterFunc(quietTime, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		_ = e.record.Checkpoint() // The journal keeps all, and the next change meets the same error.
	})
}

// keepObjects keeps all that the record now names from `git gc`.
func (c *change) keepObjects() error {
	if c.tx.HasFacts() {
		keep, err := c.intentRepo().Keep(c.tx.Snapshot().NeededTrees())
		if err := errors.Join(err, c.tx.Apply(keep)); err != nil {
			return err
		}
	}
	hold, err := c.intentRepo().Protect(c.tx.Landing())
	return errors.Join(err, c.tx.Apply(hold))
}

// loadCurrentStage finds the stage that is under way.
func (c *change) loadCurrentStage() error {
	row, underWay := c.tx.State.Current()
	if !underWay {
		c.row = state.Row{}
		c.visit = nil
		return nil
	}
	return c.focusOn(row)
}

func (c *change) focusOn(row state.Row) (err error) {
	c.row = row
	c.visit, err = c.tx.Visit(row.Slug)
	return err
}

// apply puts a rule's writes into the transaction, and folds their facts into the visit.
func (c *change) apply(l writes.List) error {
	if err := c.tx.Apply(l); err != nil || c.visit == nil {
		return err
	}
	row, _ := c.tx.State.Row(c.row.Slug)
	return c.focusOn(row)
}

// applyOrErr applies the writes of a rule that can fail, or returns its error.
func (c *change) applyOrErr(l writes.List, err error) error {
	if err != nil {
		return err
	}
	return c.apply(l)
}

// The rules, each with its part of the record as the transaction has it now.

func (c *change) workflow() lifecycle.Workflow { return c.engine.workflow() }

func (c *change) gate() gate.Gate { return gate.Of(c.tx.Snapshot(), c.row, c.visit) }

func (c *change) moves() moves.Stage { return moves.Stage{Record: c.tx.Snapshot(), Visit: c.visit} }

func (c *change) intentRepo() codeline.IntentRepo {
	l := c.engine.intentRepo(c.visit)
	l.Moved = c.tx.Refs()
	l.Now = c.tx.Now
	return l
}
