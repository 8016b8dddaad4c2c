package engine

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/internal/audit"
	"github.com/conductor/conductor/internal/git"
	"github.com/conductor/conductor/internal/history"
	"github.com/conductor/conductor/internal/record"
)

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
		if carried.To, err = c.withCommits(c.engine.Branch(), carried.To); err != nil {
			return err
		}
		merged, conflicts, err := repo.Merge(carried.From, b.WorkingTree, carried.To)
		// Edits that conflict with the branch stay out of it; the pull request is where they meet.
		if b.Source = merged; err != nil || len(conflicts) > 0 {
			b.WorkingTree, b.Source = carried.From, carried.To
			return err
		}
	}
	if !b.MayChange {
		return nil
	}
	return c.commitWorkingTree(b.Source)
}

// withCommits adds to a tree what a person has committed on top of Conductor's own work on a branch.
func (c *change) withCommits(branch, tree string, earlier ...string) (string, error) {
	if c.Ref(heads+branch) != "" {
		return tree, nil
	}
	from, to, err := c.engine.repo.Additions(heads+branch, append(earlier, tree))
	if err != nil || from == to {
		return tree, err
	}
	merged, conflicts, err := c.engine.repo.Merge(from, tree, to)
	if len(conflicts) > 0 {
		return "", Refuse("your commits on the branch %s conflict with newer work in %s; undo them there with `git revert`, and go on with `conductor run`", branch, listed(conflicts))
	}
	return merged, err
}

func (c *change) noteTaken(unit, what string, taken history.TookIn) {
	draft := audit.New(audit.MergeDispatchInvoked).With(history.BoltField, cmp.Or(unit, c.Name)).With("Practices section excerpt", "none").With("Details", what)
	c.note(draft, history.Fact{Unit: unit, TookIn: &taken})
}

// takeInBranch moves the tip if a person has committed on the intent's branch, and reports whether it did.
func (c *change) takeInBranch() (moved bool, err error) {
	if err := c.engine.recoverTrees(c.visit.Tip); err != nil {
		return false, err
	}
	tip, err := c.withCommits(c.engine.Branch(), c.visit.Tip, c.visit.Source)
	if moved = err == nil && tip != c.visit.Tip; moved {
		c.noteTaken("", "The person's commits on "+c.engine.Branch(), history.TookIn{Tip: tip})
	}
	return moved, err
}

// takeInRepairs lets another attempt see what the person has mended: in the working tree, or on the track's own branch.
func (c *change) takeInRepairs(t *history.Track) error {
	v, taken := c.visit, history.TookIn{Repairs: true}
	if err := c.engine.recoverTrees(v.Landed, v.Tip); err != nil {
		return err
	}
	if _, err := c.takeInBranch(); err != nil {
		return err
	}
	now, err := c.engine.repo.Snapshot()
	if err != nil {
		return err
	}
	from, err := c.landedSoFar(now)
	if err != nil {
		return err
	}
	// Edits that conflict wait for the gate.
	merged, conflicts, err := c.engine.repo.Merge(from, v.Tip, now)
	if err == nil && now != v.Landed && len(conflicts) == 0 {
		if taken.WorkingTree, taken.Tip = now, merged; v.MayChange {
			err = c.commitWorkingTree(merged)
		}
	}
	if c.noteTaken(cmp.Or(t, &history.Track{}).Name, "What the person has changed since the failure", taken); err != nil || t == nil || !t.Started {
		return err
	}
	return c.catchUp(t)
}

// catchUp gives a track the person's commits on its branch and, unless that would conflict, the tip.
func (c *change) catchUp(t *history.Track) error {
	if err := c.engine.recoverTrees(t.Base, t.Tree); err != nil {
		return err
	}
	tree := t.Tree
	if tree != t.Base {
		var err error
		if tree, err = c.withCommits(c.engine.workBranch(t.Name), t.Tree); err != nil {
			return err
		}
		if err := cmp.Or(c.adoptProtected(t.Tree, tree), c.keepWork(t, tree)); err != nil {
			return err
		}
	}
	caught := history.Merge{From: t.Base, To: tree}
	merged, conflicts, err := c.engine.repo.Merge(t.Base, c.visit.Tip, tree)
	if len(conflicts) == 0 {
		caught = history.Merge{From: c.visit.Tip, To: merged}
	}
	if err == nil && caught != (history.Merge{From: t.Base, To: t.Tree}) {
		c.noteTaken(t.Name, "The source of the next attempt", history.TookIn{Track: &caught})
	}
	return err
}

// adoptProtected moves a person's changes to protected files into the tip, so that no agent is blamed for them.
func (c *change) adoptProtected(before, after string) error {
	changes, err := c.engine.protectedChanges(before, after)
	entries := map[string]git.Entry{}
	for _, changed := range changes {
		entries[changed.Path] = changed.To
	}
	if err != nil || len(entries) == 0 {
		return err
	}
	tip, err := c.engine.repo.Edit(c.visit.Tip, entries)
	c.noteTaken("", "The person's changes to protected files", history.TookIn{Tip: tip})
	return err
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
	from, err := c.landedSoFar(now)
	if err != nil {
		return err
	}
	tree, marked, unmarked, err := c.engine.repo.Reconcile(from, v.Tip, now)
	if err != nil || len(marked)+len(unmarked) == 0 {
		return err
	}
	revised.TakesIn, revised.Tree, revised.Conflicts, revised.Unmarked = now, tree, marked, unmarked
	return c.adoptProtected(v.Tip, tree)
}

// landedSoFar is the tree that the working tree is compared with. That is the one that last landed, unless the
// working tree has lost all of it again, as after a stash or a switch of branch: half an intent is of no use.
func (c *change) landedSoFar(now string) (string, error) {
	from := c.visit.Landed
	for _, landing := range slices.Backward(c.visit.Landings) {
		if !c.engine.repo.Recover(landing.From) || !c.engine.repo.Recover(landing.To) {
			break
		}
		if absent, err := c.engine.repo.Lacks(now, landing.From, landing.To); err != nil || !absent {
			return from, err
		}
		earlier, conflicts, err := c.engine.repo.Merge(landing.To, from, landing.From)
		if err != nil || len(conflicts) > 0 {
			return from, err
		}
		from = earlier
	}
	return from, nil
}
