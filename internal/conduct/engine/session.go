package engine

import (
	"path"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/verdict"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Resume makes the intent the active one, unparks it, and takes a new scope, depth, choice of attempts or documents.
// reason goes with a new scope.
func (e *Engine) Resume(person Person, request Request, reason string) error {
	documents, err := record.ReadDocuments(request.With)
	if err != nil {
		return err
	}
	return e.change(func(c *change) error {
		if err := c.workflow().CheckNotArchived(); err != nil {
			return err
		}

		if active, _ := record.Find(e.Project, ""); active != e.Intent && !e.Convened() {
			if err := c.tx.Activate(); err != nil {
				return err
			}
		}
		resumed := e.attributed(c.workflow().Unpark(), person, "")
		resumed.Add(c.workflow().BringIn(documents))
		if err := c.apply(resumed); err != nil {
			return err
		}
		if err := c.setScope(request.Scope, person, reason); err != nil {
			return err
		}
		if err := c.applyOrErr(c.workflow().SetAttempts(request.Attempts)); err != nil {
			return err
		}
		return c.applyOrErr(c.workflow().SetDepth(request.Depth))
	})
}

// setScope replans what lies ahead. Quick work also gains the stages before it, and waits for them as it stands.
func (c *change) setScope(name string, person Person, reason string) error {
	grows := c.workflow().Grows(name)
	replanned, err := c.workflow().SetScope(name)
	if err := c.applyOrErr(c.engine.attributed(replanned, person, reason), err); err != nil || !grows {
		return err
	}
	if err := c.loadCurrentStage(); err != nil {
		return err
	}
	var patch code.Patch
	if c.visit.Begun != nil {
		if patch, err = c.intentRepo().Diff(); err != nil {
			return err
		}
	}
	grown, first, found := c.workflow().Grow(lifecycle.Departure{Row: c.row, Visit: c.visit}, patch.Text)
	if err := c.apply(grown); err != nil || !found {
		return err
	}
	return c.take(c.workflow().Enter(first))
}

// StartSession logs the start of a run.
func (e *Engine) StartSession() error {
	const source = "conductor run"
	return e.change(func(c *change) error {
		if c.tx.Ledger.HadSession {
			return c.apply(writes.Log(audit.NewSessionResumed(source)))
		}
		return c.apply(writes.Log(audit.NewSessionStarted(source)))
	})
}

// EndSession logs the end of a run, and the error that ended it, if one did.
func (e *Engine) EndSession(reason string, cause error) error {
	if cause == nil {
		return e.Log(audit.NewSessionEnded(reason))
	}
	return e.Log(audit.NewErrorLogged("", "run", cause.Error()), audit.NewSessionEnded(reason))
}

// NoteWrite logs a file of the record that a chat's agent wrote, and what the sensors make of it.
func (e *Engine) NoteWrite(file, tool string, created bool) error {
	hasPack := e.LoadPack() == nil // Sensors only advise, so the write is logged without them too.
	return e.change(func(c *change) error {
		var sensors []string
		row, isStage := c.tx.State.Row(path.Base(path.Dir(file)))
		if hasPack && isStage && e.pack.Stage(row.Slug) != nil {
			sensors = e.pack.Stage(row.Slug).Sensors
		}
		write := audit.Write{File: file, Tool: tool, Context: "written from the chat", Created: created}
		return c.apply(verdict.ChatWrite(c.tx.Snapshot(), write, row.Slug, sensors))
	})
}

// IgnoredSwitches names the switches of a record of the original that have no effect here. It is empty if there are none.
func (e *Engine) IgnoredSwitches() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	switches := e.record.State.IgnoredSwitches()
	if switches == nil || e.record.State.Finished() {
		return ""
	}
	return "Conductor does not follow these switches in the state file of " + e.ID() + ": " + strings.Join(switches, "; ") + "."
}

// MayNeedWorkers reports whether the workflow is under way, and waits for no person alone.
func (e *Engine) MayNeedWorkers() (needs bool) {
	_ = e.Read(func(r *record.Record) error { // Whoever advances the workflow meets any error.
		row, underWay := r.State.Current()
		v, err := r.Visit(row.Slug)
		if underWay && err == nil && !r.State.Parked() && !r.State.Archived() {
			needs = v.Gate == nil && len(v.Open()) == 0 || v.Gate != nil && (v.JobsAtGate() != nil || v.OwesMending())
		}
		return nil
	})
	return needs
}
