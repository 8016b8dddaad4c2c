package ship

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Committed is what [Commit] has done.
type Committed struct {
	// Branch is empty for a detached HEAD.
	Branch string
	// Lines name the new commits, the oldest first.
	Lines []string
}

func (c Committed) String() string {
	where := cmp.Or(c.Branch, "HEAD")
	if len(c.Lines) == 0 {
		return where + " has all of the approved code already."
	}
	return "Made " + text.Count(len(c.Lines), "commit") + " on " + where + ":\n" + text.Indent(strings.Join(c.Lines, "\n"), "  ")
}

// Commit makes the commits that shipping would, in this clone alone. They go on the checked-out branch if the code has
// landed in the working tree and no branch is named, and otherwise on a branch of their own.
func Commit(e *engine.Engine, settings configs.Settings, order Order) (done Committed, err error) {
	repo, err := source.Open(e.Project)
	if err != nil {
		return done, err
	}
	defer repo.Close()
	err = locked(e, func(o engine.Outbound) (err error) {
		l := local{repo: repo, engine: e, Outbound: o}
		if err := l.choose(cmp.Or(order.Branch, settings.Branch)); err != nil {
			return err
		}
		done.Branch = l.branch
		done.Lines, err = l.commit(builderOf(repo, settings, e, o, order.WithMine))
		return err
	})
	return done, err
}

type local struct {
	engine.Outbound
	repo   *source.Repo
	engine *engine.Engine
	// branch is to move on from parent.
	branch, parent string
	checkedOut     bool
}

func (l *local) choose(template string) (err error) {
	switch {
	case l.Pushed.Head != "":
		return refusal.New("the commits of %s are on the branch %s of its pull request; `conductor ship` adds any new ones", l.engine.ID(), l.Pushed.Branch)
	case len(shipping.Batches(l.Visits, nil, l.Request)) == 0:
		return refusal.New("%s has no approved code; `conductor status` says what it waits for", l.engine.ID())
	}
	current, landed := l.repo.CurrentBranch(), l.Approved.Empty()
	if l.branch = current; template != "" || !landed {
		if l.branch, err = l.Naming.Branch(template); err != nil {
			return refusal.Misuse("%w", err)
		}
	}
	if l.checkedOut = l.branch == current; l.checkedOut {
		l.parent = l.repo.Resolve("HEAD")
	} else {
		l.parent = cmp.Or(l.repo.Resolve(heads+l.branch), l.repo.Resolve(l.Begun), l.repo.Resolve("HEAD"))
	}
	switch {
	case l.checkedOut && l.repo.MidOperation():
		return refusal.New("git has a merge or a rebase under way; finish or abort that, then `conductor commit`")
	case l.checkedOut && !landed, !l.checkedOut && l.repo.CheckedOut(heads+l.branch):
		return refusal.New("the branch %s is checked out in a working tree that lacks this code; switch that to another, or name one with --branch", l.branch)
	}
	return nil
}

func (l *local) commit(b builder) (lines []string, err error) {
	var holds map[string]int
	for _, earlier := range l.Local {
		if l.parent != "" && l.repo.Descends(l.parent, earlier.Head) {
			holds = earlier.Holds
		}
	}
	planned, err := b.plan(l.parent, holds, shipping.Batches(l.Visits, holds, l.Request))
	if isConflict(err) {
		return nil, refusal.New("%w, which are not committed; commit those first, or include them with `conductor commit --with-mine`", err)
	}
	if err != nil || len(planned.drafts) == 0 {
		return nil, err
	}
	made, err := b.sign(planned, l.branch)
	if err != nil {
		return nil, err
	}
	// The record comes first. It counts only once a branch has the commits.
	noted := writes.Log(audit.NewShipped(l.engine.Name, cmp.Or(l.branch, "HEAD"), made.Head, "Committed in this clone"))
	if !l.checkedOut {
		noted.Refs = []writes.Ref{{Name: heads + l.branch, Commit: made.Head}}
	}
	err = l.engine.NoteShipping(func(n *pull.Shipping) { n.Local = append(n.Local, made) }, noted)
	if err == nil && l.checkedOut {
		err = l.repo.AdvanceHead(l.parent, made.Head)
	}
	return l.repo.Subjects(l.parent, made.Head), err
}
