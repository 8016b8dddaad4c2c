package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/moves"
)

// Decision is a person's word on a gate.
type Decision struct {
	Person
	// Gate, if set, is the id of the gate that the person saw, and Shown the fingerprint of its artifacts then.
	Gate, Shown string
	gate.Feedback
	AsIs bool
	// Keep names learnings, each as "c1" or "c1:team". Units names those to revise.
	Keep, Units []string
	// At ties the words of a rejection to lines, each as PATH:LINE, for a caller that does not know what those lines read.
	At []string
	// Attempt, if it is set, has a rejection switch to that attempt of the contest. It then needs no words.
	Attempt int
}

// findGate makes sure that a gate is open, and is as the person saw it.
func (c *change) findGate(d Decision) error {
	if err := c.configure(); err != nil {
		return err
	}
	if err := c.gate().CheckDecidable(d.Gate); err != nil {
		return err
	}
	if err := c.gate().CheckShown(d.Shown); err != nil {
		return err
	}
	if err := c.tx.LockProject(); err != nil {
		return err
	}
	if err := c.begin(true); err != nil {
		return err
	}
	return c.applyOrErr(c.gate().Backfill())
}

// Approve closes the open gate, lands its code, and starts what follows, as one change.
// If the code is no longer what the gate showed, it withdraws the gate instead.
// After [gate.ErrUnchecked] the gate stays open, and whoever runs the agents has its check due.
func (e *Engine) Approve(d Decision) error {
	// This refusal comes after a change that is kept, since it tells the next run what to check.
	var postponed error
	err := e.changeStage(func(c *change) error {
		if err := c.checkApproval(d); err != nil {
			return err
		}
		if withdrawn, err := c.mergeCommits(); err != nil || withdrawn {
			postponed = refusal.New("%w, so nothing was approved; %s checks them, and opens the gate again", ErrNewCommits, next.Run)
			return err
		}
		if err := c.meetWorkingTree(); err != nil {
			return err
		}
		postponed = c.gate().CheckLanding()
		if postponed == nil {
			return c.approve(d)
		}
		return nil
	})
	return cmp.Or(err, postponed)
}

// MayApprove refuses a decision that [Engine.Approve] would refuse at once. It records nothing.
func (e *Engine) MayApprove(d Decision) error {
	return e.changeStage(func(c *change) error { return c.checkApproval(d) })
}

func (c *change) checkApproval(d Decision) error {
	if err := c.findGate(d); err != nil {
		return err
	}
	if err := c.gate().CheckApproval(d.AsIs, c.engine.environment.lifted); err != nil {
		return err
	}
	// Only a person may withdraw the gate, though that spends no turn.
	_, err := c.turns.Authorise(c.engine.caller(d.Person))
	return err
}

// ApproveOnceChecked is [Engine.Approve] that waits for a check which the approval calls for.
// check is called again and again while that is due, to run it or to wait for whoever does. Its error ends the wait.
func (e *Engine) ApproveOnceChecked(d Decision, check func() error) error {
	for {
		err := e.Approve(d)
		if !errors.Is(err, gate.ErrUnchecked) {
			return err
		}
		for {
			due := false
			err := e.readGate("", func(g gate.Gate, v *history.Visit) error {
				d.Gate = cmp.Or(d.Gate, g.ID()) // The decision is not for a gate that opens meanwhile.
				due = v.OwesCheck()
				return nil
			})
			if err != nil {
				return err
			}
			if !due {
				break
			}
			if err := check(); err != nil {
				return err
			}
		}
	}
}

// meetWorkingTree has the gate's code meet what other intents have landed or, if it is red with that, all of the working tree.
// Work from the forge's base never meets that.
func (c *change) meetWorkingTree() error {
	if _, err := c.mergeOthersLandings(); err != nil || !c.visit.RedTogether() || c.tx.Ledger.Starts != nil {
		return err
	}
	return c.applyOrErr(c.intentRepo().MergeWorkingTree())
}

// ErrNewCommits means that a gate was withdrawn in place of being approved.
var ErrNewCommits = errors.New("the intent's branch has commits that this gate did not show")

func (c *change) approve(d Decision) error {
	signature, err := c.authorise(d.Person)
	if err != nil {
		return err
	}
	signature.Lifted = append(c.engine.environment.lifted.Names(), signature.Lifted...)
	landing, err := c.intentRepo().Land()
	if err := c.applyOrErr(landing.Writes, err); err != nil {
		return err
	}
	endsStage := c.gate().EndsStage()
	approval := gate.Approval{
		Words: secret.Redact(d.Text()), AsIs: d.AsIs, Keep: d.Keep, At: c.tx.Now, Signature: signature,
		StaysOn: landing.StaysOn, StaysIn: landing.StaysIn, Landed: landing.Writes.Landing, KeptAs: landing.KeptAs,
	}
	if err := c.applyOrErr(c.gate().Approve(approval)); err != nil || !endsStage {
		return err
	}
	if c.visit.Entered.Round != nil {
		if err := c.markDue(); err != nil {
			return err
		}
	}
	return c.startNextStage()
}

