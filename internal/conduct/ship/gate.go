package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// atLastGate calls do if a ticket that is bound for a pull request waits at its last gate, and its work has had no approved push.
// It gets the share of the one repository that the work changes, as an approval would leave it.
func atLastGate(ctx context.Context, e *engine.Engine, say func(string), do func(*repoPush) error) error {
	if !e.Terms().IsBound {
		return nil
	}
	return withPush(e, say, func(c *multiRepoPush) error {
		if c.Gate == nil {
			return nil
		}
		c.ShipState = c.AsApproved()
		c.isWaiting = true
		c.repos = nil
		c.split()
		if len(c.repos) != 1 {
			return c.withhold("it changes several repositories.")
		}
		s := c.repos[0]
		if s.Pushed.Head != "" && s.Shown == nil {
			return nil
		}
		if err := c.connect(ctx); err != nil {
			return err
		}
		if err := s.refreshRequest(ctx); err != nil {
			return err
		}
		return do(s)
	})
}

// Tend deals with the forge for a ticket at its last gate. A verdict on its draft closes the gate. Otherwise the work is brought up to date
// with the forge or, if it is so and the settings ask for drafts, is pushed as one. moved is true if the workflow has more to do.
func Tend(ctx context.Context, e *engine.Engine, say func(string)) (moved bool, err error) {
	err = atLastGate(ctx, e, say, func(s *repoPush) (err error) {
		if moved, err = s.takeVerdict(ctx); moved || err != nil {
			return err
		}
		if s.Pull != nil && s.Pull.State != pull.Open {
			return s.whole.withhold(fmt.Sprintf("%s is %s, and no decision there has counted. Decide here, or archive the intent.", s.Pull.URL, s.Pull.State))
		}
		if v := s.whole.Gate.Visit; v.OwesCheck() || v.OwesMending() {
			return nil
		}
		if moved, err = s.catchUp(ctx); moved || err != nil {
			return err
		}
		isClosed, err := s.noteLater(ctx)
		if err != nil || !e.Settings().Intake.Draft && s.Shown == nil {
			return err
		}
		if isClosed && s.Shown == nil {
			return s.whole.withhold("its ticket is closed. Decide here, or archive the intent.")
		}
		wasWithdrawn := s.Shown != nil && s.Shown.Gate == ""
		if err := s.pushDraft(ctx); err != nil || !wasWithdrawn {
			return err
		}
		// Whoever has pushed to the draft may have decided on that commit already.
		if err = s.refreshRequest(ctx); err == nil {
			moved, err = s.takeVerdict(ctx)
		}
		return err
	})
	if err != nil || !moved {
		return moved, err
	}
	return true, Finish(ctx, e, say)
}

// ErrMoved means that a gate was not approved, since the forge has commits which a person must see first.
var ErrMoved = errors.New("the forge has commits that this gate did not show")

// CatchUp is the part of [Tend] that brings the work up to date, for just before an approval. New commits of the base alone only call
// for a check. A conflict with them, or a push to the draft, gives [ErrMoved].
func CatchUp(ctx context.Context, e *engine.Engine, say func(string)) error {
	return atLastGate(ctx, e, say, func(s *repoPush) error {
		if s.Pull != nil && s.Pull.State != pull.Open {
			return nil
		}
		moved, err := s.catchUp(ctx)
		if moved && (s.hasOthersPushed() || !e.AtGate()) {
			return errors.Join(refusal.New("%w, so nothing was approved; %s takes them in, and opens the gate again", ErrMoved, next.Run), err)
		}
		return err
	})
}

func (s *repoPush) hasOthersPushed() bool {
	return s.Shown != nil && s.there != "" && s.there != s.Pushed.Head
}

