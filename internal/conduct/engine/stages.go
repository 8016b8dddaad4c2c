package engine

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// moveOn starts whatever follows the stage that has just ended. After an amendment, stale stages come first.
func (c *change) moveOn(amending bool) error {
	ended := c.row
	next, remains := c.State.After(ended.Slug)
	if amending {
		for _, stale := range c.outdated() {
			if at := c.State.Index(stale.Stage); at > c.State.Index(ended.Slug) && (!remains || at < c.State.Index(next.Slug)) {
				row, _ := c.State.Row(stale.Stage)
				c.startStage(row, history.Entered{How: history.Amend, Units: stale.Units, Feedback: inputsChanged(stale.Changed)})
				return nil
			}
		}
	}
	if remains && c.Ledger.Stage(next.Slug).SetAside {
		return c.resume(next)
	}
	if next.Phase != ended.Phase && !amending {
		c.crossPhases(ended.Phase, next.Phase)
	}
	if remains {
		return c.enter(next)
	}
	c.complete()
	return nil
}

func (c *change) complete() {
	c.Log(audit.New(audit.WorkflowCompleted).With("Scope", c.State.Get("Scope")).With("Details", c.Ledger.Cost.String()))
	c.State.Set("Status", "Completed")
	c.SetRegistered("status", "complete")
	c.unpark()
}

// enter starts the next stage of the plan, unless it is the study of code that does not exist.
func (c *change) enter(row state.Row) error {
	if row.Slug != record.CodeKnowledge || c.brownfield() {
		c.startStage(row, history.Entered{})
		return nil
	}
	c.row = row
	c.Log(c.skipEntry(row, "The project has no code to study yet."))
	return c.moveOn(false)
}

func (c *change) startStage(row state.Row, how history.Entered) {
	c.row = row
	lead := "orchestrator"
	if s, err := c.engine.stage(row.Slug); err == nil {
		lead = cmp.Or(s.Lead, lead)
	}
	c.State.Set("Active Agent", lead)
	started := c.entry(audit.StageStarted).With("Agent", lead)
	if how.How == history.Fresh && c.Ledger.Stage(row.Slug).Visits == 0 {
		c.Log(started)
		return
	}
	if earlier, err := c.Visit(row.Slug); err == nil && how.How != history.Resume {
		how.Legacies, how.WasApproved = earlier.Legacies(how.How), how.How == history.Amend
	}
	c.note(started.With(history.VisitField, cmp.Or(string(how.How), "redo")), history.Fact{Entered: &how})
}

func (c *change) brownfield() bool {
	return strings.EqualFold(c.State.Get("Project Type"), "brownfield")
}

func (c *change) logCompleted(details string, artifacts []string) {
	c.Log(c.entry(audit.StageCompleted).With("Details", details).With("Artifacts", c.inRecord(artifacts)))
}

// inRecord lists paths as the audit names them.
func (c *change) inRecord(files []string) string {
	return strings.ReplaceAll(listed(files), c.Dir()+"/", "")
}

// skipEntry quotes the dissents that are still open, since no gate will.
func (c *change) skipEntry(row state.Row, reason string) *audit.Draft {
	return audit.New(audit.StageSkipped).With("Stage", row.Slug).With("Reason", reason).Maybe("Open Dissents", c.openDissents(row))
}

func (c *change) openDissents(row state.Row) string {
	if c.visit == nil || row.Slug != c.visit.Stage {
		return ""
	}
	var open []string
	for _, t := range c.visit.Tracks {
		for _, d := range c.visit.Dissents(t) {
			if d.Outcome == topology.Maintained {
				open = append(open, d.Agent+": "+d.Text)
			}
		}
	}
	return strings.Join(open, "\n")
}
