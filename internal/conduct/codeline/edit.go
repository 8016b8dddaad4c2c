package codeline

import (
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// TakeEdit puts a person's own change on the tip at a gate, as a commit with their message. It returns no writes if that changes nothing.
func (l IntentRepo) TakeEdit(edit code.Change, message string) (writes.List, error) {
	p, err := l.newPlan(edit.From, edit.To, l.Visit.Tip)
	if err != nil {
		return writes.List{}, err
	}
	tip, conflicts, err := p.repo.Merge(edit.From, p.trees.Tip, edit.To)
	if len(conflicts) > 0 {
		err = refusal.New("the work has changed meanwhile, and conflicts with that in %s", text.List(conflicts))
	}
	if err != nil || tip == p.trees.Tip {
		return writes.List{}, err
	}
	change := code.Change{From: p.trees.Tip, To: tip}
	files, err := p.repo.ChangedPaths(change)
	if err != nil {
		return writes.List{}, err
	}
	keeper := l.Visit.Keeper(files)
	if keeper == nil || !l.Visit.MayChange {
		return writes.List{}, refusal.New("the stage %s changes no source", l.Visit.Stage)
	}
	described, err := p.describe(change)
	if err != nil {
		return writes.List{}, err
	}
	edited := &history.Edited{Tree: tip, Message: message, Finished: *described}
	p.writes.Note(l.Visit.Stage, audit.NewMergedIn(p.boltName(keeper.Name), "A person's own edit", true), history.Fact{Unit: keeper.Name, Edited: edited})
	err = p.commit(tip, "Take in an edit by hand")
	return p.writes, err
}
