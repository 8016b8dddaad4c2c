package engine

import (
	"cmp"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/verdict"
)

// StoreEdit stores what a person has changed in the view of a job of [Engine.Checkout]. It returns the paths that are left out too.
func (e *Engine) StoreEdit(job *grant.Job, result *wire.Result) (edit code.Change, leftOut []string, err error) {
	if e.environment.inAgent {
		return edit, nil, refusal.New("an agent cannot edit in a person's name; change the source in your own step")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	repo, err := e.workspace.Open()
	if err != nil {
		return edit, nil, err
	}
	tree, leftOut, err := verdict.Case{Job: &job.Sent, Git: repo}.StoreEdit(result)
	return code.Change{From: job.Tree, To: cmp.Or(tree, job.Tree)}, leftOut, err
}

// TakeEdit makes a stored edit part of the work at the open gate, as a commit with the person's message. The gate opens again once
// the check and the evidence have seen it.
func (e *Engine) TakeEdit(edit code.Change, message string) error {
	message, err := cleanMessage(message)
	if err != nil {
		return err
	}
	return e.changeStage(func(c *change) error {
		if err := c.findGate(Decision{}); err != nil {
			return err
		}
		passed, err := e.passMessage(message)
		if err != nil {
			return err
		}
		return c.applyOrErr(c.intentRepo().TakeEdit(edit, passed))
	})
}

// PatchOf returns a stored change as a patch that git can apply.
func (e *Engine) PatchOf(edit code.Change) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	repo, err := e.workspace.Open()
	if err != nil {
		return "", err
	}
	patch, err := repo.Git.Pipe(nil, "diff-tree", "--patch", "--binary", string(edit.From), string(edit.To))
	return string(patch), err
}
