package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/history"
)

// boltName is what the audit calls a Bolt. That of a workflow with no units is named after its intent.
func (c *change) boltName(t *history.Track) string { return cmp.Or(t.Name, c.Name) }

// batch is the number that the original gives a unit: its depth in the graph. It starts and holds back nothing.
func (c *change) batch(t *history.Track) string { return strconv.Itoa(t.Level) }

func (c *change) worktreeEntry(event audit.Event, t *history.Track) *audit.Draft {
	return audit.New(event).With(history.BoltField, c.boltName(t)).With("Worktree path", "a worker's view")
}

func (c *change) unitEntry(event audit.Event, t *history.Track) *audit.Draft {
	return c.entry(event).With("Unit", cmp.Or(t.Name, "(whole stage)")).With("Run floor", strconv.Itoa(c.visit.Number))
}

func (c *change) startTrack(t *history.Track) {
	started := history.Fact{Unit: t.Name, Started: true}
	if !c.visit.Bolts() {
		c.note(c.unitEntry(audit.UnitStarted, t), started)
		return
	}
	if c.visit.Mode == history.Autonomous && !c.visit.Swarming {
		c.Log(c.entry(audit.SwarmStarted).With("Batch number", c.batch(t)).With("Unit names", listed(c.visit.Left())).
			With("Concurrency cap", strconv.Itoa(c.slots)).With("Run floor", strconv.Itoa(c.visit.Number)))
		if c.slots == 1 {
			c.Log(c.entry(audit.SwarmDegraded).With("Batch number", c.batch(t)).With("Requested driver", "swarm").With("Fallback driver", "one Bolt at a time"))
		}
	}
	c.note(audit.New(audit.BoltStarted).With("Bolt names", c.boltName(t)).With("Batch number", c.batch(t)).
		With("Walking skeleton", strconv.FormatBool(t.Name == c.visit.Skeleton)).With(history.BoltField, c.boltName(t)), started)
	c.Log(c.worktreeEntry(audit.WorktreeCreated, t).With("Branch name", c.engine.workBranch(t.Name)).With("Base branch", c.engine.Branch()))
}

func (c *change) rebase(t *history.Track) error {
	tree, marked, unmarked, err := c.engine.repo.Reconcile(t.Base, c.visit.Tip, t.Tree)
	if err != nil {
		return err
	}
	c.note(audit.New(audit.MergeDispatchInvoked).With(history.BoltField, c.boltName(t)).With("Practices section excerpt", "none").Maybe("Conflicts", strings.Join(slices.Concat(marked, unmarked), ", ")),
		history.Fact{Unit: t.Name, Rebased: &history.Rebased{Base: c.visit.Tip, Tree: tree, Conflicts: marked, Unmarked: unmarked}})
	return nil
}

func (c *change) halt(t *history.Track) {
	why, halted := t.Failure(c.engine.settings.Retries), history.Fact{Unit: t.Name, Halted: true}
	if !c.visit.Bolts() {
		c.note(c.unitEntry(audit.UnitPaused, t).With("Reason", why).With("Next Action", "A person decides: retry, skip or stop"), halted)
		return
	}
	c.note(audit.New(audit.BoltFailed).With("Failed Bolt", c.boltName(t)).With("Error summary", why).With(history.BoltField, c.boltName(t)), halted)
	if c.visit.Swarming {
		for _, event := range []audit.Event{audit.SwarmUnitFailed, audit.SwarmBatonReturned} {
			c.Log(c.entry(event).With("Batch number", c.batch(t)).With("Unit name", t.Name).With("Reason", text.Clip(why, 200)))
		}
	}
}

func (c *change) finish(t *history.Track) error {
	finished := history.Fact{Unit: t.Name, Finished: &history.Finished{}}
	if t.Tree == t.Base {
		c.note(c.unitEntry(audit.UnitCompleted, t), finished)
	} else {
		if moved, err := c.takeInBranch(); err != nil || moved {
			return err // The track must meet the new tip first.
		}
		if err := c.merge(t, finished.Finished); err != nil {
			return err
		}
		c.note(c.worktreeEntry(audit.WorktreeMerged, t).With("Target branch", c.engine.Branch()).With("Strategy", "squash"), finished)
	}
	if c.visit.Bolts() {
		c.Log(c.entry(audit.BoltCompleted).With("Bolt names", c.boltName(t)).With("Batch number", c.batch(t)).With(history.BoltField, c.boltName(t)))
	}
	if c.visit.Swarming {
		c.Log(c.entry(audit.SwarmUnitConverged).With("Batch number", c.batch(t)).With("Unit name", t.Name).With("Run floor", strconv.Itoa(c.visit.Number)))
	}
	return nil
}

func (c *change) endSwarm() {
	converged, last := 0, 0
	for _, t := range c.visit.Tracks {
		if last = max(last, t.Level); t.Finished {
			converged++
		}
	}
	c.Log(c.entry(audit.SwarmCompleted).With("Batch number", strconv.Itoa(last)).
		With("Converged count", strconv.Itoa(converged)).With("Failed count", strconv.Itoa(len(c.visit.Tracks)-converged)))
}