// Reject sends the work at the open gate back to its lead.
func (e *Engine) Reject(d Decision) error {
	if d.Text() == "" && d.Attempt == 0 {
		return refusal.Misuse("say what should change, and then use %s", next.Reject.With(`"your feedback"`))
	}
	return e.changeStage(func(c *change) error {
		if err := c.findGate(d); err != nil {
			return err
		}
		feedback, err := c.locatedFeedback(d)
		if err != nil {
			return err
		}
		feedback = feedback.Redacted(secret.Redact)
		revision, err := c.gate().Revision(feedback, d.Units)
		if d.Attempt != 0 {
			revision, err = c.gate().Switch(d.Attempt, feedback, d.Units)
		}
		if err != nil {
			return err
		}
		kept, err := c.gate().Keep(d.Keep, c.tx.Now)
		if err := c.applyOrErr(kept, err); err != nil {
			return err
		}
		signature, err := c.authorise(d.Person)
		if err != nil {
			return err
		}
		revision, merged, err := c.intentRepo().Revise(revision)
		if err := c.applyOrErr(merged, err); err != nil {
			return err
		}
		return c.apply(c.gate().Reject(revision, signature))
	})
}

// locatedFeedback returns a decision's feedback, in which the words have become a comment on the lines that At names.
func (c *change) locatedFeedback(d Decision) (gate.Feedback, error) {
	if len(d.At) == 0 {
		return d.Feedback, nil
	}
	readSource := func(file string) (string, bool) { return c.intentRepo().Read(c.visit.Tip, file) }
	comments := slices.Clone(d.Comments)
	for _, at := range d.At {
		comment, err := c.gate().Locate(at, readSource)
		if err != nil {
			return gate.Feedback{}, err
		}
		comments = append(comments, comment)
	}
	comments[len(comments)-1].Words = d.Words
	return gate.Feedback{Comments: comments}, nil
}

// Answer records answers, as they were typed, by the ids of their questions. With none, it takes those in the questions files.
func (e *Engine) Answer(person Person, stage string, typed map[string]string) error {
	return e.reply(person, func(s moves.Stage) ([]moves.Reply, error) { return s.Replies(stage, redactAnswers(typed)) })
}

// Assume is [Engine.Answer] that answers each other question as its agent has assumed.
func (e *Engine) Assume(person Person, stage string, typed map[string]string) error {
	return e.reply(person, func(s moves.Stage) ([]moves.Reply, error) { return s.RepliesOrAssumptions(stage, redactAnswers(typed)) })
}

func redactAnswers(answers map[string]string) map[string]string {
	clean := map[string]string{}
	for id, words := range answers {
		clean[id] = secret.Redact(words)
	}
	return clean
}

func (e *Engine) reply(person Person, read func(moves.Stage) ([]moves.Reply, error)) error {
	return e.changeStage(func(c *change) error {
		replies, err := read(c.moves())
		if err != nil {
			return err
		}
		signature, err := c.authorise(person)
		if err != nil {
			return err
		}
		for _, reply := range replies {
			// One answer can settle another question too, as when several Bolts ask for the check.
			if !slices.Contains(c.visit.Open(), reply.Question) {
				continue
			}
			if err := c.answer(reply, signature); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *change) answer(reply moves.Reply, by audit.Signature) error {
	if err := c.apply(c.moves().Answer(reply, by)); err != nil {
		return err
	}
	switch chosen := reply.Chosen(); {
	case chosen.Parks:
		parked := c.workflow().Park(c.row.Slug, c.tx.Now)
		return c.apply(c.engine.attributed(parked, Person{Via: by.By, Name: by.Person}, "In answer to "+reply.Question.ID+"."))
	case chosen.Effect == decision.EndIntent:
		return c.apply(c.workflow().Archive(c.row.Slug, "Nothing needed to change. "+c.visit.Track(reply.Question.Unit).Summary))
	case chosen.Effect == decision.RunProposedStages, chosen.Effect == decision.RunEveryStage:
		if err := c.applyOrErr(c.workflow().Compose(c.row, chosen.Effect == decision.RunProposedStages)); err != nil {
			return err
		}
		return c.startNextStage()
	}
	return nil
}
