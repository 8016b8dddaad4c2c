package verdict

import (
	"errors"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

func (c Case) judgeCheck(result *wire.Result) (Verdict, error) {
	j, run := c.Job, result.Runs[0]
	checked := &history.Checked{Tree: j.Tree, Command: j.Commands[0].Run, Baseline: j.Action == history.RunBaseline}
	var v Verdict
	// Of the code that a stage starts from, nothing is to land.
	if run.Passed && len(result.Source) > 0 && (!j.FillsCaches || c.Visit.OwesCheck()) {
		tree, changed, err := c.takeChanges(result.Source, "the setup `"+j.Setup+"` has changed these tracked files", "have the setup leave them alone")
		refused, isRefusal := errors.AsType[*failure](err)
		switch {
		case isRefusal:
			run = wire.Run{Output: refused.Reason}
		case err != nil:
			return Verdict{}, err
		case tree != "" && j.Action == history.RunMergeCheck: // The track's own check takes them in.
			checked.BySetup = changed
		case tree != "":
			checked.Tree, checked.BySetup = tree, changed
			v.Tree = tree
		}
	}
	checked.Green = run.Passed
	checked.Flaky = run.Flaky
	if c.Visit.Policy.Evidence {
		c.noteRun(checked, run)
	}
	v.Outcome = "green"
	if !run.Passed {
		v.Outcome = "red"
		checked.Output = text.FailingFirst(run.Output, maxReason)
		checked.Delegation = j.ID
	} else if run.Flaky {
		v.Outcome = "flaky: it failed, and then passed on the same tree"
	}
	entry := audit.NewCheckRun(j.Stage, j.Unit, checked.Command, v.Outcome, checked.Tree)
	fact := history.Fact{Unit: j.Unit, Checked: checked}
	if j.Action == history.RunMergeCheck {
		fact = history.Fact{Unit: j.Unit, CheckedCar: checked}
	}
	v.Writes = writes.Note(j.Stage, entry, fact)
	return v, nil
}

// takeChanges makes files that no agent has changed a part of the work, since the check or the hooks have passed with them.
// It returns no tree if they change nothing, and a [failure] if they cannot land. how and otherwise word that for the lead.
func (c Case) takeChanges(files []wire.File, how, otherwise string) (tree code.Tree, paths []string, err error) {
	owner := *c.Job
	owner.Writable = c.Track != nil
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	for _, file := range files {
		if !owner.mayChange(file.Path) || c.Git.IsForeign(c.Job.Tree, file.Path) || c.Visit.Policy.Protects(file.Path) {
			return "", nil, invalid("The check passes only after %s, and that change would not land: %s. "+
				"Bring them up to date as a part of the work, or %s.", how, text.Clip(text.List(paths), 2000), otherwise)
		}
		if err := c.checkFile(file); err != nil {
			return "", nil, err
		}
	}
	if tree, err = c.store(files); err != nil || tree == c.Job.Tree {
		return "", nil, err
	}
	return tree, firstDropped(paths), nil
}
