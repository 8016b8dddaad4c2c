package ship

import (
	"cmp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// Commit makes the commits that shipping would, in this clone alone, and says what they are. They go on the checked-out
// branch if the code has landed in the working tree and no branch is named, and otherwise on a branch of their own.
func Commit(e *engine.Engine, order Request, say func(string)) error {
	return withPush(e, say, func(c *multiRepoPush) error {
		if err := c.checkApproved(); err != nil {
			return err
		}
		if err := e.Recover(); err != nil { // A landing may have been cut short.
			return err
		}
		locals, err := c.chooseBranches(cmp.Or(order.Branch, e.Settings().Branch))
		if err != nil {
			return err
		}
		for _, l := range locals {
			l.withMine = order.WithMine
			if err := l.commit(); err != nil {
				return l.wrapError(err)
			}
		}
		return nil
	})
}

// chooseBranches passes over the repositories that have a pull request, unless all do.
func (c *multiRepoPush) chooseBranches(template string) (locals []*localCommit, err error) {
	anyLocal := slices.ContainsFunc(c.repos, func(s *repoPush) bool { return s.Pushed.Head == "" })
	for _, s := range c.repos {
		if s.Pushed.Head != "" && anyLocal {
			continue
		}
		l := &localCommit{repoPush: s}
		if err := l.choose(template); err != nil {
			return nil, s.wrapError(err)
		}
		locals = append(locals, l)
	}
	return locals, nil
}

// A localCommit is a [repoPush] whose commits stay in this clone.
type localCommit struct {
	*repoPush
	// The repository's branch is to move on from parent.
	parent     string
	checkedOut bool
}

func (l *localCommit) choose(template string) (err error) {
	c := l.whole
	if l.Pushed.Head != "" {
		return refusal.New("the commits of %s are on the branch %s of its pull request; %s adds any new ones", c.engine.ID(), l.Pushed.Branch, next.Ship)
	}
	current, landed := l.repo.CurrentBranch(), c.Approved.Empty()
	l.branch = current
	if template != "" || !landed {
		if l.branch, err = c.Naming.Branch(template); err != nil {
			return refusal.Misuse("%w", err)
		}
	}
	l.checkedOut = l.branch == current
	if l.checkedOut {
		l.parent = l.repo.Resolve("HEAD")
	} else {
		l.parent = cmp.Or(l.repo.Resolve(heads+l.branch), l.repo.Resolve(l.begun), l.repo.Resolve("HEAD"))
	}
	switch {
	case l.checkedOut && l.repo.MidOperation():
		return refusal.New("git has a merge or a rebase under way; finish or abort that, then %s", next.Commit)
	case l.checkedOut && !landed, !l.checkedOut && l.repo.CheckedOut(heads+l.branch):
		return refusal.New("the branch %s is checked out in a working tree that lacks this code; switch that to another, or name one with %s",
			l.branch, next.CommitToBranch)
	}
	return nil
}

func (l *localCommit) commit() error {
	var before pull.Commits
	for _, earlier := range l.Local {
		if l.parent != "" && l.repo.IsDescendant(l.parent, earlier.Head) {
			before = earlier
		}
	}
	b, where := l.builder(), cmp.Or(l.branch, "HEAD")
	b.includeMine = next.CommitWithMine
	for path, submodule := range l.submodules {
		if n := len(submodule.Local); n > 0 && submodule.Pushed.Head == "" {
			b.points[path] = submodule.Local[n-1].Head
		}
	}
	planned, err := b.plan(l.parent, before, shipping.Batches(l.visits, before.Holds, l.whole.Request))
	switch {
	case isConflict(err):
		return refusal.New("%w, which are not committed; commit those first, or include them with %s", err, next.CommitWithMine)
	case err != nil:
		return err
	case len(planned.drafts) == 0:
		l.prefixedPrinter()(where + " has all of the approved code already.")
		return nil
	}
	made, err := b.sign(planned, l.branch)
	if err != nil {
		return err
	}
	// The record comes first. It counts only once a branch has the commits.
	if err := l.recordChange(l.entry(where, made.Head, "Committed in this clone"), func(n *pull.Progress) { n.Local = append(n.Local, made) }); err != nil {
		return err
	}
	if err := l.moveBranch(made.Head); err != nil {
		return err
	}
	lines := l.repo.Subjects(l.parent, made.Head)
	l.prefixedPrinter()("Made " + text.Count(len(lines), "commit") + " on " + where + ":\n" + text.Indent(strings.Join(lines, "\n"), "  "))
	return nil
}

func (l *localCommit) moveBranch(to string) error {
	if l.checkedOut {
		return l.repo.AdvanceHead(l.parent, to)
	}
	return l.repo.SetRefs(map[string]string{heads + l.branch: to})
}
