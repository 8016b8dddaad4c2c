package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/detect"
	"github.com/conductor/conductor/internal/rules/history"
)

const heads = "refs/heads/"

// code lets the record finish the git side of a transaction. The repository is opened only if that is needed.
type code struct{ engine *Engine }

func (c code) SetRefs(commits map[string]string) error {
	if err := c.engine.openRepo(); err != nil {
		return err
	}
	return c.engine.repo.SetRefs(commits)
}

func (c code) Land(from, to string) error { return c.engine.repo.Land(from, to) }

func (e *Engine) openRepo() (err error) {
	if e.repo == nil {
		if e.repo, err = source.Open(e.Project); errors.Is(err, source.ErrNoRepository) {
			e.repo, err = source.Init(e.Project)
		}
	}
	return err
}

var unfitForRef = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\/.@]+`)

// Branch is where the intent's code gathers.
func (e *Engine) Branch() string { return "aidlc/" + unfitForRef.ReplaceAllString(e.ID(), "-") }

// workBranch keeps a track's source reachable until it merges, and for good if it fails.
func (e *Engine) workBranch(unit string) string {
	return strings.Replace(e.Branch(), "aidlc/", "aidlc-bolt/", 1) + "/" + cmp.Or(unit, "work")
}

// commit puts a tree on a branch, on top of the intent's own.
func (c *change) commit(branch, tree, message string) error {
	commit, err := c.engine.repo.Commit(tree, message, c.Now, c.branchHead())
	if err != nil {
		return err
	}
	return c.moveBranch(branch, history.Branch{Commit: commit, Base: c.Ledger.Branch.Base})
}

// commitWorkingTree puts a tree that holds the working tree as it is now on the intent's branch.
func (c *change) commitWorkingTree(tree string) error {
	commit, err := c.engine.repo.CommitWithHead(tree, "Take in the working tree for "+c.row.Slug, c.Now, c.branchHead())
	if err != nil {
		return err
	}
	return c.moveBranch(c.engine.Branch(), history.Branch{Commit: commit, Base: c.engine.repo.Resolve("HEAD")})
}

// branchHead is where the intent's branch stands. The record knows better if this clone's is behind, or gone.
func (c *change) branchHead() string {
	repo, ours := c.engine.repo, c.Ledger.Branch.Commit
	head := c.Ref(heads + c.engine.Branch())
	if head == "" {
		head = repo.Branch(c.engine.Branch())
	}
	if head != ours && ours != "" && repo.Resolve(ours) != "" && (head == "" || repo.Descends(ours, head)) {
		return ours
	}
	return head
}

func (c *change) moveBranch(branch string, to history.Branch) error {
	repo := c.engine.repo
	now := cmp.Or(c.Ref(heads+branch), repo.Resolve(heads+branch))
	switch folder, _, _ := strings.Cut(branch, "/"); {
	case now == to.Commit:
	case repo.CheckedOut(heads + branch):
		return Refuse("the branch %s has to move, and it is checked out; run `git switch --detach` where it is, which `git worktree list` shows, and try again", branch)
	case now == "" && repo.Resolve(heads+folder) != "":
		return Refuse("git cannot make the branch %s beside your branch %s; rename yours with `git branch -m %[2]s %[2]s-mine`, then `conductor run`", branch, folder)
	default:
		c.SetRef(heads+branch, to.Commit)
	}
	if branch == c.engine.Branch() && to != c.Ledger.Branch {
		c.Log(audit.New(audit.MergeDispatchReturned).With(history.BoltField, c.Name).With("Strategy", "squash").With("Target branch", branch).
			With("Confidence", "1").With("Notes", "The branch has moved").With(history.CommitField, to.Commit).Maybe(history.BaseField, to.Base))
	}
	return nil
}

// dropUnapproved takes code that will reach no gate off the branch. It stays in the branch's history.
func (c *change) dropUnapproved() error {
	if v := c.visit; v == nil || v.Begun == nil || !v.MayChange || v.Tip == v.Basis || c.engine.recoverTrees(v.Basis) != nil {
		return nil //nolint:nilerr // A clone that lacks the code has none to take off.
	}
	tree, err := c.withBranchCommits(c.visit.Basis)
	if err != nil {
		return err
	}
	return c.commit(c.engine.Branch(), tree, "Take back the work of "+c.row.Slug+", which was not approved")
}

// recoverTrees makes sure that this clone has source that the record names.
func (e *Engine) recoverTrees(trees ...string) error {
	if err := e.openRepo(); err != nil {
		return err
	}
	for _, tree := range trees {
		if !e.repo.Recover(tree) {
			return Refuse("this clone lacks code that the record names; push the branches %s and aidlc-bolt/* from the clone that made it and fetch them here, or do the stage again with `conductor jump`", e.Branch())
		}
	}
	return nil
}

// merge puts a track's source, which has met the tip and passed the check, on the branch.
func (c *change) merge(t *history.Track, finished *history.Finished) error {
	if err := c.engine.recoverTrees(t.Base, t.Tree); err != nil {
		return err
	}
	repo := c.engine.repo
	changes, err := repo.Changes(t.Base, t.Tree)
	if err != nil {
		return err
	}
	for _, changed := range changes {
		if changed.From.ID != "" && detect.DefinesCheck(changed.Path, c.engine.referee().Check) {
			finished.Tests = append(finished.Tests, changed.Path)
		}
	}
	if finished.Stat, err = repo.Stat(t.Base, t.Tree); err != nil {
		return err
	}
	if work := heads + c.engine.workBranch(t.Name); !repo.CheckedOut(work) {
		c.SetRef(work, "")
	}
	message := fmt.Sprintf("%s: %s\n\n%s", c.row.Slug, c.boltName(t), text.Visible(t.Summary))
	return c.commit(c.engine.Branch(), t.Tree, strings.TrimSpace(message))
}
