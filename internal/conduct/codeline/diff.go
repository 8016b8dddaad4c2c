package codeline

import (
	"fmt"
	"slices"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
)

// Diff is the patch that an approval would land.
func (l IntentRepo) Diff() (code.Patch, error) {
	landing := l.Visit.Landing()
	if l.Visit.Entered.Round != nil {
		landing.From = l.Visit.Approved // The pull request has the rest.
	}
	if landing.Empty() {
		return code.Patch{}, nil
	}
	p, err := l.newPlan(landing.From, landing.To)
	if err != nil {
		return code.Patch{}, err
	}
	if len(l.Visit.Landings) > 0 && !l.BranchOnly {
		byPerson, err := p.personsChange()
		if err != nil {
			return code.Patch{}, err
		}
		landing.From = byPerson.From
	}
	return p.patch(landing)
}

// DiffOf is the patch by which some of the visit's changes have made the tip what it is.
func (l IntentRepo) DiffOf(changes []code.Change) (code.Patch, error) {
	if len(changes) == 0 {
		return code.Patch{}, nil
	}
	trees := []code.Tree{l.Visit.Tip}
	for _, change := range changes {
		trees = append(trees, change.From, change.To)
	}
	p, err := l.newPlan(trees...)
	if err != nil {
		return code.Patch{}, err
	}
	if len(changes) == 1 {
		return p.patch(changes[0])
	}
	before, err := p.repo.Without(l.Visit.Tip, changes)
	if err != nil {
		return code.Patch{}, err
	}
	return p.patch(code.Change{From: before, To: l.Visit.Tip})
}

// DiffOfAttempt is the patch of all that an attempt has changed in the source.
func (l IntentRepo) DiffOfAttempt(e *history.Entrant) (code.Patch, error) {
	if e.Examined == nil {
		return code.Patch{}, nil
	}
	p, err := l.newPlan(e.Examined.Base, e.Work.To)
	if err != nil {
		return code.Patch{}, fmt.Errorf("attempt %d: %w", e.Number, err)
	}
	return p.patch(code.Change{From: e.Examined.Base, To: e.Work.To})
}

func (p *plan) patch(change code.Change) (code.Patch, error) {
	patch, err := p.repo.Diff(change)
	return code.Patch{Text: patch, To: change.To}, err
}

// Read returns a file of a tree. A tree that this clone lacks has none.
func (l IntentRepo) Read(tree code.Tree, file string) (content string, exists bool) {
	if tree == "" {
		return "", false
	}
	p, err := l.newPlan(tree)
	if err != nil || slices.Contains([]string{"", git.Folder, git.Submodule}, p.repo.Entry(tree, file).Mode) {
		return "", false
	}
	return p.repo.Read(tree, file), true
}
