package codeline

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/gitdb"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

const heads = "refs/heads/"

// head is where the intent's branch stands, in all repositories together.
func (p *plan) head() string {
	if moved := p.Moved[heads+p.branches().Intent()]; moved != "" {
		return moved
	}
	own := p.ownHead()
	return p.repo.WithMembersCommits(own, p.branches().Intent(), gitdb.WithTrailer("Follow the commits in other repositories", p.identity()), p.Now)
}

// ownHead is where it stands in the project's own. The record knows better if this clone's is behind, or gone.
// If another intent has taken the branch, this one goes on under a name of its own.
func (p *plan) ownHead() string {
	branch, recorded := p.branches().Intent(), p.Branch.Commit
	if !p.hasCommit(recorded) {
		recorded = ""
	}
	switch head := p.repo.Branch(branch); {
	case head == "" && p.Branch.Commit == "" && p.repo.MemberHas(branch):
		return p.useUniqueBranch()
	case head == recorded:
		return head
	case head == "", recorded != "" && p.repo.IsDescendant(recorded, head):
		return recorded
	case p.repo.HasOtherIntents(head, recorded, p.identity()):
		return p.useUniqueBranch()
	default:
		return head
	}
}

// useUniqueBranch moves the intent to a branch whose name no other intent has, and returns where that branch stands.
func (p *plan) useUniqueBranch() (head string) {
	p.Branch.Name = p.branches().Apart(text.Digest(p.identity())[:4]).Intent()
	return p.ownHead()
}

func (p *plan) hasCommit(commit string) bool { return commit != "" && p.repo.Resolve(commit) != "" }

// commit puts a tree on the intent's branch.
func (p *plan) commit(tree code.Tree, message string) error {
	commit, err := p.repo.Commit(tree, gitdb.WithTrailer(message, p.identity()), p.Now, p.head())
	if err != nil {
		return err
	}
	return p.moveIntent(history.Branch{Commit: commit, Base: p.Branch.Base})
}

// commitWithCheckout is commit for a tree that holds the starting source as it is now, so that the branch builds on its commit.
func (p *plan) commitWithCheckout(tree code.Tree) error {
	what := "the working tree"
	if p.repo.Parts()[0].IsApart() {
		what = "the base"
	}
	message := gitdb.WithTrailer("Take in "+what+" for "+p.Visit.Stage, p.identity())
	commit, err := p.repo.CommitWithHead(tree, message, p.Now, p.head())
	if err != nil {
		return err
	}
	return p.moveIntent(history.Branch{Commit: commit, Base: p.repo.Resolve(p.start())})
}

func (p *plan) moveIntent(to history.Branch) error {
	branch := p.branches().Intent()
	if err := p.move(branch, to.Commit); err != nil {
		return err
	}
	to.Name = branch
	if to != p.logged {
		p.Branch = to
		p.logged = to
		p.writes.Log(audit.NewBranchMoved(p.Intent.Name, branch, to.Commit, to.Base))
	}
	return nil
}

// save puts a tree on a unit's own branch, on top of the intent's. If that branch cannot move, or holds commits of
// a person's that the tree lacks, the tree goes under a ref instead: a finished step is never given up.
func (p *plan) save(unit string, tree code.Tree, hasPersonsCommits bool) error {
	commit, err := p.repo.Commit(tree, gitdb.WithTrailer("Work in progress: "+p.boltName(unit), p.identity()), p.Now, p.head())
	if err != nil {
		return err
	}
	branch := p.branches().Work(unit)
	if !hasPersonsCommits && p.endsInPersonsCommit(branch) || p.move(branch, commit) != nil {
		p.setRef(p.asideRef(unit), commit)
	} else {
		p.dropAside(unit)
	}
	return nil
}

func (p *plan) asideRef(unit string) string { return p.ownRef("work/" + cmp.Or(unit, "work")) }

func (p *plan) dropAside(unit string) {
	if ref := p.asideRef(unit); cmp.Or(p.Moved[ref], p.repo.Resolve(ref)) != "" {
		p.setRef(ref, "")
	}
}

// endsInPersonsCommit reports whether a unit's branch has a commit of a person's that the intent's branch lacks.
func (p *plan) endsInPersonsCommit(branch string) bool {
	last := cmp.Or(p.Moved[heads+branch], p.repo.Resolve(heads+branch))
	return last != "" && !p.repo.ByConductor(last) && !p.repo.IsDescendant(p.head(), last) || len(p.personsWorkInMembers(branch)) > 0
}

