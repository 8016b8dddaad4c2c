package codeline

import (
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// KeepStarts records the commits that the work builds on from here on. A ref keeps that of the project's own repository, which no
// branch of this clone may have.
func (l IntentRepo) KeepStarts(stage, base string, starts map[string]string) writes.List {
	kept := writes.Log(audit.NewStartsChosen(stage, "Build on "+base+" as the forge has it", starts))
	kept.Refs = []writes.Ref{{Name: l.ownRef("base"), Commit: starts[""]}}
	return kept
}

// CatchUp puts the work at a gate on the commits that the workspace now starts from. If they conflict, the tip takes their side
// of those files, and with forLead a lead gets both sides.
func (l IntentRepo) CatchUp(base string, forLead bool) (writes.List, error) {
	p, err := l.newPlan(l.Visit.Checkout, l.Visit.Approved, l.Visit.Tip)
	if err != nil {
		return writes.List{}, err
	}
	caught := &history.CaughtUp{Base: base}
	if caught.Checkout, err = p.repo.StartingSource(); err != nil {
		return writes.List{}, err
	}
	if caught.Approved, _, _, err = p.onNewerBase(p.trees.Approved, caught.Checkout); err != nil {
		return writes.List{}, err
	}
	tip, conflicted, conflicts, err := p.onNewerBase(p.trees.Tip, caught.Checkout)
	if err != nil {
		return writes.List{}, err
	}
	caught.Tip = tip
	files := slices.Concat(conflicts.Marked, conflicts.Unmarked)
	keeper := l.Visit.Keeper(files)
	if keeper == nil || len(files) > 0 && !l.Visit.MayChange {
		return writes.List{}, refusal.New("%s has moved on, and no lead of this stage may merge that in; after your approval, %s has that done", base, next.Sync)
	}
	if len(files) > 0 && forLead {
		caught.Conflicted = conflicted
		caught.Conflicts = conflicts
		if caught.Own, err = p.ownPart(keeper, tip, files); err != nil {
			return writes.List{}, err
		}
	}
	entry := audit.NewMergedIn(p.boltName(keeper.Name), "The new commits of "+base, caught.Conflicted != "")
	p.writes.Note(l.Visit.Stage, entry, history.Fact{Unit: keeper.Name, CaughtUp: caught})
	err = p.commitWithCheckout(tip)
	return p.writes, err
}

// onNewerBase merges the base's change into a tree. merged has the base's side of each file in conflict, and conflicted has both.
func (p *plan) onNewerBase(tree, newer code.Tree) (merged, conflicted code.Tree, c history.Conflicts, err error) {
	if conflicted, c.Marked, c.Unmarked, err = p.repo.Reconcile(p.trees.Checkout, tree, newer); err == nil {
		merged, err = p.repo.WithFilesOf(conflicted, newer, slices.Concat(c.Marked, c.Unmarked))
	}
	return merged, conflicted, c, err
}

// ownPart returns what a tip has of a track's work, given the files of which it has none.
func (p *plan) ownPart(t *history.Track, tip code.Tree, untouched []string) (own code.Change, err error) {
	own.To = tip
	if own.From, err = p.repo.Without(tip, t.Merged); err == nil {
		own.From, err = p.repo.WithFilesOf(own.From, tip, untouched)
	}
	return own, err
}

// Size measures the code that a gate shows.
func (l IntentRepo) Size() (code.Size, error) {
	if !l.Visit.MayChange || l.Visit.Landing().Empty() || l.Visit.Entered.Round != nil {
		return code.Size{}, nil
	}
	p, err := l.newPlan(l.Visit.Checkout, l.Visit.Tip)
	if err != nil {
		return code.Size{}, err
	}
	return p.repo.Size(l.Visit.Landing())
}
