package engine

import (
	"errors"
	"slices"

	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/rules/history"
)

// land brings approved code into the working tree. It returns false if the code stays on its branch.
func (c *change) land() (landed bool, err error) {
	if _, err := c.takeInBranch(); err != nil {
		return false, err
	}
	v := c.visit
	if v.Tip == v.Landed || c.engine.settings.Land == "branch" {
		return v.Tip == v.Landed, nil
	}
	from, _, err := c.landingEnds()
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

// landingEnds returns the tree that a landing starts from, and the working tree.
func (c *change) landingEnds() (from, now string, err error) {
	if err = c.engine.recoverTrees(c.visit.Landed, c.visit.Tip); err == nil {
		now, err = c.engine.repo.Snapshot()
	}
	if err == nil {
		from, err = c.landedSoFar(now)
	}
	return from, now, err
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

// takeInEdits hands the user's newer working tree to a revision, if the code could not land on it as it is.
func (c *change) takeInEdits(revised *history.Revised) error {
	if _, err := c.takeInBranch(); err != nil {
		return err
	}
	v := c.visit
	if v.Tip == v.Landed || c.engine.settings.Land == "branch" {
		return nil
	}
	from, now, err := c.landingEnds()
	if err != nil {
		return err
	}
	if _, conflicts, err := c.engine.repo.Merge(from, v.Tip, now); err != nil || len(conflicts) == 0 {
		return err
	}
	if err := c.adoptProtected(from, now); err != nil {
		return err
	}
	tree, marked, unmarked, err := c.engine.repo.Reconcile(from, v.Tip, now)
	if len(marked)+len(unmarked) > 0 {
		revised.TakesIn, revised.Tree, revised.Conflicts, revised.Unmarked = now, tree, marked, unmarked
	}
	return err
}