// catchUp takes in what someone has pushed to the draft. It takes in the base only if that conflicts with the work, or has had another
// intent merged. Each push leaves a reviewer on an older commit, so a draft stays as it is if the check passes on both together.
func (s *repoPush) catchUp(ctx context.Context) (moved bool, err error) {
	if err := s.fetchBranches(""); err != nil {
		return false, err
	}
	if s.hasOthersPushed() {
		err := s.takeInPushed()
		return err == nil, err
	}
	c, tip := s.whole, s.tips.Branch(s.Base)
	if s.start() == "" || s.start() == tip {
		return false, nil
	}
	together, conflicts, err := s.withChange(s.start(), tip)
	merges, applies := record.CountMerged(c.engine.Project), len(conflicts) == 0 && s.repo.IsDescendant(tip, s.start())
	if err != nil || applies && merges == c.MergesMet {
		return false, err
	}
	newer := engine.Newer{Gate: c.Gate.ID, Base: s.Base, Note: func(n *pull.Shipping) { n.MergesMet = merges }}
	if applies && s.Shown != nil && s.passes(ctx, together) {
		s.say("The work passes the check on the new commits of " + s.Base + " too, so its draft stays as it is.")
		return false, c.engine.NoteShipping(newer.Note, writes.List{})
	}
	if newer.Starts, err = s.startsWith(tip); err != nil {
		return false, err
	}
	if err := c.engine.CatchUp(newer); err != nil {
		return false, err
	}
	s.say("The work is brought up to date with " + s.Base + ".")
	return true, nil
}

// passes reports whether the check has run here on some source of the repository, and is green.
func (s *repoPush) passes(ctx context.Context, source code.Tree) bool {
	c := s.whole
	whole, err := s.wholeWith(source)
	if err != nil || c.Check == "" || c.engine.Settings().Workers == 0 {
		return false
	}
	isGreen, _, _ := runCheck(ctx, c.engine, c.Members, whole) // The gate's own check then meets any error.
	return isGreen
}

// withChange merges what has changed between two commits into the gate's code.
func (s *repoPush) withChange(from, to string) (merged code.Tree, conflicts []string, err error) {
	before, errBefore := s.repo.SourceOf(from)
	after, errAfter := s.repo.SourceOf(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return "", nil, err
	}
	return s.repo.Merge(before, s.approved.To, after)
}

// startsWith returns the commits to build on, with a newer one in this repository.
func (s *repoPush) startsWith(commit string) (map[string]string, error) {
	starts := maps.Clone(s.whole.Starts)
	starts[s.repo.Path] = commit
	return starts, pinSubmodules(s.whole.all.Parts(), starts, s.whole.engine.Settings())
}

// takeInPushed has the gate show the draft as someone has left it, with any of the base that they have merged.
func (s *repoPush) takeInPushed() error {
	c, there := s.whole, s.there
	own, conflicts, err := s.withChange(s.Pushed.Head, there)
	if len(conflicts) > 0 {
		err = refusal.New("%w to %s, in conflict with the work at the gate, in %s; after your approval, %s has the lead resolve that",
			errOthersPushed, s.branch, text.List(conflicts), next.Sync)
	}
	if err != nil {
		return err
	}
	newer := engine.Newer{Gate: c.Gate.ID, Base: s.Base, Note: func(n *pull.Shipping) {
		progress := n.In(s.repo.Path)
		progress.Pushed.Head = there
		progress.Shown = &pull.Shown{Head: s.Shown.Head} // A verdict on the new commit is not spent by its being shown.
	}}
	if met := s.repo.MergeBase(there, s.tips.Branch(s.Base)); s.start() != "" && met != "" && !s.repo.IsDescendant(s.start(), met) {
		if newer.Starts, err = s.startsWith(met); err != nil {
			return err
		}
	}
	newer.Pushed, err = c.all.Assemble(func(part source.Member) (code.Tree, error) {
		switch start := newer.Starts[part.Path]; {
		case part.Path == s.repo.Path:
			return own, nil
		case start != "":
			return part.SourceOf(start)
		}
		return c.all.PartOf(c.Approved.To, part)
	})
	if err != nil {
		return err
	}
	s.say("Someone has pushed to " + s.branch + ", so the gate takes that in.")
	return c.engine.CatchUp(newer)
}

// noteLater keeps what is new of the ticket, for the person alone, and reports whether it has been closed.
func (s *repoPush) noteLater(ctx context.Context) (isClosed bool, err error) {
	c := s.whole
	if c.Ticket == nil || c.Ticket.Repo != s.repo.Path {
		return false, nil
	}
	now, err := s.forge.Ticket(ctx, c.Ticket.Number)
	if err != nil {
		s.say(fmt.Sprintf("Ticket %d could not be read again: %v", c.Ticket.Number, forge.Cause(err)))
		return false, ctx.Err()
	}
	later := secret.Redact(shipping.Later(now, c.Terms))
	if later == c.Later {
		return now.Closed, nil
	}
	c.Later = later
	return now.Closed, c.engine.NoteShipping(func(n *pull.Shipping) { n.Later = later }, writes.List{})
}
