package ship

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/shipping"
)

func (b builder) draftOn(tree code.Tree, batch shipping.Batch) ([]draft, error) {
	// Once the lead has merged the person's edits, those stand right beside the work, and the pieces count only in their order.
	if batch.Visit.MergedPersonsEdits() {
		b.closely = !b.withMine
		return b.apply(tree, batch.InOrder)
	}
	drafts, err := b.apply(tree, batch.ByUnit)
	if isConflict(err) {
		return b.apply(tree, batch.InOrder)
	}
	return drafts, err
}

// apply holds the fifth law. Of a piece that has taken in the person's working tree it applies only what the gate showed,
// in place of the pieces that this supersedes. Those still get commits of their own, as far as they apply.
func (b builder) apply(tree code.Tree, commits []shipping.Commit) (drafts []draft, err error) {
	settled := tree // It has all pieces so far but the superseded.
	touched := fileHistories{}
	for _, c := range commits {
		before := tree
		for _, piece := range c.Pieces {
			from, change := tree, piece.Change
			if piece.Checkout != "" && b.repo.Recover(piece.Checkout) {
				from = settled
				change.From = piece.Checkout
			} else if piece.Checkout != "" && !b.withMine {
				return nil, refusal.New("the lead has merged your edits into this work, and this clone can no longer tell them from it; include them with %s", b.includeMine)
			}
			applied, err := b.applyChange(from, change)
			if err == nil && !b.withMine {
				applied, err = touched.withoutPersonsLines(b, from, applied, change)
			}
			switch {
			case piece.Superseded && isConflict(err):
			case err != nil:
				return nil, err
			case piece.Superseded:
				tree = applied
			default:
				tree = applied
				settled = applied
			}
		}
		if tree != before {
			drafts = append(drafts, draft{message: c.Message, source: tree})
		}
	}
	return drafts, nil
}

func (b builder) applyChange(tree code.Tree, change code.Change) (code.Tree, error) {
	if !b.repo.Recover(change.From) || !b.repo.Recover(change.To) || !b.repo.Recover(b.approved) {
		return "", refusal.New("this clone lacks the approved code; ship from the clone that made it, or push the branches aidlc/* there and fetch them here")
	}
	merge := b.repo.Merge
	if b.closely {
		merge = b.repo.MergeClosely
	}
	merged, conflicts, err := merge(change.From, tree, change.To)
	if err != nil {
		return "", err
	}
	if b.withMine {
		return b.repo.WithFilesOf(merged, change.To, conflicts)
	}
	return b.withoutSettled(merged, tree, conflicts)
}

// withoutSettled passes over conflicts in files that a tree already has as they were last approved, as after a commit by hand.
func (b builder) withoutSettled(merged, tree code.Tree, conflicts []string) (code.Tree, error) {
	if len(conflicts) == 0 {
		return merged, nil
	}
	differing, err := b.repo.ChangedPaths(code.Change{From: tree, To: b.approved})
	open := slices.DeleteFunc(slices.Clone(conflicts), func(file string) bool { return !slices.Contains(differing, file) && b.repo.Has(tree, file) })
	if err != nil || len(open) > 0 {
		return "", cmp.Or[error](err, &conflictError{open})
	}
	return b.repo.WithFilesOf(merged, tree, conflicts)
}
