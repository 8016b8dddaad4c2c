package workspace

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
)

// Commit is [source.Repo.Commit] in each repository, and returns the commit of the project's own. The message must end in a trailer.
func (w *Workspace) Commit(tree code.Tree, message string, at time.Time, parent string) (string, error) {
	return w.commit(tree, message, at, parent, false)
}

// CommitWithHead is Commit for a tree that holds all changes of each repository's HEAD.
func (w *Workspace) CommitWithHead(tree code.Tree, message string, at time.Time, parent string) (string, error) {
	return w.commit(tree, message, at, parent, true)
}

func (w *Workspace) commit(tree code.Tree, message string, at time.Time, parent string, withHead bool) (string, error) {
	commitPart := func(part source.Member, message, parent string) (string, error) {
		own, err := w.PartOf(tree, part)
		if err != nil {
			return "", err
		}
		if withHead {
			return part.CommitWithHead(own, message, at, parent)
		}
		return part.Commit(own, message, at, parent)
	}
	before, after := w.pinsOf(parent), pins{}
	for _, m := range w.Members() {
		pin := before[m.Path]
		pin.Commit = m.Resolve(pin.Commit)
		if withHead || pin.Commit == "" {
			pin.Base = m.Resolve(m.Start())
		}
		var err error
		if w.Has(tree, m.Path) || pin.Commit != "" {
			if pin.Commit, err = commitPart(m, message, pin.Commit); err != nil {
				return "", WrapError(m, err)
			}
		}
		after[m.Path] = pin
	}
	commit, err := commitPart(w.parts[0], w.withPins(message, after), parent)
	if err != nil || maps.Equal(w.pinsIn(commit), after) {
		return commit, err
	}
	return w.Annotate(commit, w.withPins(message, after), at) // Only members have changed.
}

// SourceOf returns the tree that a commit of an intent's branch stands for.
func (w *Workspace) SourceOf(commit string) (code.Tree, error) {
	return w.sourceOf(commit, w.pinsOf(commit))
}

func (w *Workspace) sourceOf(commit string, all pins) (code.Tree, error) {
	return w.Assemble(func(part source.Member) (code.Tree, error) {
		own := all[part.Path].Commit
		if part.Path == "" {
			own = commit
		} else if own == "" {
			return part.Edit("", nil)
		}
		return part.SourceOf(own)
	})
}

// Recover reports whether the workspace has a tree, after putting it together from fetched commits if another clone made it.
func (w *Workspace) Recover(tree code.Tree) bool {
	return w.Rebuild(tree, func(commit string) (code.Tree, error) { return w.sourceOf(commit, w.pinsIn(commit)) })
}

// Require refuses to go on if this clone cannot recover a tree that the record of the intent with these branches names.
func (w *Workspace) Require(branches code.Branches, trees ...code.Tree) error {
	for _, tree := range trees {
		if !w.Recover(tree) {
			return refusal.New("this clone lacks code that the record names; push the branches %s and aidlc-bolt/* "+
				"of each repository from the clone that made it and fetch them here or, if `git gc --prune=now` has taken it, "+
				"do the stage again with %s", branches.Intent(), next.Jump)
		}
	}
	return nil
}

// WithMembersCommits returns head, or a commit after it that pins what a person has committed on the branch in any member.
func (w *Workspace) WithMembersCommits(head, branch, message string, at time.Time) string {
	if head == "" {
		return ""
	}
	all, moved := w.pinsOf(head), false
	for _, m := range w.Members() {
		pin := all[m.Path]
		if own := m.Branch(branch); own != "" && !m.IsDescendant(cmp.Or(pin.Commit, m.Start()), own) {
			all[m.Path] = Pin{Commit: own, Base: pin.Base}
			moved = true
		}
	}
	if !moved {
		return head
	}
	commit, _ := w.Annotate(head, w.withPins(message, all), at) // If objects cannot be written, the commit that follows says so.
	return cmp.Or(commit, head)
}

// PersonsWork returns the change of each member in which a unit's branch ends in a person's commits that head, the intent's, lacks.
func (w *Workspace) PersonsWork(branch, head string) map[string]code.Change {
	changes := map[string]code.Change{}
	for _, m := range w.Members() {
		last := m.Resolve("refs/heads/" + branch)
		if last == "" || m.ByConductor(last) {
			continue
		}
		start := m.MergeBase(last, cmp.Or(w.PinOf(head, m.Path).Commit, m.Start()))
		if saved := m.LastByConductor(last); saved != "" && !m.IsDescendant(start, saved) {
			start = saved
		}
		from, errFrom := m.SourceOf(start)
		to, errTo := m.SourceOf(last)
		if start != last && errFrom == nil && errTo == nil {
			changes[m.Path] = code.Change{From: from, To: to}
		}
	}
	return changes
}

// MergeInMembers merges a change of its own into some members' parts of a tree.
func (w *Workspace) MergeInMembers(tree code.Tree, changes map[string]code.Change) (_ code.Tree, conflicts []string, err error) {
	tree, err = w.Assemble(func(part source.Member) (code.Tree, error) {
		own, err := w.PartOf(tree, part)
		change, changed := changes[part.Path]
		if err != nil || !changed {
			return own, err
		}
		merged, files, err := part.Merge(change.From, own, change.To)
		conflicts = append(conflicts, FromProject(part, files)...)
		return merged, err
	})
	return tree, conflicts, err
}

// MemberHasLeft reports whether any member's HEAD lacks the commits that a commit of the intent's branch builds on.
func (w *Workspace) MemberHasLeft(commit string) bool {
	all := w.pinsOf(commit)
	return slices.ContainsFunc(w.Members(), func(m source.Member) bool {
		base := m.Resolve(all[m.Path].Base)
		return base != "" && !m.IsDescendant(m.Start(), base)
	})
}
