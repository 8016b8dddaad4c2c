package engine

import (
	"slices"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// startNextStage starts whatever follows the stage that has just ended.
func (c *change) startNextStage() error {
	// A round of review has had its one gate. What goes stale by it is named, and left to the person.
	if _, more := c.tx.State.Current(); c.visit.Entered.Round != nil && !more {
		return c.apply(c.workflow().Complete())
	}
	// After a disagreement of two clones too, later stages may have been built on other text.
	return c.take(c.workflow().After(c.row, c.visit.Entered.How == history.Amend || c.settlesDisagreement))
}

func (c *change) take(next lifecycle.Transition) error {
	if err := c.apply(next.Writes); err != nil {
		return err
	}
	switch next.Way {
	case lifecycle.Passed:
		return c.take(c.workflow().After(next.Row, false))
	case lifecycle.Resumed:
		return c.followAmendment()
	}
	return nil
}

// followAmendment brings a stage that was set aside into line with what has been amended since.
func (c *change) followAmendment() error {
	if err := c.loadCurrentStage(); err != nil || c.visit.Begun == nil {
		return err
	}
	if err := c.applyOrErr(c.workflow().FollowGraph(c.row, c.visit)); err != nil {
		return err
	}
	return c.apply(c.workflow().ReviseOutdated(c.visit))
}

// begin fixes the plan of the current visit, unless it has one. With asDone, whatever work exists is taken as done.
func (c *change) begin(asDone bool) error {
	if c.visit.Begun != nil {
		return nil
	}
	s, err := c.workflow().Stage(c.row.Slug)
	if c.tx.Convened() {
		s, err = c.reconvene()
	}
	if err != nil {
		return err
	}
	if err := s.Cast().Validate(); err != nil {
		return refusal.New("%s: %w", s.File, err)
	}
	return c.beginStage(s, asDone)
}

func (c *change) beginStage(s *pack.Stage, asDone bool) error {
	if err := c.apply(c.workflow().TakeOverRevision(c.row, c.visit)); err != nil {
		return err
	}
	begun, err := c.workflow().Outline(c.row, s, c.visit.Entered.How, asDone)
	if err != nil {
		return err
	}
	if c.engine.terms.IsUnattended {
		begun.Autonomy = history.Autonomous
	}
	if !c.tx.Convened() {
		if err := c.tx.LockProject(); err != nil { // No landing is then halfway through the working tree.
			return err
		}
		var others []history.Landing
		if begun.MayChange && c.engine.landsInWorkingTree(c.visit) {
			others = c.othersLandings()
		}
		if err := c.applyOrErr(c.intentRepo().Begin(begun, others, c.tx.Snapshot().CompletedLandings())); err != nil {
			return err
		}
	}
	begun.Reviewed = c.reviewed
	if !c.reviewed.Empty() {
		begun.Cast.OnlyReviews = true
		begun.StartingTrees = history.StartingTrees{Checkout: c.reviewed.To, Approved: c.reviewed.To}
	}
	policy, err := c.policy(begun)
	if err != nil {
		return err
	}
	begun.FirstPolicy = &policy
	return c.apply(c.workflow().Begin(c.row, begun))
}

// configure records this process's settings as the visit's policy. The one that runs the agents always has the say.
// Any other process goes by the record, unless that holds no policy yet.
func (c *change) configure() error {
	if c.visit.Begun == nil || c.visit.Configured && c.slots == 0 {
		return nil
	}
	policy, err := c.policy(c.visit.Begun)
	return c.applyOrErr(lifecycle.Configure(c.visit, policy), err)
}

func (c *change) policy(begun *history.Begun) (history.Policy, error) {
	e := c.engine
	p, err := c.workflow().Policy(c.row.Slug, begun, e.settings, func() (bool, error) {
		found, err := c.scan(begun.Approved)
		return found.Check != "" || c.tx.State.VerificationCommand() != "", err
	})
	p.ChangeOptional = begun.MustChange && slices.Contains(e.environment.lifted, gate.ArtifactsGuard)
	p.Relands = c.tx.Ledger.Unlanded.To != "" && e.landsInWorkingTree(c.visit)
	if p.Relands {
		p.Check = c.workflow().Referee(e.settings).Check
	}
	p.SignOff = begun.MayChange && e.settings.SignOff
	p.Ships = e.isBound()
	if begun.MayChange && e.settings.Hooks {
		repo, missing := e.workspace.Open()
		p.Hooks = missing == nil && repo.Parts()[0].HasHook(source.PreCommit, source.CommitMsg)
	}
	if p.Ships || p.Hooks {
		shipped, _ := pull.Read(c.tx.Folder()) // Shipping says what is wrong with either.
		p.Branch, _ = namingOf(e.record, shipped).Branch(e.settings.Branch)
	}
	return p, err
}

// dueMoves is what is due in a visit that has begun.
func (c *change) dueMoves() ([]history.Move, error) {
	if err := c.configure(); err != nil {
		return nil, err
	}
	return c.visit.Agenda(c.slots), nil
}
