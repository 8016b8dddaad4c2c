package codeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/examine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Save makes a unit's source that has not merged reachable in git.
func (l IntentRepo) Save(unit string, tree code.Tree) (writes.List, error) {
	p, err := l.newPlan()
	if err != nil {
		return writes.List{}, err
	}
	err = p.save(unit, tree, false)
	return p.writes, err
}

// Rebase moves a track's source onto the tip.
func (l IntentRepo) Rebase(t *history.Track) (writes.List, error) {
	p, err := l.newPlan(t.Work.From, t.Work.To, l.Visit.Tip)
	if err != nil {
		return writes.List{}, err
	}
	rebased := &history.Rebased{From: p.trees.Tip}
	rebased.To, rebased.Marked, rebased.Unmarked, err = p.repo.Reconcile(t.Work.From, p.trees.Tip, t.Work.To)
	entry := audit.NewRebased(l.boltName(t.Name), slices.Concat(rebased.Marked, rebased.Unmarked))
	return writes.Note(l.Visit.Stage, entry, history.Fact{Unit: t.Name, Rebased: rebased}), err
}

// Merge puts a track's source, which has met the tip and passed the check, on the intent's branch.
// It returns no [history.Finished] if a person's commits have moved the tip, which the track must then meet first.
func (l IntentRepo) Merge(t *history.Track) (*history.Finished, writes.List, error) {
	if !t.Changed() {
		return &history.Finished{}, writes.List{}, nil
	}
	p, err := l.newPlan(t.Work.From, t.Work.To)
	if err != nil {
		return nil, writes.List{}, err
	}
	if moved, err := p.mergeBranchCommits(false); err != nil || moved {
		return nil, p.writes, err
	}
	finished, err := p.takeOffBranch(t, t.Work)
	if err != nil {
		return nil, writes.List{}, err
	}
	// The commits for the person are told from their own edits by this tree, which the branch keeps for every clone.
	if checkout := t.MergesCheckout(); checkout != "" && p.repo.Recover(checkout) {
		if err := p.commit(checkout, "The working tree that the next commit merges with the work"); err != nil {
			return nil, writes.List{}, err
		}
	}
	err = p.commit(t.Work.To, l.messageOfMerge(t))
	return finished, p.writes, err
}

func (l IntentRepo) messageOfMerge(t *history.Track) string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s\n\n%s", l.Visit.Stage, l.boltName(t.Name), text.Visible(summaryOf(t))))
}

// takeOffBranch describes a track's work as it merges, and deletes the track's own branch.
func (p *plan) takeOffBranch(t *history.Track, work code.Change) (*history.Finished, error) {
	finished, err := p.describe(work)
	if err == nil {
		finished.Tests, err = p.weakenedFiles(t)
	}
	if err != nil {
		return nil, err
	}
	p.dropAside(t.Name)
	branch := p.branches().Work(t.Name)
	// A branch that is checked out stays at a repair, though the work has taken that in.
	isTaken := t.Repair != "" && p.repo.Branch(branch) == t.Repair && len(p.personsWorkInMembers(branch)) == 0
	if p.endsInPersonsCommit(branch) && !isTaken {
		finished.LeftOn = branch
	} else if !p.repo.CheckedOut(heads + branch) {
		p.setRef(heads+branch, "")
	}
	return finished, nil
}

// summaryOf says what a merge brings: the work at first, and then what has changed of it.
func summaryOf(t *history.Track) string {
	made, latest := t.Made()
	if len(t.Merges) == 0 {
		return made.Summary
	}
	return cmp.Or(latest.Summary, t.Summary)
}

func (p *plan) weakenedFiles(t *history.Track) ([]string, error) {
	if examined := t.Examined(); examined != nil {
		return examined.Scan.WeakenedFiles(), nil
	}
	return examine.WeakenedFiles(p.repo, p.Visit.Policy, t.Work)
}

func (p *plan) describe(work code.Change) (*history.Finished, error) {
	files, err := p.repo.Changes(work)
	if err != nil {
		return nil, err
	}
	finished := &history.Finished{}
	for _, file := range files {
		finished.Files = append(finished.Files, history.FileChange{Path: file.Path, Was: versionOf(file.From), Is: versionOf(file.To)})
	}
	finished.Stat, err = p.repo.Stat(work)
	return finished, err
}

func versionOf(entry git.Entry) string {
	if entry.ID == "" {
		return ""
	}
	return entry.Mode + " " + entry.ID[:12]
}

// Examine records what the diff of a track's work says.
func (l IntentRepo) Examine(t *history.Track) (writes.List, error) {
	p, err := l.newPlan(t.Work.From, t.Work.To)
	if err != nil {
		return writes.List{}, err
	}
	examined, err := examine.Track(p.repo, l.Visit.Policy, t)
	if err != nil {
		return writes.List{}, err
	}
	entry := audit.NewEvidence(l.Visit.Stage, t.Name, "the diff", text.Count(len(examined.Scan.Flags), "flag"), examined.Tree)
	return writes.Note(l.Visit.Stage, entry, history.Fact{Unit: t.Name, Examined: examined}), nil
}

// Join adds the tests of proofs that have turned green to a track's source.
func (l IntentRepo) Join(t *history.Track) (writes.List, error) {
	p, err := l.newPlan(t.Work.To)
	if err != nil {
		return writes.List{}, err
	}
	joined, err := examine.Join(p.repo, l.Visit.Policy, t)
	if err != nil {
		return writes.List{}, err
	}
	entry := audit.NewEvidence(l.Visit.Stage, t.Name, "the proofs that join the change", text.List(joined.Added), joined.Tree)
	return writes.Note(l.Visit.Stage, entry, history.Fact{Unit: t.Name, Joined: joined}), nil
}
