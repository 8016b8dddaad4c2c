package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
)

// Resume makes the intent the active one, unparks it, and takes a new scope, depth or documents.
func (e *Engine) Resume(request Request) error {
	documents, err := readDocuments(request.With)
	if err != nil {
		return err
	}
	return e.change(func(c *change) error {
		if active, _ := record.Find(e.Project, ""); active != e.Intent && e.Space != record.ConveneSpace {
			c.Activate()
		}
		c.unpark()
		c.bringIn(documents)
		return cmp.Or(c.setScope(request.Scope), c.setDepth(request.Depth))
	})
}

// setScope replans the stages that lie ahead. Those that have begun, or were passed, stay as they are.
func (c *change) setScope(name string) error {
	old := c.State.Get("Scope")
	if name == "" || strings.EqualFold(name, old) {
		return nil
	}
	if strings.EqualFold(name, AutoScope) {
		return Misuse("only a new intent can have its stages proposed; name a scope, or move about with `conductor skip` and `conductor jump`")
	}
	scope, err := c.engine.pack.Scope(name)
	if err != nil {
		return misuse{err}
	}
	if err := c.focusUnfinished(); err != nil {
		return err
	}
	c.Log(audit.New(audit.ScopeChanged).With("Old Scope", old).With("New Scope", scope.Name))
	c.replan(scope.Name, func(s *pack.Stage) bool { return s.In(scope.Name) })
	return c.setDepth(scope.Depth)
}

func (c *change) replan(scope string, wanted func(*pack.Stage) bool) {
	var added, dropped []string
	for _, row := range slices.Clone(c.State.Rows()[c.State.Index(c.row.Slug)+1:]) {
		s := c.engine.pack.Stage(row.Slug)
		if s == nil || row.Mark != state.Pending || row.Execute == wanted(s) {
			continue
		}
		if c.State.SetExecute(row.Slug, !row.Execute); row.Execute {
			dropped = append(dropped, row.Slug)
		} else {
			added = append(added, row.Slug)
		}
	}
	next, _ := c.State.After(c.row.Slug)
	c.State.Set("Next Stage", cmp.Or(next.Slug, "none"))
	c.State.Set("Scope", scope)
	c.SetRegistered("scope", scope)
	c.numberPlan()
	c.Log(audit.New(audit.Recomposed).With("Scope", scope).With("Stages skipped", listed(dropped)).With("Stages added", listed(added)).With("Stages in Scope", c.State.Get("Total Stages")))
}

func (c *change) setDepth(word string) error {
	if word == "" {
		return nil
	}
	depth, err := pack.Depth(word)
	if err != nil {
		return misuse{err}
	}
	if old := c.State.Get("Depth"); old != depth {
		c.State.Set("Depth", depth)
		c.Log(audit.New(audit.DepthChanged).With("Old depth", old).With("New depth", depth))
	}
	return nil
}

// StartSession logs the start of a run.
func (e *Engine) StartSession() error {
	return e.change(func(c *change) error {
		event := audit.SessionResumed
		if !c.Ledger.HadSession {
			event = audit.SessionStarted
		}
		c.Log(audit.New(event).With("Source", "conductor run"))
		return nil
	})
}

// EndSession logs the end of a run, and the error that ended it, if one did.
func (e *Engine) EndSession(reason string, cause error) error {
	ended := audit.New(audit.SessionEnded).With("Reason", reason)
	if cause == nil {
		return e.Log(ended)
	}
	return e.Log(audit.New(audit.ErrorLogged).With("Tool", "conductor").With("Command", "run").With("Error", cause.Error()), ended)
}
