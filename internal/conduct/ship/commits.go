package ship

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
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
	// includeMine is the step by which a person asks for that.
	includeMine next.Step
	// closely lets the work apply to lines that stand right beside changes of the person's.
	closely bool
	// signsOff ends each message with the person's sign-off.
	signsOff bool
	// points has the new commits of submodules, by their paths.
	points map[string]string
}

// A conflictError names the files in which approved work does not apply.
type conflictError struct{ files []string }

func (e *conflictError) Error() string {
	return "the approved work builds on changes of yours to " + text.List(e.files)
}

func isConflict(err error) bool { return errors.As(err, new(*conflictError)) }

// An unsignedChain is a row of commits that are not signed yet, so that an attempt that fails asks for no passphrase.
type unsignedChain struct {
	// parent, which may be empty, comes before the drafts. head is a sketch of the last of them, or else the parent.
	parent, head string
	drafts       []draft
	holds        map[string]int
	// check is how the check has ended on head, if it had to run there.
	check pull.Outcome
}

type draft struct {
	message string
	source  code.Tree
	// joins is a second parent. surround is set if more than the source changes, and is the repository with that change.
	joins, surround string
}

// plan puts on a commit what the commits before have lacked: the submodules' new commits, and some batches.
func (b builder) plan(parent string, before pull.Commits, batches []shipping.Batch) (unsignedChain, error) {
	c := unsignedChain{parent: parent, head: parent, holds: map[string]int{}}
	maps.Copy(c.holds, before.Holds)
	if err := b.updateSubmodule(&c, before.Points); err != nil {
		return unsignedChain{}, err
	}
	for _, batch := range b.withoutReplaced(slices.Clone(batches)) {
		drafts, err := b.draft(c.head, batch)
		if err != nil {
			return unsignedChain{}, err
		}
		if err := b.extend(&c, drafts...); err != nil {
			return unsignedChain{}, err
		}
		c.holds[batch.Visit.Key()] = batch.Visit.PiecesApproved
	}
	return c, nil
}

func (b builder) extend(c *unsignedChain, drafts ...draft) error {
	for _, d := range drafts {
		whole, err := b.repo.WholeTree(cmp.Or(d.surround, c.head), d.source)
		if err != nil {
			return err
		}
		if c.head, err = b.repo.UnsignedCommit(whole, c.head, d.joins); err != nil {
			return err
		}
		c.drafts = append(c.drafts, d)
	}
	return nil
}

// updateSubmodule moves a submodule only once for each of its commits, since a person may have pointed it elsewhere afterwards.
func (b builder) updateSubmodule(c *unsignedChain, pointed map[string]string) error {
	for _, path := range slices.Sorted(maps.Keys(b.points)) {
		commit := b.points[path]
		if now := b.repo.SubmoduleCommit(c.head, path); now == "" || now == commit || pointed[path] == commit {
			continue
		}
		surround, err := b.repo.SetSubmodule(c.head, path, commit)
		if err != nil {
			return err
		}
		unchanged, err := b.repo.SourceOf(c.head)
		if err != nil {
			return err
		}
		if err := b.extend(c, draft{message: "Update the submodule " + path, source: unchanged, surround: string(surround)}); err != nil {
			return err
		}
	}
	return nil
}

func (b builder) draft(head string, batch shipping.Batch) ([]draft, error) {
	if batch.Joins != "" && !b.repo.IsDescendant(head, batch.Joins) {
		return b.draftWithMerge(head, batch)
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
func (b builder) draftWithMerge(head string, batch shipping.Batch) ([]draft, error) {
	round := batch.Visit.Entered.Round
	join, err := b.repo.Join(head, batch.Joins)
	if err != nil {
		return nil, err
	}
	conflicts, resolved := slices.Concat(join.Marked, join.Unmarked), slices.Concat(round.Marked, round.Unmarked)
	if unseen := slices.DeleteFunc(slices.Clone(conflicts), func(file string) bool { return slices.Contains(resolved, file) }); len(unseen) > 0 {
		return nil, &conflictError{unseen}
	}
	own, err := b.draftOn(join.Source, batch)
	if err != nil {
		return nil, err
	}
	merge := draft{message: "Merge branch '" + round.Joined + "'", source: join.Source, joins: batch.Joins, surround: join.Surround}
	if len(own) == 0 {
		return []draft{merge}, nil
	}
	if merge.source, err = b.repo.WithFilesOf(join.Source, own[len(own)-1].source, conflicts); err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		own = own[len(own)-1:] // Earlier ones would take the resolution back.
	}
	return slices.CompactFunc(append([]draft{merge}, own...), func(a, b draft) bool { return a.source == b.source }), nil
}

// withoutReplaced empties the batches for which a later one stands: a round that has replayed them, or the same stage
// done anew without them, as after a stash and a jump back.
func (b builder) withoutReplaced(batches []shipping.Batch) []shipping.Batch {
	for i, batch := range batches {
		replaces := func(later shipping.Batch) bool {
			v := later.Visit
			if v.Entered.Round != nil {
				return v.Entered.Round.Replays
			}
			return v.Stage == batch.Visit.Stage && v.Entered.How == history.Fresh && b.lacksAll(v.StartingTrees.Approved, batch.Visit.Pieces)
		}
		if slices.ContainsFunc(batches[i+1:], replaces) {
			batches[i] = shipping.Batch{Visit: batch.Visit}
		}
	}
	return batches
}

func (b builder) lacksAll(tree code.Tree, pieces []history.Piece) bool {
	return !slices.ContainsFunc(pieces, func(piece history.Piece) bool {
		lacks, err := code.Lacks(b.repo, tree, piece.Change)
		return err != nil || !lacks
	})
}

// sign makes the commits of a chain in the person's name.
func (b builder) sign(c unsignedChain, branch string) (pull.Commits, error) {
	made := pull.Commits{Branch: branch, Head: c.parent, Holds: c.holds, Points: b.points, Check: c.check}
	for i, d := range c.drafts {
		whole, err := b.repo.WholeTree(cmp.Or(d.surround, made.Head), d.source)
		if err == nil && b.record != "" && i == len(c.drafts)-1 {
			whole, err = b.repo.WithFolder(whole, b.record)
		}
		if err != nil {
			return made, err
		}
		if name, email := b.repo.Committer(); b.signsOff {
			d.message = shipping.SignedOff(d.message, name, email)
		}
		if made.Head, err = b.repo.CommitAsPerson(whole, d.message, made.Head, d.joins); err != nil {
			return made, err
		}
	}
	return made, nil
}
