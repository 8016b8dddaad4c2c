package codeline

import (
	"errors"
	"slices"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// hasCode reports whether a decision at the gate can concern git at all.
func (l Line) hasCode() bool { return l.Visit.MayChange || !l.Visit.Landing().Empty() }

// Land plans how approved code reaches the working tree. If the code is to stay on a branch, it names that.
func (l Line) Land() (_ writes.List, staysOn string, err error) {
	if !l.hasCode() {
		return writes.List{}, "", nil
	}
	p, err := l.planDecision()
	switch {
	case err != nil:
		return writes.List{}, "", err
	case p.trees.Landing().Empty():
		return p.writes, "", nil
	case l.BranchOnly:
		return p.writes, l.branches().Intent(), nil
	}
	byPerson, err := p.personsChange()
	if err != nil {
		return writes.List{}, "", err
	}
	p.writes.Landing = code.Change{From: byPerson.From, To: p.trees.Tip}
	_, err = p.repo.Landing(p.writes.Landing)
	if _, conflict := errors.AsType[*source.ConflictError](err); conflict {
		err = refusal.New("%w; undo or move your change and approve again, "+
			"or let the lead merge the two with `conductor reject \"merge my edits\"`", err)
	}
	return p.writes, "", err
}

// Revise hands the person's newer working tree to a revision, if the code could not land on it as it is.
func (l Line) Revise(revised history.Revised) (history.Revised, writes.List, error) {
	if !l.hasCode() {
		return revised, writes.List{}, nil
	}
	p, err := l.planDecision()
	if err != nil {
		return revised, writes.List{}, err
	}
	if !p.trees.Landing().Empty() && !l.BranchOnly {
		revised, err = p.withConflicts(revised)
	}
	return revised, p.writes, err
}

// planDecision starts a plan in which the tip has the person's commits on the branch.
func (l Line) planDecision() (*plan, error) {
	p, err := l.plan()
	if err != nil {
		return nil, err
	}
	_, err = p.mergeBranchCommits()
	return p, err
}

func (p *plan) withConflicts(revised history.Revised) (history.Revised, error) {
	byPerson, err := p.personsChange()
	if err != nil {
		return revised, err
	}
	if _, conflicts, err := p.repo.Merge(byPerson.From, p.trees.Tip, byPerson.To); err != nil || len(conflicts) == 0 {
		return revised, err
	}
	if err := p.adoptProtected(byPerson); err != nil {
		return revised, err
	}
	merged, marked, unmarked, err := p.repo.Reconcile(byPerson.From, p.trees.Tip, byPerson.To)
	if len(marked)+len(unmarked) > 0 {
		revised.Checkout, revised.Merged = byPerson.To, merged
		revised.Conflicts = history.Conflicts{Marked: marked, Unmarked: unmarked}
	}
	return revised, err
}

// personsChange leads from the tree that a landing starts from to the working tree as it is now.
func (p *plan) personsChange() (code.Change, error) {
	if err := p.need(p.trees.Checkout, p.trees.Tip); err != nil {
		return code.Change{}, err
	}
	now, err := p.repo.Snapshot()
	if err != nil {
		return code.Change{}, err
	}
	from, err := p.landedSoFar(now)
	return code.Change{From: from, To: now}, err
}

// landedSoFar is the tree that the working tree is compared with. That is the one that last landed, unless the
// working tree has lost all of it again, as after a stash or a switch of branch: half an intent is of no use.
func (p *plan) landedSoFar(now code.Tree) (code.Tree, error) {
	from := p.trees.Checkout
	for _, landing := range slices.Backward(p.Visit.Landings) {
		if !p.repo.Recover(landing.From) || !p.repo.Recover(landing.To) {
			break
		}
		if absent, err := p.repo.Lacks(now, landing); err != nil || !absent {
			return from, err
		}
		earlier, conflicts, err := p.repo.Merge(landing.To, from, landing.From)
		if err != nil || len(conflicts) > 0 {
			return from, err
		}
		from = earlier
	}
	return from, nil
}
