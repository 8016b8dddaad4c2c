package audit

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// Unit names the work of one unit in one visit of a stage.
type Unit struct {
	Stage string
	Visit int
	// Name is empty for a stage that has no units. Bolt is then the intent's name, and otherwise the unit's.
	Name, Bolt string
	// Batch is the unit's depth in the graph. It starts and holds back nothing.
	Batch int
}

func (u Unit) draft(event Event) *Draft {
	return inStage(event, u.Stage).with(UnitField, cmp.Or(u.Name, "(whole stage)")).withCount("Run floor", u.Visit)
}

func (u Unit) worktree(event Event) *Draft {
	return draft(event).with(BoltField, u.Bolt).with("Worktree path", "a worker's view")
}

func (u Unit) inSwarm(event Event) *Draft {
	return inStage(event, u.Stage).withCount("Batch number", u.Batch)
}

// NewUnitStarted starts a unit that is no Bolt.
func NewUnitStarted(u Unit) *Draft { return u.draft(UnitStarted) }

// NewUnitPaused says why a unit that is no Bolt waits for a person.
func NewUnitPaused(u Unit, reason string) *Draft {
	return u.draft(UnitPaused).with("Reason", reason).with("Next Action", "A person decides: retry, skip or stop")
}

// NewUnitCompleted ends a unit that has changed no source.
func NewUnitCompleted(u Unit) *Draft { return u.draft(UnitCompleted) }

// NewBoltStarted starts a Bolt.
func NewBoltStarted(u Unit, skeleton bool) *Draft {
	return draft(BoltStarted).with("Bolt names", u.Bolt).withCount("Batch number", u.Batch).
		with("Walking skeleton", strconv.FormatBool(skeleton)).with(BoltField, u.Bolt)
}

// NewBoltFailed says why a Bolt waits for a person.
func NewBoltFailed(u Unit, reason string) *Draft {
	return draft(BoltFailed).with("Failed Bolt", u.Bolt).with("Error summary", reason).with(BoltField, u.Bolt)
}

// NewBoltCompleted ends a Bolt.
func NewBoltCompleted(u Unit) *Draft {
	return inStage(BoltCompleted, u.Stage).with("Bolt names", u.Bolt).withCount("Batch number", u.Batch).with(BoltField, u.Bolt)
}

// NewWorktreeCreated names the branch of a Bolt's work.
func NewWorktreeCreated(u Unit, branch, base string) *Draft {
	return u.worktree(WorktreeCreated).with("Branch name", branch).with("Base branch", base)
}

// NewWorktreeMerged records that a unit's source is on the intent's branch.
func NewWorktreeMerged(u Unit, target string) *Draft {
	return u.worktree(WorktreeMerged).with(BranchField, target).with("Strategy", "squash")
}

// NewWorktreeDiscarded records a Bolt that was skipped, and where its work stays.
func NewWorktreeDiscarded(u Unit, branch string) *Draft {
	return u.worktree(WorktreeDiscarded).with("Reason", "Skipped; its work stays on "+branch)
}

func mergeInvoked(bolt string) *Draft {
	return draft(MergeDispatchInvoked).with(BoltField, bolt).with("Practices section excerpt", "none")
}

// NewRebased records that a unit's source has met the tip.
func NewRebased(bolt string, conflicts []string) *Draft {
	return mergeInvoked(bolt).maybeList("Conflicts", conflicts)
}

// NewCoupled records that the merge train has taken on some units, or goes on with those that it has.
func NewCoupled(stage string, bolts []string) *Draft {
	if bolts == nil {
		return NewOwnDecision(stage, "Check a part of the merge train")
	}
	return NewOwnDecision(stage, "Add to the merge train: "+strings.Join(bolts, ", "))
}

// NewMergedIn records that changes from outside the work have joined it.
// With withdrawn, the open gate no longer shows what would land.
func NewMergedIn(bolt, what string, withdrawn bool) *Draft {
	return mergeInvoked(bolt).with("Details", what).flag(WithdrawnField, withdrawn)
}

// NewBranchMoved records where the intent's branch stands, and the latest of the person's commits that it builds on.
func NewBranchMoved(intent, branch, commit, base string) *Draft {
	return draft(MergeDispatchReturned).with(BoltField, intent).with("Strategy", "squash").with(BranchField, branch).
		with("Confidence", "1").with("Notes", "The branch has moved").with(CommitField, commit).maybe(BaseField, base)
}

// NewSwarmStarted precedes the first autonomous Bolt.
func NewSwarmStarted(first Unit, units []string, slots int) *Draft {
	return first.inSwarm(SwarmStarted).withList("Unit names", units).withCount("Concurrency cap", slots).
		withCount("Run floor", first.Visit)
}

// NewSwarmDegraded says that a swarm has only one slot.
func NewSwarmDegraded(first Unit) *Draft {
	return first.inSwarm(SwarmDegraded).with("Requested driver", "swarm").with("Fallback driver", "one Bolt at a time")
}

// NewSwarmUnitConverged ends a Bolt of a swarm.
func NewSwarmUnitConverged(u Unit) *Draft {
	return u.inSwarm(SwarmUnitConverged).with(UnitNameField, u.Name).withCount("Run floor", u.Visit)
}

// NewSwarmUnitFailed records a Bolt of a swarm that cannot go on.
func NewSwarmUnitFailed(u Unit, reason string) *Draft {
	return u.inSwarm(SwarmUnitFailed).with(UnitNameField, u.Name).with("Reason", text.Clip(reason, 200))
}

// NewSwarmBatonReturned hands that Bolt to a person.
func NewSwarmBatonReturned(u Unit, reason string) *Draft {
	return u.inSwarm(SwarmBatonReturned).with(UnitNameField, u.Name).with("Reason", text.Clip(reason, 200))
}

// NewSwarmCompleted precedes the gate of a swarm.
func NewSwarmCompleted(stage string, batches, converged, failed int) *Draft {
	return inStage(SwarmCompleted, stage).withCount("Batch number", batches).
		withCount("Converged count", converged).withCount("Failed count", failed)
}
