package engine

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/internal/rules/detect"
	"github.com/conductor/conductor/internal/rules/history"
)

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
