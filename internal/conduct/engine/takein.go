package engine

import (
	"cmp"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
)

// A footing is what new work starts from: the working tree, and that tree with the code that was approved onto the branch alone.
type footing struct {
	workingTree, source string
	// current is false if the person's latest edits had to stay out. The pull request is where they meet the branch.
	current bool
}

func (c *change) footing() (footing, error) {
	if err := c.engine.openRepo(); err != nil {
		return footing{}, err
	}
	repo, carried := c.engine.repo, c.Ledger.Unlanded
	now, err := repo.Snapshot()
	if err != nil || carried.To == "" {
		return footing{now, now, true}, err
	}
	apart := footing{carried.From, carried.To, false}
	if err := c.engine.recoverTrees(carried.From, carried.To); err != nil || c.onAnotherBranch() {
		return apart, err
	}
	merged, conflicts, err := repo.Merge(carried.From, now, carried.To)
	if len(conflicts) > 0 {
		return apart, err
	}
	return footing{now, merged, true}, err
}

// onAnotherBranch reports whether the working tree lacks commits that the intent's branch builds on. Taking it in would undo them.
func (c *change) onAnotherBranch() bool {
	base, repo := c.Ledger.Branch.Base, c.engine.repo
	return base != "" && repo.Resolve(base) != "" && !repo.Descends("HEAD", base)
}

// takeSource fixes the source that a visit starts from.
func (c *change) takeSource(b *history.Begun) error {
	if c.Space == record.ConveneSpace {
		return nil
	}
	f, err := c.footing()
	if err != nil {
		return err
	}
	if b.WorkingTree, b.Source = f.workingTree, f.source; !b.MayChange {
		return nil
	}
	if b.Source, err = c.withBranchCommits(b.Source); err != nil {
		return err
	}
	return c.commitFooting(b.Source, f)
}

func (c *change) commitFooting(tree string, f footing) error {
	if f.current {
		return c.commitWorkingTree(tree)
	}
	return c.commit(c.engine.Branch(), tree, "Go on from the approved code")
}

// withBranchCommits adds to a tree what a person has changed on the intent's branch since Conductor last moved it.
func (c *change) withBranchCommits(tree string) (string, error) {
	ours, head := c.Ledger.Branch.Commit, c.branchHead()
	if head == ours || ours == "" || c.engine.repo.Resolve(ours) == "" {
		return tree, nil
	}
	from, err := c.engine.repo.SourceOf(ours)
	if err != nil {
		return "", err
	}
	return c.withChange(c.engine.Branch(), tree, from, head)
}

func (c *change) withChange(branch, tree, from, commit string) (string, error) {
	to, err := c.engine.repo.SourceOf(commit)
	if err != nil {
		return "", err
	}
	merged, conflicts, err := c.engine.repo.Merge(from, tree, to)
	if len(conflicts) > 0 {
		return "", Refuse("your commits on the branch %s conflict with newer work in %s; set them aside with `git branch -m %[1]s mine`, and try again", branch, listed(conflicts))
	}
	return merged, err
}

func (c *change) noteTaken(unit, what string, taken history.TookIn) {
	draft := audit.New(audit.MergeDispatchInvoked).With(history.BoltField, cmp.Or(unit, c.Name)).With("Practices section excerpt", "none").With("Details", what)
	c.note(draft, history.Fact{Unit: unit, TookIn: &taken})
}

// takeInBranch moves the tip if a person has committed on the intent's branch, and reports whether it did.
func (c *change) takeInBranch() (moved bool, err error) {
	if v := c.visit; !v.MayChange || v.Tip == "" {
		return false, nil
	}
	if err := c.engine.recoverTrees(c.visit.Tip); err != nil {
		return false, err
	}
	tip, err := c.withBranchCommits(c.visit.Tip)
	if err != nil || tip == c.visit.Tip {
		return false, err
	}
	c.noteTaken("", "The person's commits on "+c.engine.Branch(), history.TookIn{Tip: tip, Commits: true})
	return true, c.commit(c.engine.Branch(), tip, "Take in the commits on this branch")
}

