package ship

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// start is the commit of the forge's base that the repository's work builds on, or "" if that builds on the working tree.
func (s *repoPush) start() string { return s.whole.Starts[s.repo.Path] }

// isExact reports whether the branch is to hold the approved code and nothing else. That is so of work from the forge's base, until it
// has had an approved push or commits of others.
func (s *repoPush) isExact() bool {
	isOwn := (s.Shown != nil || s.Pushed.Head == "") && s.there == s.Pushed.Head
	return s.start() != "" && isOwn && s.repo.IsDescendant(s.tips.Branch(s.Base), s.start())
}

// planExactly makes a commit for each piece as far as that applies, and has the last one hold the approved code as it is.
// A branch that lacks the work's base has that merged first.
func (s *repoPush) planExactly() (unsignedChain, error) {
	b, parent := s.builder(), cmp.Or(s.there, s.start())
	if s.there == "" {
		if onTip, err := s.planOn(s.tips.Branch(s.Base)); err == nil && len(onTip.drafts) == 0 {
			return unsignedChain{}, nil
		}
	}
	merged := unsignedChain{parent: parent, head: parent}
	if !s.repo.IsDescendant(parent, s.start()) {
		join, err := s.repo.Join(parent, s.start())
		if err != nil {
			return merged, err
		}
		merge := draft{message: "Merge branch '" + s.Base + "'", joins: s.start(), surround: join.Surround}
		if merge.source, err = s.repo.WithFilesOf(join.Source, b.approved, slices.Concat(join.Marked, join.Unmarked)); err != nil {
			return merged, err
		}
		if err := b.extend(&merged, merge); err != nil {
			return merged, err
		}
	}
	own, err := b.planLeniently(merged.head, s.Pushed, s.unpushedBatches())
	if err != nil {
		return own, err
	}
	before, err := s.repo.SourceOf(parent)
	exact := unsignedChain{parent: parent, head: parent, holds: own.holds}
	return exact, cmp.Or(err, b.extend(&exact, endingIn(b.approved, before, append(merged.drafts, own.drafts...))...))
}

// planLeniently is plan that takes a file as a piece has left it, if the piece does not apply.
func (b builder) planLeniently(parent string, before pull.Commits, batches []shipping.Batch) (unsignedChain, error) {
	c, err := b.plan(parent, before, batches)
	if !isConflict(err) {
		return c, err
	}
	b.withMine = true
	for i := range batches {
		batches[i].ByUnit = batches[i].InOrder
	}
	return b.plan(parent, before, batches)
}

// endingIn returns some drafts, which follow the source before, with the last one changed to some source. Any that then change nothing go.
func endingIn(source, before code.Tree, drafts []draft) (kept []draft) {
	if len(drafts) == 0 {
		drafts = []draft{{message: "Take back what was not approved"}}
	}
	drafts[len(drafts)-1].source = source
	for _, d := range drafts {
		if d.source != before || d.surround != "" {
			kept = append(kept, d)
		}
		before = d.source
	}
	return kept
}