func (p *plan) personsWorkInMembers(branch string) map[string]code.Change {
	if _, moved := p.Moved[heads+branch]; moved || len(p.repo.Members()) == 0 {
		return nil
	}
	return p.repo.PersonsWork(branch, p.head())
}

func (p *plan) move(branch, commit string) error {
	if cmp.Or(p.Moved[heads+branch], p.repo.Resolve(heads+branch)) == commit {
		return nil
	}
	for _, part := range p.repo.Parts() {
		if err := checkMovable(part, branch); err != nil {
			return workspace.WrapError(part, err)
		}
	}
	p.setRef(heads+branch, commit)
	return nil
}

func checkMovable(in source.Member, branch string) error {
	switch folder, _, _ := strings.Cut(branch, "/"); {
	case in.CheckedOut(heads + branch):
		return refusal.New("the branch %s has to move, and it is checked out; "+
			"run `git switch --detach` where it is, which `git worktree list` shows, and try again", branch)
	case in.Resolve(heads+folder) != "":
		return refusal.New("git cannot make the branch %s beside your branch %s; "+
			"rename yours with `git branch -m %[2]s %[2]s-mine`, then %[3]s", branch, folder, next.Run)
	}
	return nil
}

func (p *plan) setRef(ref, commit string) {
	p.Moved[ref] = commit
	p.writes.Refs = append(p.writes.Refs, writes.Ref{Name: ref, Commit: commit})
}

// withBranchCommits adds to a tree what a person has changed on the intent's branch since Conductor last moved it.
func (p *plan) withBranchCommits(tree code.Tree) (code.Tree, error) {
	recorded, head := p.Branch.Commit, p.head()
	if head == recorded || !p.hasCommit(recorded) {
		return tree, nil
	}
	from, err := p.repo.SourceOf(recorded)
	if err != nil {
		return "", err
	}
	return p.withCommit(tree, from, head, p.branches().Intent())
}

// withCommit adds to a tree what a person's commit on a branch has changed since from.
func (p *plan) withCommit(tree, from code.Tree, commit, branch string) (code.Tree, error) {
	to, err := p.repo.SourceOf(commit)
	if err != nil {
		return "", err
	}
	merged, conflicts, err := p.repo.Merge(from, tree, to)
	return merged, cmp.Or(err, refuseConflicts(branch, conflicts))
}

func refuseConflicts(branch string, files []string) error {
	if len(files) == 0 {
		return nil
	}
	return refusal.New("your commits on the branch %s conflict with newer work in %s; "+
		"set them aside with `git branch -m %[1]s mine`, and try again", branch, text.List(files))
}

// mergeBranchCommits moves the tip if a person has committed on the intent's branch, and reports whether it did.
// With withdraws, that closes the open gate.
func (p *plan) mergeBranchCommits(withdraws bool) (moved bool, err error) {
	if !p.Visit.MayChange || p.trees.Tip == "" {
		return false, nil
	}
	if err := p.need(p.trees.Tip); err != nil {
		return false, err
	}
	tip, err := p.withBranchCommits(p.trees.Tip)
	if err != nil || tip == p.trees.Tip {
		return false, err
	}
	merged := history.MergedIn{Trees: history.Trees{Tip: tip}, Commits: true, Withdraws: withdraws}
	p.noteMergedIn("", "The person's commits on "+p.branches().Intent(), merged)
	return true, p.commit(tip, "Take in the commits on this branch")
}

// MergeCommits takes in a person's commits on the intent's branch, and withdraws a gate that has not shown them.
func (l IntentRepo) MergeCommits() (_ writes.List, moved bool, err error) {
	if !l.Visit.MayChange {
		return writes.List{}, false, nil
	}
	p, err := l.newPlan()
	if err != nil {
		return writes.List{}, false, err
	}
	moved, err = p.mergeBranchCommits(l.Visit.Gate != nil)
	return p.writes, moved, err
}

// DropUnapproved takes code that will reach no gate off the branch. It stays in the branch's history.
func (l IntentRepo) DropUnapproved() (writes.List, error) {
	v := l.Visit
	if v == nil || v.Begun == nil || !v.MayChange || v.Tip == v.Approved {
		return writes.List{}, nil
	}
	p, err := l.newPlan(v.Approved)
	if err != nil {
		return writes.List{}, nil //nolint:nilerr // A clone that lacks the code has none to take off.
	}
	tree, err := p.withBranchCommits(v.Approved)
	if err != nil {
		return writes.List{}, err
	}
	err = p.commit(tree, "Take back the work of "+v.Stage+", which was not approved")
	return p.writes, err
}
