// Package engine is the one writer of the record. It reads what has happened, asks the pure packages what follows,
// and appends. The terminal, the page and the driver all call the same methods.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/history"
)

// Engine works on one intent. It is safe for concurrent use.
type Engine struct {
	record.Intent

	mu       sync.Mutex
	record   *record.Record
	settings configs.Settings
	pack     *pack.Pack
	repo     *source.Repo
	shelf    shelf
	listings map[string]listing
	scanned  scan
	// working is the stage whose agents this engine has running. Parking waits for it.
	working string
	// entries is how long the audit was after this engine's last change.
	entries int
}

type (
	refusal struct{ error }
	misuse  struct{ error }
)

// Refused reports whether err is a refusal. Nothing has then changed.
func Refused(err error) bool { return errors.As(err, new(refusal)) }

// Misused reports whether err is the caller's wrong usage.
func Misused(err error) bool { return errors.As(err, new(misuse)) }

// Refuse returns an error that says that a guard, or the state, does not allow a move.
func Refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// Misuse returns an error that says that the caller asked for something that makes no sense.
func Misuse(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

// Open loads an intent and its pack.
func Open(intent record.Intent, settings configs.Settings) (*Engine, error) {
	e, err := Attach(intent, settings)
	if err != nil {
		return nil, err
	}
	if err := e.LoadPack(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Attach loads an intent without its pack, which is enough to read and to log.
func Attach(intent record.Intent, settings configs.Settings) (*Engine, error) {
	r, err := record.Open(intent)
	return &Engine{Intent: intent, record: r, settings: settings}, err
}

// LoadPack reads the pack as it is now.
func (e *Engine) LoadPack() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	loaded, err := pack.Open(e.Project, e.settings.Pack)
	if err == nil {
		e.pack = loaded
	}
	return err
}

// Close releases the record and the repository.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.record.Close(); e.repo != nil {
		e.repo.Close()
	}
}

// Read calls look with the record as it is now.
func (e *Engine) Read(look func(*record.Record) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, err := e.record.Refresh(); err != nil {
		return err
	}
	return look(e.record)
}

// Status says where the workflow stands.
func (e *Engine) Status() (s *status.Status, err error) {
	err = e.Read(func(r *record.Record) error {
		s, err = status.Of(r, e.settings.Budget)
		return err
	})
	return s, err
}

// Revision changes whenever the record does.
func (e *Engine) Revision() (revision int, err error) {
	err = e.Read(func(r *record.Record) error {
		revision = r.Ledger.Moves
		return nil
	})
	return revision, err
}

// SetBudget takes a budget that was changed while the engine is open, and reports whether it differs.
func (e *Engine) SetBudget(budget configs.Budget) (differs bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	differs, e.settings.Budget = budget != e.settings.Budget, budget
	return differs
}

// Log appends entries that move nothing.
func (e *Engine) Log(drafts ...*audit.Draft) error {
	return e.change(func(c *change) error {
		for _, draft := range drafts {
			c.Log(draft)
		}
		return nil
	})
}

// A change is one transaction, with the stage that is under way.
type change struct {
	*record.Tx
	engine *Engine
	row    state.Row
	// visit is nil once the workflow is complete.
	visit *history.Visit
	slots int
	// blankAudit is true if the audit had no entry at all when the change began.
	blankAudit bool
}

func (e *Engine) change(do func(*change) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return cmp.Or(e.commit(do), e.record.Finish())
}

// commit returns as soon as a change is durable.
func (e *Engine) commit(do func(*change) error) error {
	err := e.record.Commit(code{e}, func(tx *record.Tx) error {
		if tx.Ledger.Entries < e.entries {
			return fmt.Errorf("the record of %s has gone back in time, as after `git stash`; bring the newer files back, or go on from these, with a new `conductor run`", e.ID())
		}
		return do(&change{Tx: tx, engine: e, slots: 1, blankAudit: tx.Ledger.Entries == 0})
	})
	if err == nil {
		e.entries = e.record.Ledger.Entries
	}
	return err
}

// focus finds the stage that is under way.
func (c *change) focus() (err error) {
	var underWay bool
	if c.row, underWay = c.State.Current(); !underWay {
		c.visit = nil
		return nil
	}
	c.visit, err = c.Visit(c.row.Slug)
	return err
}

// focusUnfinished is focus for a move that a complete workflow does not allow.
func (c *change) focusUnfinished() error {
	if err := c.focus(); err != nil || c.visit != nil {
		return err
	}
	return Refuse("the workflow %s is complete; start another with `conductor run \"what to build\"`, or reopen a stage with `conductor amend`", c.ID())
}

func (c *change) entry(event audit.Event) *audit.Draft {
	return audit.New(event).With("Stage", c.row.Slug)
}

func (c *change) note(draft *audit.Draft, fact history.Fact) { c.Note(c.row.Slug, draft, fact) }

func (c *change) date() string { return c.Now.Format(time.DateOnly) }

// stage returns a stage's definition.
func (e *Engine) stage(slug string) (*pack.Stage, error) {
	switch {
	case e.Space == record.ConveneSpace:
		return conveneStage(), nil
	case slug == composeHost:
		return composeStage(e.pack)
	case e.pack.Stage(slug) == nil:
		return nil, fmt.Errorf("the stage %s is in this workflow's plan, but not in the pack; set `pack: .claude` (or .kiro) in %s to run the installed original's stages, or pass it with `conductor skip`", slug, configs.FileName)
	}
	return e.pack.Stage(slug), nil
}