// takeInRepairs lets the work go on from what has changed while it waited: the working tree, the branch, and a track's own.
func (c *change) takeInRepairs(t *history.Track) error {
	f, err := c.footing()
	if err != nil {
		return err
	}
	taken := history.TookIn{WorkingTree: f.workingTree, Source: f.source, Tip: f.source}
	if c.visit.MayChange {
		var conflict bool
		if taken, conflict, err = c.moveOnto(f, t); err != nil {
			return err
		} else if conflict && c.visit.Resumed && c.Ledger.Unlanded.To != "" {
			// No landing follows, at which a lead could merge the amended code with this.
			c.startStage(c.row, history.Entered{})
			return nil
		}
	}
	taken.Repairs = true
	if c.noteTaken(cmp.Or(t, &history.Track{}).Name, "What has changed while the work waited", taken); t == nil || !t.Started {
		return nil
	}
	return c.catchUp(t)
}

// moveOnto merges a newer footing into the tip. Edits that conflict wait for the gate.
func (c *change) moveOnto(f footing, t *history.Track) (taken history.TookIn, conflict bool, err error) {
	v := c.visit
	if err := c.engine.recoverTrees(v.Landed, v.Basis, v.Tip); err != nil {
		return taken, false, err
	}
	if _, err := c.takeInBranch(); err != nil {
		return taken, false, err
	}
	from := v.Basis
	switch {
	case c.Ledger.Unlanded.To != "":
	case c.engine.settings.Land == "branch" && t != nil && c.onAnotherBranch():
		return taken, false, nil
	default:
		if from, err = c.landedSoFar(f.source); err != nil {
			return taken, false, err
		}
	}
	merged, conflicts, err := c.engine.repo.Merge(from, v.Tip, f.source)
	if err != nil || len(conflicts) > 0 {
		return taken, true, err
	}
	return history.TookIn{WorkingTree: f.workingTree, Source: f.source, Tip: merged}, false, c.commitFooting(merged, f)
}

// catchUp gives a track the person's commits on its branch and, unless that would conflict, the tip.
func (c *change) catchUp(t *history.Track) error {
	caught := history.Merge{From: c.visit.Tip, To: c.visit.Tip}
	if t.Tree != t.Base {
		tree, err := c.withWorkCommits(t)
		if err != nil {
			return err
		}
		merged, conflicts, err := c.engine.repo.Merge(t.Base, c.visit.Tip, tree)
		if caught = (history.Merge{From: c.visit.Tip, To: merged}); len(conflicts) > 0 {
			caught = history.Merge{From: t.Base, To: tree}
		}
		if err = cmp.Or(err, c.keepWork(t, caught.To)); err != nil {
			return err
		}
	}
	c.noteTaken(t.Name, "The source of the next attempt", history.TookIn{Track: &caught})
	return nil
}

func (c *change) withWorkCommits(t *history.Track) (string, error) {
	repo, branch := c.engine.repo, c.engine.workBranch(t.Name)
	if err := c.engine.recoverTrees(t.Base, t.Tree); err != nil {
		return "", err
	}
	head := repo.Branch(branch)
	if head == "" || repo.ByConductor(head) || !repo.Recover(cmp.Or(t.Kept, t.Tree)) {
		return t.Tree, nil
	}
	tree, err := c.withChange(branch, t.Tree, cmp.Or(t.Kept, t.Tree), head)
	if err != nil {
		return "", err
	}
	return tree, c.adoptProtected(t.Tree, tree)
}

// adoptProtected moves a person's changes to protected files into the tip, so that no agent is blamed for them.
func (c *change) adoptProtected(before, after string) error {
	changes, err := c.engine.repo.Changes(before, after)
	entries := map[string]git.Entry{}
	for _, changed := range changes {
		if c.engine.protects(changed.Path) {
			entries[changed.Path] = changed.To
		}
	}
	if err != nil || len(entries) == 0 {
		return err
	}
	tip, err := c.engine.repo.Edit(c.visit.Tip, entries)
	if err != nil {
		return err
	}
	c.noteTaken("", "The person's changes to protected files", history.TookIn{Tip: tip})
	return c.commit(c.engine.Branch(), tip, "Take in the changes to protected files")
}
