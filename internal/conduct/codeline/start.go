package codeline

import (
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// startingTrees are what new work would start from now.
type startingTrees struct {
	history.StartingTrees
	// current is false if the person's latest edits had to stay out. The pull request is where they meet the branch.
	current bool
}

// Begin fixes the trees that a visit starts from, and notes in begun which landings those trees hold or have lost.
// others are the landings of other intents, and completed those of this intent's completed stages.
func (l IntentRepo) Begin(begun *history.Begun, others, completed []history.Landing) (writes.List, error) {
	p, err := l.newPlan()
	if err != nil {
		return writes.List{}, err
	}
	if begun.StartingTrees, err = p.begin(begun.MayChange); err != nil {
		return writes.List{}, err
	}
	begun.Met = p.landingsIn(begun.Checkout, others)
	begun.Lost = p.lostStages(begun.Approved, completed)
	return p.writes, nil
}

func (p *plan) begin(mayChange bool) (history.StartingTrees, error) {
	start, err := p.startingTrees()
	if err != nil || !mayChange {
		return start.StartingTrees, err
	}
	without := start.Approved
	if start.Approved, err = p.withBranchCommits(without); err != nil {
		return history.StartingTrees{}, err
	}
	if start.Approved != without {
		start.BeforeCommits = without
	}
	return start.StartingTrees, p.commitStart(start.Approved, start)
}

func (p *plan) startingTrees() (startingTrees, error) {
	if round := p.Visit.Entered.Round; round != nil {
		trees := history.Trees{Checkout: round.Checkout, Approved: round.Start}.With(p.trees)
		return startingTrees{StartingTrees: history.StartingTrees{Checkout: trees.Checkout, Approved: trees.Approved}}, p.need(trees.Approved)
	}
	checkout, err := p.repo.StartingSource()
	if err != nil {
		return startingTrees{}, err
	}
	current := startingTrees{StartingTrees: history.StartingTrees{Checkout: checkout, Approved: checkout}, current: true}
	if p.Unlanded.To == "" {
		return current, nil
	}
	apart := startingTrees{StartingTrees: history.StartingTrees{Checkout: p.Unlanded.From, Approved: p.Unlanded.To}}
	if err := p.need(p.Unlanded.From, p.Unlanded.To); err != nil || p.onAnotherBranch() {
		return apart, err
	}
	merged, conflicts, err := p.repo.Merge(p.Unlanded.From, checkout, p.Unlanded.To)
	if err != nil || len(conflicts) > 0 {
		return apart, err
	}
	current.Approved = merged
	return current, nil
}

// start names the commit of the project's own repository that the work builds on.
func (p *plan) start() string { return p.repo.Parts()[0].Start() }

// onAnotherBranch reports whether the working tree lacks commits that the intent's branch builds on. Merging it would undo them.
func (p *plan) onAnotherBranch() bool {
	return p.hasCommit(p.Branch.Base) && !p.repo.IsDescendant(p.start(), p.Branch.Base) || p.repo.MemberHasLeft(p.Branch.Commit)
}

// commitStart puts a tree that builds on these starting trees on the intent's branch.
func (p *plan) commitStart(tree code.Tree, start startingTrees) error {
	if start.current {
		return p.commitWithCheckout(tree)
	}
	return p.commit(tree, "Go on from the approved code")
}
