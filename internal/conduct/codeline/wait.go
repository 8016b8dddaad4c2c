package codeline

import (
	"cmp"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// MergeAfterWait lets work go on from what has changed while it waited: the working tree, the branch, and a track's own.
// The track may be nil. With startAgain, the changes cannot be merged, and the stage must be done again from them.
func (l IntentRepo) MergeAfterWait(t *history.Track) (_ writes.List, startAgain bool, err error) {
	p, err := l.newPlan()
	if err != nil {
		return writes.List{}, false, err
	}
	start, err := p.startingTrees()
	if err != nil {
		return writes.List{}, false, err
	}
	newer := start.Trees()
	if l.Visit.MayChange {
		var conflict bool
		if newer, conflict, err = p.mergeIntoTip(start, t != nil); err != nil {
			return writes.List{}, false, err
		}
		// No landing follows, at which a lead could merge the amended code with this.
		if conflict && l.Visit.Resumed && l.Unlanded.To != "" {
			return p.writes, true, nil
		}
	}
	const what = "What has changed while the work waited"
	if t == nil {
		p.noteMergedIn("", what, history.MergedIn{Trees: newer, AfterWait: true})
		return p.writes, false, nil
	}
	p.noteMergedIn(t.Name, what, history.MergedIn{Trees: newer, AfterWait: true})
	if t.Started {
		err = p.catchUp(t)
	}
	return p.writes, false, err
}

// mergeIntoTip merges newer starting trees into the tip, and returns the trees that this changes.
// Edits that conflict change none, and wait for the gate.
func (p *plan) mergeIntoTip(start startingTrees, retrying bool) (newer history.Trees, conflict bool, err error) {
	if err := p.need(p.trees.Checkout, p.trees.Approved, p.trees.Tip); err != nil {
		return newer, false, err
	}
	if _, err := p.mergeBranchCommits(false); err != nil {
		return newer, false, err
	}
	base := p.trees.Approved
	if p.Unlanded.To == "" {
		if p.BranchOnly && retrying && p.onAnotherBranch() {
			return newer, false, nil
		}
		if base, err = p.landedSoFar(start.Approved); err != nil {
			return newer, false, err
		}
	}
	tip, conflicts, err := p.repo.Merge(base, p.trees.Tip, start.Approved)
	if err != nil || len(conflicts) > 0 {
		return newer, true, err
	}
	return history.Trees{Checkout: start.Checkout, Approved: start.Approved, Tip: tip}, false, p.commitStart(tip, start)
}

// catchUp gives a track the person's commits on its branch and, unless that would conflict, the tip.
func (p *plan) catchUp(t *history.Track) (err error) {
	work := code.Change{From: p.trees.Tip, To: p.trees.Tip}
	taken := history.MergedIn{Work: &work}
	if t.Changed() {
		if err := p.need(t.Work.From, t.Work.To); err != nil {
			return err
		}
		taken.Repair = p.repairOf(t)
		if work, err = p.updatedWork(t, taken.Repair); err != nil {
			return err
		}
		if err := p.save(t.Name, work.To, true); err != nil {
			return err
		}
	}
	p.noteMergedIn(t.Name, "The source of the next attempt", taken)
	return nil
}

// repairOf returns the last commit on a track's branch, if that is a person's and can be taken in.
func (p *plan) repairOf(t *history.Track) string {
	head := p.repo.Branch(p.branches().Work(t.Name))
	if head == "" || p.repo.ByConductor(head) || !p.repo.Recover(cmp.Or(t.Saved, t.Work.To)) {
		return ""
	}
	return head
}

func (p *plan) updatedWork(t *history.Track, repair string) (code.Change, error) {
	tree, err := p.withWorkCommits(t, repair)
	if err != nil {
		return code.Change{}, err
	}
	merged, conflicts, err := p.repo.Merge(t.Work.From, p.trees.Tip, tree)
	if len(conflicts) > 0 {
		return code.Change{From: t.Work.From, To: tree}, err
	}
	return code.Change{From: p.trees.Tip, To: merged}, err
}

// withWorkCommits returns a track's source with what a person has committed on the track's own branch.
func (p *plan) withWorkCommits(t *history.Track, repair string) (code.Tree, error) {
	branch := p.branches().Work(t.Name)
	tree, err := p.withRepair(t, repair, branch)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := p.repo.MergeInMembers(tree, p.personsWorkInMembers(branch))
	if err := cmp.Or(err, refuseConflicts(branch, conflicts)); err != nil {
		return "", err
	}
	return tree, p.adoptProtected(code.Change{From: t.Work.To, To: tree})
}

func (p *plan) withRepair(t *history.Track, repair, branch string) (code.Tree, error) {
	if repair == "" {
		return t.Work.To, nil
	}
	saved := cmp.Or(t.Saved, t.Work.To)
	// A branch that could not move is behind the work, and so is what the person built on.
	if p.repo.Resolve(p.asideRef(t.Name)) != "" {
		if behind, err := p.repo.SourceOf(p.repo.LastByConductor(repair)); err == nil {
			saved = behind
		}
	}
	return p.withCommit(t.Work.To, saved, repair, branch)
}
