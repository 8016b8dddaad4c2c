package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
)

// Skip passes the current stage.
func (e *Engine) Skip(person Person, reason string) error {
	if strings.TrimSpace(reason) == "" {
		return Misuse("say why: conductor skip \"the reason\"")
	}
	return e.change(func(c *change) error {
		if err := c.focusUnfinished(); err != nil {
			return err
		}
		proof, err := c.authoriseLeaving(person)
		if err != nil {
			return err
		}
		return c.skip(reason, proof.sign)
	})
}

// authoriseLeaving is authorise for a move that stops the stage's agents. An act is not cut short in passing,
// since it may leave the world outside half changed.
func (c *change) authoriseLeaving(person Person) (proof, error) {
	if c.visit == nil || !slices.ContainsFunc(c.visit.Tracks, func(t *history.Track) bool { return t.Acting != "" }) {
		return c.authorise(person)
	}
	if c.Driven() {
		return proof{}, Refuse("the plan of %s is being carried out, and this would stop it halfway; wait for it to end, or stop it on purpose with `conductor cancel ID`, whose id `conductor watch` shows", c.row.Slug)
	}
	c.Log(c.errorEntry("act", "The stage was left after its conductor stopped during an act. Part of the plan may have been carried out."))
	return c.authorise(person)
}

func (c *change) target(slug string) (state.Row, error) {
	row, found := c.State.Row(strings.ToLower(slug))
	if found && row.Phase != state.Phases[0] {
		return row, nil
	}
	var known []string
	for _, row := range c.State.Rows() {
		if row.Phase != state.Phases[0] {
			known = append(known, row.Slug)
		}
	}
	return row, Misuse("%q is no stage to go to; did you mean %q? `conductor status` lists them", slug, text.Nearest(slug, known))
}

// Jump moves to a stage. Forward, it skips those between; back, it makes those that follow pending again.
// With keep, the artifacts that exist go to the gate as they are.
func (e *Engine) Jump(person Person, slug string, keep bool) error {
	return e.change(func(c *change) error {
		target, err := c.target(slug)
		if err != nil {
			return err
		}
		_ = c.focus() // A jump is the way out of a visit whose files cannot be read.
		proof, err := c.authoriseLeaving(person)
		if err != nil {
			return err
		}
		if err := c.dropUnapproved(); err != nil {
			return err
		}
		to, direction := c.State.Index(target.Slug), "backward"
		if from := c.State.Index(c.row.Slug); from >= 0 && from < to {
			direction = "forward"
		} else if from == to {
			direction = "redo"
		}
		var reset []string
		for at, row := range slices.Clone(c.State.Rows()) {
			switch unfinished := row.Mark.Active() || row.Execute && row.Mark == state.Pending; {
			case at < to && unfinished:
				c.Log(c.skipEntry(row, "The person jumped to "+target.Slug+"."))
			case at > to && (row.Mark != state.Pending || c.Ledger.Stage(row.Slug).SetAside):
				reset = append(reset, row.Slug)
			}
		}
		c.logJump(proof.sign(audit.New(audit.StageJumped)), direction, target, reset)
		if !target.Execute {
			c.State.SetExecute(target.Slug, true)
			c.numberPlan()
		}
		if target.Phase != c.row.Phase {
			c.startPhase(target.Phase)
		}
		var entered history.Entered
		if keep {
			entered.How = history.Keep
			c.Log(audit.New(audit.ArtifactReused).With("Stage", target.Slug).With("Decision", "keep").With("Artifacts", c.inRecord(c.StageArtifacts(target))))
		}
		c.startStage(target, entered)
		return nil
	})
}

func (c *change) logJump(draft *audit.Draft, direction string, target state.Row, reset []string) {
	c.Log(draft.With("Direction", direction).With("Source", cmp.Or(c.row.Slug, "end")).With("Target", target.Slug).With("Scope", c.State.Get("Scope")).
		Maybe(history.ResetField, strings.Join(reset, " ")).Maybe("Open Dissents", c.openDissents(c.row)))
	if c.State.Finished() {
		c.State.Set("Status", "Running")
		c.SetRegistered("status", "in-flight")
	}
}

// Amend revises a completed stage with the person's words. The current stage is set aside until all that goes stale is revised too.
func (e *Engine) Amend(person Person, slug, words string, units []string) error {
	if strings.TrimSpace(words) == "" {
		return Misuse("say what should change: conductor amend %s \"your words\"", slug)
	}
	return e.change(func(c *change) error {
		target, err := c.target(slug)
		if err = cmp.Or(err, c.focus()); err != nil {
			return err
		}
		if target.Mark != state.Completed {
			return Refuse("%s is %s, and only approved work can be amended; at its gate use `conductor reject`, and otherwise `conductor jump %[1]s`", target.Slug, target.Mark)
		}
		if units, err = c.amendedUnits(target, units); err != nil {
			return err
		}
		proof, err := c.authoriseLeaving(person)
		if err != nil {
			return err
		}
		var setAside []string
		if c.visit != nil && c.row.Mark.Active() {
			if setAside = []string{c.row.Slug}; !c.Ledger.Stage(c.row.Slug).Ours {
				err = c.begin(false) // The original's progress is only in its files, and is taken over now.
			}
		}
		c.logJump(proof.sign(audit.New(audit.StageJumped).With(history.AmendmentField, words)), "backward", target, setAside)
		c.startStage(target, history.Entered{How: history.Amend, Feedback: words, Units: units})
		return err
	})
}

func (c *change) amendedUnits(target state.Row, named []string) ([]string, error) {
	s, err := c.engine.stage(target.Slug)
	if err != nil {
		return nil, err
	}
	units, err := c.engine.unitsOf(s)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, unit := range units {
		known = append(known, unit.Name)
	}
	return matchUnits(named, known)
}

// Park pauses the workflow. A stage whose agents are at work first runs on to its gate.
func (e *Engine) Park() error {
	return e.change(func(c *change) error {
		if err := c.focusUnfinished(); err != nil {
			return err
		}
		if c.visit.Mode == history.Autonomous && c.visit.Gate == nil && !c.State.Parked() {
			return Refuse("autonomous Construction cannot be parked; stop its `conductor run` with Ctrl-C, and `conductor run` carries on later")
		}
		c.park()
		return nil
	})
}

func (c *change) park() {
	if !c.State.Parked() {
		c.State.SetOptional("Parked", c.Now.Format(time.RFC3339), "Revision Count")
		c.State.SetOptional("Parked At Stage", c.row.Slug, "Parked")
		c.Log(c.entry(audit.WorkflowParked))
	}
}

func (c *change) unpark() {
	if c.State.Parked() {
		c.State.SetOptional("Parked At Stage", "", "")
		c.State.SetOptional("Parked", "", "")
		c.Log(audit.New(audit.WorkflowUnparked))
	}
}
