package codeline

import (
	"errors"
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// hasCode reports whether a decision at the gate can concern git at all.
func (l IntentRepo) hasCode() bool { return l.Visit.MayChange || !l.Visit.Landing().Empty() }

// Landing is how approved code reaches the working tree.
type Landing struct {
	Writes writes.List
	// StaysOn is the intent's branch, if the code is to stay there. Otherwise the ref KeptAs holds the working tree as it was.
	StaysOn, KeptAs string
	// StaysIn names the repositories whose branch has the code, if the intent has several.
	StaysIn []string
}

// Land plans the landing of what the open gate shows, and of nothing else.
func (l IntentRepo) Land() (Landing, error) {
	switch {
	case l.Visit.Landing().Empty():
		return Landing{}, nil
	case l.BranchOnly:
		return l.stayOnBranch()
	}
	p, err := l.newPlan()
	if err != nil {
		return Landing{}, err
	}
	byPerson, err := p.personsChange()
	if err != nil {
		return Landing{}, err
	}
	planned, err := p.repo.PlanLanding(code.Change{From: byPerson.From, To: p.trees.Tip})
	if _, conflict := errors.AsType[*source.ConflictError](err); conflict {
		err = p.refuseConflict(err, byPerson)
	}
	if err != nil || planned.Empty() {
		return Landing{}, refusePartial(err)
	}
	if err := p.land(planned); err != nil {
		return Landing{}, err
	}
	keptAs, err := p.keepWorkingTree(planned.From)
	return Landing{Writes: p.writes, KeptAs: keptAs}, err
}

// refuseConflict adds the next step to a landing's conflict. It offers a merge only where a revision would be given the person's side.
func (p *plan) refuseConflict(conflict error, byPerson code.Change) error {
	if _, files, err := p.repo.Merge(byPerson.From, p.trees.Tip, byPerson.To); err == nil && len(files) == 0 {
		return refusal.New("%w; git does not look at your version, so no lead can merge it. Move it aside, or have git see it, and approve again; "+
			"or say with %s that the work must leave it alone", conflict, next.Reject)
	}
	return refusal.New("%w; undo or move your change and approve again, or let the lead merge the two with %s", conflict, next.Reject.With(`"merge my edits"`))
}

func (l IntentRepo) stayOnBranch() (Landing, error) {
	stays, change := Landing{StaysOn: l.branches().Intent()}, l.Visit.Landing()
	if !l.HasMembers {
		return stays, nil
	}
	p, err := l.newPlan(change.From, change.To)
	if err != nil {
		return Landing{}, err
	}
	folders, err := p.repo.Changed(change)
	stays.StaysIn = code.RepositoryNames(folders)
	return stays, err
}

func (p *plan) land(planned code.Change) (err error) {
	p.writes.Landing = planned
	p.writes.LandsIn, err = p.repo.Changed(planned)
	return err
}

// refusePartial names the way on from a landing that could not be whole.
func refusePartial(err error) error {
	if errors.Is(err, source.ErrLeftOut) {
		return refusal.New("%w; bring them in with `git sparse-checkout add`, and try again", err)
	}
	if errors.Is(err, source.ErrUnwritable) {
		return refusal.New("%w, so nothing has changed; make it yours, as with `sudo chown -R \"$USER\"`, and try again", err)
	}
	return err
}

// Revise hands the person's newer working tree to a revision, if the code could not land on it as it is.
func (l IntentRepo) Revise(revised history.Revised) (history.Revised, writes.List, error) {
	if !l.hasCode() {
		return revised, writes.List{}, nil
	}
	p, err := l.newPlan()
	if err != nil {
		return revised, writes.List{}, err
	}
	if _, err := p.mergeBranchCommits(false); err != nil {
		return revised, writes.List{}, err
	}
	if !p.trees.Landing().Empty() && !l.BranchOnly && revised.Attempt == 0 {
		revised, err = p.withConflicts(revised)
	}
	return revised, p.writes, err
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
		revised.Checkout = byPerson.To
		revised.Merged = merged
		revised.Conflicts = history.Conflicts{Marked: marked, Unmarked: unmarked}
	}
	return revised, err
}

// personsChange leads from the tree that a landing starts from to the working tree as it is now.
func (p *plan) personsChange() (code.Change, error) {
	if err := p.need(p.trees.Checkout, p.trees.Tip); err != nil {
		return code.Change{}, err
	}
	// A file of this work that an ignore rule has come to match is still part of it.
	changed, err := p.repo.ChangedPaths(p.trees.Landing())
	if err != nil {
		return code.Change{}, err
	}
	now, err := p.repo.SnapshotWith(slices.DeleteFunc(changed, func(file string) bool { return !p.repo.Has(p.trees.Checkout, file) }))
	if err != nil {
		return code.Change{}, err
	}
	from, err := p.landedSoFar(now)
	return code.Change{From: from, To: now}, err
}

// landedSoFar is the tree that the working tree is compared with. That is the one that last landed, unless the
// working tree has lost all of it again, as after a stash or a switch of branch: half an intent is of no use.
func (p *plan) landedSoFar(now code.Tree) (from code.Tree, err error) {
	from = p.trees.Checkout
	for _, landing := range slices.Backward(p.Visit.Landings) {
		if from, err = p.alsoWithout(from, now, landing); err != nil {
			return "", err
		}
	}
	// A landing that was lost may be back, as when the stash was popped.
	for _, landing := range p.Visit.Landings {
		if from, err = p.alsoWithout(from, now, landing.Reversed()); err != nil {
			return "", err
		}
	}
	return from, nil
}

// alsoWithout takes a change out of a tree, in each repository in which another tree has nothing of it.
func (p *plan) alsoWithout(tree, other code.Tree, change code.Change) (code.Tree, error) {
	if tree == other || !p.repo.Recover(change.From) || !p.repo.Recover(change.To) {
		return tree, nil
	}
	absent, err := p.repo.MissingParts(other, change)
	for _, part := range absent {
		without, conflicts, err := p.repo.Merge(part.To, tree, part.From)
		if err != nil {
			return "", err
		}
		if len(conflicts) == 0 {
			tree = without
		}
	}
	return tree, err
}

// NoteLostLandings fixes, for a gate that is about to open, which earlier landings it shows and lands again.
func (l IntentRepo) NoteLostLandings() (writes.List, error) {
	if len(l.Visit.Landings) == 0 || l.BranchOnly {
		return writes.List{}, nil
	}
	p, err := l.newPlan()
	if err != nil {
		return writes.List{}, err
	}
	byPerson, err := p.personsChange()
	if err == nil && byPerson.From != p.trees.Checkout {
		p.noteMergedIn("", "What the working tree holds of earlier landings", history.MergedIn{Trees: history.Trees{Checkout: byPerson.From}})
	}
	return p.writes, err
}
