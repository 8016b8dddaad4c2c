package ship

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
)

func (b builder) draftOn(tree code.Tree, batch shipping.Batch) ([]draft, error) {
	drafts, err := b.apply(tree, batch.ByUnit)
	if isConflict(err) {
		return b.apply(tree, batch.InOrder)
	}
	return drafts, err
}

func (b builder) apply(tree code.Tree, commits []shipping.Commit) (drafts []draft, err error) {
	for _, c := range commits {
		before := tree
		for _, piece := range c.Pieces {
			if tree, err = b.applyPiece(tree, piece); err != nil {
				return nil, err
			}
		}
		if tree != before {
			drafts = append(drafts, draft{message: c.Message, source: tree})
		}
	}
	return drafts, nil
}

func (b builder) applyPiece(tree code.Tree, piece history.Piece) (code.Tree, error) {
	if !b.repo.Recover(piece.From) || !b.repo.Recover(piece.To) || !b.repo.Recover(b.approved) {
		return "", refusal.New("this clone lacks the approved code; ship from the clone that made it, or push the branches aidlc/* there and fetch them here")
	}
	change, err := b.withoutPersonsFiles(piece)
	if err != nil {
		return "", err
	}
	merged, conflicts, err := b.repo.Merge(change.From, tree, change.To)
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

// withoutPersonsFiles leaves out of a piece the files that it has only taken over from the person's working tree.
func (b builder) withoutPersonsFiles(piece history.Piece) (code.Change, error) {
	if piece.Checkout == "" || !b.repo.Recover(piece.Checkout) {
		return piece.Change, nil
	}
	changed, err := b.repo.ChangedPaths(piece.Change)
	if err != nil {
		return code.Change{}, err
	}
	ofWork, err := b.repo.ChangedPaths(code.Change{From: piece.Checkout, To: piece.To})
	if err != nil {
		return code.Change{}, err
	}
	to, err := b.repo.WithFilesOf(piece.To, piece.From, slices.DeleteFunc(changed, func(file string) bool { return slices.Contains(ofWork, file) }))
	return code.Change{From: piece.From, To: to}, err
}
