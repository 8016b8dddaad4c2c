package engine

import (
	"strings"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// authoriseLeaving authorises a move that stops the agents of the stage under way.
func (c *change) authoriseLeaving(person Person) (lifecycle.Departure, error) {
	if err := c.applyOrErr(lifecycle.CheckLeaving(c.visit, c.engine.Driven())); err != nil {
		return lifecycle.Departure{}, err
	}
	signature, err := c.authorise(person)
	return lifecycle.Departure{Row: c.row, Visit: c.visit, Signature: signature}, err
}

// Skip passes the current stage. If seen is set, it refuses to pass any other stage than that.
func (e *Engine) Skip(person Person, seen, reason string) error {
	if strings.TrimSpace(reason) == "" {
		return refusal.Misuse("say why: %s", next.Skip.With(`"the reason"`))
	}
	return e.changeStage(func(c *change) error {
		if seen != "" && seen != c.row.Slug {
			return refusal.New("the work has moved on from %s, so nothing was skipped", seen)
		}
		from, err := c.authoriseLeaving(person)
		if err != nil {
			return err
		}
		return c.skip(from, secret.Redact(reason))
	})
}

func (c *change) skip(from lifecycle.Departure, reason string) error {
	if err := c.applyOrErr(c.intentRepo().DropUnapproved()); err != nil {
		return err
	}
	if err := c.apply(c.workflow().Skip(from, reason)); err != nil {
		return err
	}
	return c.startNextStage()
}

// Jump moves to a stage. With keep, the artifacts that exist go to the gate as they are.
func (e *Engine) Jump(person Person, slug string, keep bool) error {
	return e.change(func(c *change) error {
		target, err := c.workflow().Target(slug)
		if err != nil {
			return err
		}
		_ = c.loadCurrentStage() // A jump is the way out of a visit whose files cannot be read.
		from, err := c.authoriseLeaving(person)
		if err != nil {
			return err
		}
		if err := c.applyOrErr(c.intentRepo().DropUnapproved()); err != nil {
			return err
		}
		return c.apply(c.workflow().Jump(from, target, keep))
	})
}

// Amend revises a completed stage with the person's words, and the documents that they bring, by name.
func (e *Engine) Amend(person Person, slug, words string, units []string, documents map[string]string) error {
	if strings.TrimSpace(words) == "" {
		return refusal.Misuse("say what should change: %s", next.Amend.With(slug, `"your words"`))
	}

	return e.change(func(c *change) error {
		amendment, err := c.workflow().Amendment(slug, secret.Redact(words), units)
		if err != nil {
			return err
		}
		if err := c.loadCurrentStage(); err != nil {
			return err
		}
		from, err := c.authoriseLeaving(person)
		if err != nil {
			return err
		}
		// The original's progress is only in its files, and is taken over before it is set aside.
		if c.row.Mark.Active() && !c.tx.Ledger.Stage(c.row.Slug).Ours {
			if err := c.begin(false); err != nil {
				return err
			}
		}
		amendment.Documents = documents
		return c.apply(c.workflow().Amend(from, amendment))
	})
}

// Park pauses the workflow. A stage whose agents are at work first runs on to its gate.
func (e *Engine) Park(person Person, reason string) error {
	return e.changeStage(func(c *change) error {
		if err := c.workflow().CheckParking(c.visit); err != nil {
			return err
		}
		return c.apply(e.attributed(c.workflow().Park(c.row.Slug, c.tx.Now), person, reason))
	})
}

// Archive sets the intent aside, and stops its agents.
func (e *Engine) Archive(person Person, reason string) error {
	if e.environment.inAgent {
		return refusal.New("an agent cannot set work aside; put what you need into your report")
	}
	return e.change(func(c *change) error {
		_ = c.loadCurrentStage() // An intent whose files cannot be read can be set aside too.
		if err := c.applyOrErr(lifecycle.CheckLeaving(c.visit, e.Driven())); err != nil {
			return err
		}
		return c.apply(e.attributed(c.workflow().Archive(c.row.Slug, secret.Redact(reason)), person, ""))
	})
}

// Unarchive brings the intent back as it was, and makes it the active one.
func (e *Engine) Unarchive(person Person) error {
	return e.change(func(c *change) error {
		return c.applyOrErr(e.attributed(c.workflow().Unarchive(), person, ""), c.tx.Activate())
	})
}
