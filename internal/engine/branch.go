package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/detect"
	"github.com/conductor/conductor/internal/history"
	"github.com/conductor/conductor/internal/source"
	"github.com/conductor/conductor/internal/text"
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
	return c.moveBranch(branch, commit)
}

// commitWorkingTree puts a tree that holds the working tree as it is now on the intent's branch.
func (c *change) commitWorkingTree(tree string) error {
	commit, err := c.engine.repo.CommitWithHead(tree, "Take in the working tree for "+c.row.Slug, c.Now, c.branchHead())
	if err != nil {
		return err
	}
	return c.moveBranch(c.engine.Branch(), commit)
}

func (c *change) branchHead() string {
	if moved := c.Ref(heads + c.engine.Branch()); moved != "" {
		return moved
	}
	return c.engine.repo.Branch(c.engine.Branch())
}

func (c *change) moveBranch(branch, commit string) error {
	repo := c.engine.repo
	now := cmp.Or(c.Ref(heads+branch), repo.Resolve(heads+branch))
	switch folder, _, _ := strings.Cut(branch, "/"); {
	case now == commit:
		return nil
	case repo.CheckedOut(heads + branch):
		return Refuse("the branch %s has to move, and it is checked out; run `git switch --detach` where it is, which `git worktree list` shows, then `conductor run`", branch)
	case now == "" && repo.Resolve(heads+folder) != "":
		return Refuse("git cannot make the branch %s beside your branch %s; rename yours with `git branch -m %[2]s %[2]s-mine`, then `conductor run`", branch, folder)
	}
	c.SetRef(heads+branch, commit)
	return nil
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

// land brings approved code into the working tree. It returns false if the code stays on its branch.
func (c *change) land() (landed bool, err error) {
	v := c.visit
	if v.Tip == v.Landed {
		return true, nil
	}
	if c.engine.settings.Land == "branch" {
		return false, nil
	}
	if err := c.engine.recoverTrees(v.Landed, v.Tip); err != nil {
		return false, err
	}
	now, err := c.engine.repo.Snapshot()
	if err != nil {
		return false, err
	}
	from, err := c.landedSoFar(now)
	if err != nil {
		return false, err
	}
	_, _, err = c.engine.repo.Landing(from, v.Tip)
	if _, conflict := errors.AsType[*source.ConflictError](err); conflict {
		return false, Refuse("%w; undo or move your change and approve again, or let the lead merge the two with `conductor reject \"merge my edits\"`", err)
	}
	c.Land(from, v.Tip)
	return true, err
}

// A scan is what detection found in one tree.
type scan struct {
	tree  string
	found detect.Project
}

func (e *Engine) scan(tree string) (detect.Project, error) {
	if e.scanned.tree == tree {
		return e.scanned.found, nil
	}
	if err := e.recoverTrees(tree); err != nil {
		return detect.Project{}, err
	}
	files, err := e.repo.Files(tree)
	if err == nil {
		e.scanned = scan{tree, detect.Scan(files, func(file string) string { return e.repo.Read(tree, file) })}
	}
	return e.scanned.found, err
}

// referee is how source is checked: by the settings or, where they are silent, as the person answered.
func (e *Engine) referee() history.Referee {
	answered := cmp.Or(e.record.Ledger.Referee, &history.Referee{})
	return history.Referee{
		Check: cmp.Or(e.settings.Check, answered.Check), Setup: cmp.Or(e.settings.Setup, answered.Setup),
		Copy: slices.Concat(e.settings.Copy, answered.Copy),
	}
}
