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
	"github.com/conductor/conductor/internal/record"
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
	repo, main := c.engine.repo, heads+c.engine.Branch()
	parent := cmp.Or(c.Ref(main), repo.Resolve(main))
	commit, err := repo.Commit(tree, message, c.Now, parent)
	if err != nil || heads+branch == main && commit == parent {
		return err
	}
	if repo.CheckedOut(heads + branch) {
		return Refuse("the branch %s has to move, and it is checked out; switch to another with `git switch -c mine`, then `conductor run`", branch)
	}
	c.SetRef(heads+branch, commit)
	return nil
}

// takeSource starts a visit from the working tree, with any code that was approved onto the branch alone.
func (c *change) takeSource(b *history.Begun) (err error) {
	if c.Space == record.ConveneSpace {
		return nil
	}
	if err := c.engine.openRepo(); err != nil {
		return err
	}
	repo := c.engine.repo
	if b.WorkingTree, err = repo.Snapshot(); err != nil {
		return err
	}
	b.Source = b.WorkingTree
	if carried := c.Ledger.Unlanded; carried.To != "" {
		if err := c.engine.recoverTrees(carried.From, carried.To); err != nil {
			return err
		}
		merged, conflicts, err := repo.Merge(carried.From, b.WorkingTree, carried.To)
		if err != nil {
			return err
		}
		// Edits that conflict with the branch stay out of it; the pull request is where they meet.
		if b.Source = merged; len(conflicts) > 0 {
			b.WorkingTree, b.Source = carried.From, carried.To
		}
	}
	if !b.MayChange {
		return nil
	}
	return c.commit(c.engine.Branch(), b.Source, "Take in the working tree before "+c.row.Slug)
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
	_, _, err = c.engine.repo.Landing(v.Landed, v.Tip)
	if _, conflict := errors.AsType[*source.ConflictError](err); conflict {
		return false, Refuse("%w; undo or move your change and approve again, or let the lead merge the two with `conductor reject \"merge my edits\"`", err)
	}
	c.Land(v.Landed, v.Tip)
	return true, err
}

// takeInEdits hands the user's newer working tree to a revision, if the code could not land on it as it is.
func (c *change) takeInEdits(revised *history.Revised) error {
	v := c.visit
	if v.Tip == v.Landed || c.engine.settings.Land == "branch" {
		return nil
	}
	if err := c.engine.recoverTrees(v.Landed, v.Tip); err != nil {
		return err
	}
	now, err := c.engine.repo.Snapshot()
	if err != nil {
		return err
	}
	tree, conflicts, err := c.engine.repo.Merge(v.Landed, now, v.Tip)
	if len(conflicts) > 0 {
		revised.TakesIn, revised.Tree = now, tree
		revised.Feedback += "\n\nThe person's own edits conflict with this work. These files hold both sides between conflict markers; keep what the person meant, and remove the markers:\n- " + strings.Join(conflicts, "\n- ")
	}
	return err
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
