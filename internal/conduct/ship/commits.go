package ship

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// A builder makes the person's commits out of approved work. It moves no ref.
type builder struct {
	repo *source.Repo
	// approved is the code as it was last approved.
	approved code.Tree
	// record is the folder that goes with the last commit, or is empty.
	record string
	// withMine takes a file that does not apply as it was approved, with the person's own changes in it.
	withMine bool
}

func builderOf(repo *source.Repo, settings configs.Settings, e *engine.Engine, o engine.Outbound, withMine bool) builder {
	b := builder{repo: repo, approved: o.Approved.To, withMine: withMine}
	if settings.CommitRecord {
		b.record = e.Dir()
	}
	return b
}

// A conflictError names the files in which approved work does not apply.
type conflictError struct{ files []string }

func (e *conflictError) Error() string {
	return "the approved work builds on changes of yours to " + text.List(e.files)
}

func isConflict(err error) bool { return errors.As(err, new(*conflictError)) }

// A draft is a commit that is not signed yet, so that a way that fails asks for no passphrase.
type draft struct {
	message string
	source  code.Tree
	// joins is a second parent, and surround the repository with that merged.
	joins, surround string
}

// build adds batches to some commits, whose head may be empty.
func (b builder) build(made pull.Commits, batches []shipping.Batch) (_ pull.Commits, err error) {
	holds := map[string]int{}
	maps.Copy(holds, made.Holds)
	head, drafts := made.Head, []draft{}
	for _, batch := range b.withoutLost(batches) {
		if round := batch.Visit.Entered.Round; round != nil {
			head, drafts = round.Onto, nil // That has all the work before it.
		}
		more, err := b.draft(head, drafts, batch)
		if err != nil {
			return made, err
		}
		drafts, holds[batch.Visit.Key()] = append(drafts, more...), batch.Visit.PiecesApproved
	}
	head, err = b.sign(head, drafts)
	return pull.Commits{Head: head, Holds: holds}, err
}

// draft returns a batch's commits, which follow a head and the drafts on it.
func (b builder) draft(head string, before []draft, batch shipping.Batch) ([]draft, error) {
	if round := batch.Visit.Entered.Round; round != nil && round.Joins != "" {
		return b.draftWithMerge(round, batch)
	}
	if len(before) > 0 {
		return b.draftOn(before[len(before)-1].source, batch)
	}
	tree, err := b.sourceOf(head)
	if err != nil {
		return nil, err
	}
	return b.draftOn(tree, batch)
}

func (b builder) sourceOf(commit string) (code.Tree, error) {
	if commit == "" {
		return b.repo.Edit("", nil)
	}
	return b.repo.SourceOf(commit)
}

// draftWithMerge puts the lead's resolution into the merge commit, so that no commit holds conflict markers.
func (b builder) draftWithMerge(round *history.Round, batch shipping.Batch) ([]draft, error) {
	join, err := b.repo.Join(round.Onto, round.Joins)
	if err != nil {
		return nil, err
	}
	own, err := b.draftOn(join.Source, batch)
	if err != nil {
		return nil, err
	}
	merge := draft{message: "Merge branch '" + round.Joined + "'", source: join.Source, joins: round.Joins, surround: join.Surround}
	if len(own) == 0 {
		return []draft{merge}, nil
	}
	conflicts := slices.Concat(join.Marked, join.Unmarked)
	if merge.source, err = b.repo.WithFilesOf(join.Source, own[len(own)-1].source, conflicts); err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		own = own[len(own)-1:] // Earlier ones would take the resolution back.
	}
	return slices.CompactFunc(append([]draft{merge}, own...), func(a, b draft) bool { return a.source == b.source }), nil
}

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

// withoutLost empties the batches whose stage was done anew without them, as after a stash and a jump back.
func (b builder) withoutLost(batches []shipping.Batch) []shipping.Batch {
	for i, batch := range batches {
		replaces := func(later shipping.Batch) bool {
			v := later.Visit
			return v.Stage == batch.Visit.Stage && v.Entered.How == history.Fresh && b.lacksAll(v.StartingTrees.Approved, batch.Visit.Pieces)
		}
		if slices.ContainsFunc(batches[i+1:], replaces) {
			batches[i].ByUnit, batches[i].InOrder = nil, nil
		}
	}
	return batches
}

func (b builder) lacksAll(tree code.Tree, pieces []history.Piece) bool {
	return !slices.ContainsFunc(pieces, func(piece history.Piece) bool {
		lacks, err := b.repo.Lacks(tree, piece.Change)
		return err != nil || !lacks
	})
}

func (b builder) sign(head string, drafts []draft) (string, error) {
	for i, d := range drafts {
		whole, err := b.repo.Whole(cmp.Or(d.surround, head), d.source)
		if err == nil && b.record != "" && i == len(drafts)-1 {
			whole, err = b.repo.WithFolder(whole, b.record)
		}
		if err != nil {
			return "", err
		}
		if head, err = b.repo.CommitAsPerson(whole, d.message, head, d.joins); err != nil {
			return "", err
		}
	}
	return head, nil
}
