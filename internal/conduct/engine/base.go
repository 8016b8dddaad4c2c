package engine

import (
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
)

// A Newer is what the forge has that the work at a gate lacks.
type Newer struct {
	// Gate is the id of the gate that this was found for.
	Gate string
	// Starts are the newer commits of the branch Base, by the folders of their repositories. It is nil if the base has not moved.
	Base   string
	Starts map[string]string
	// Pushed is set if someone has pushed to the draft pull request, and is the source that the gate is then to show.
	Pushed code.Tree
	// Note changes the state of shipping along with the work.
	Note func(*pull.Shipping)
}

// CatchUp brings the work at the open gate up to date with the forge. Whoever runs the agents then has its check due, or a lead's revision.
func (e *Engine) CatchUp(n Newer) error {
	return e.changeStage(func(c *change) error {
		if err := c.findGate(Decision{Gate: n.Gate}); err != nil {
			return err
		}
		if n.Starts != nil {
			e.workspace.Starts = n.Starts
			if err := c.apply(c.intentRepo().KeepStarts(c.row.Slug, n.Base, n.Starts)); err != nil {
				return err
			}
			if err := c.applyOrErr(c.intentRepo().CatchUp(n.Base, n.Pushed == "")); err != nil {
				return err
			}
		}
		if n.Pushed != "" {
			if err := c.applyOrErr(c.intentRepo().TakeEdit(code.Change{From: c.visit.Tip, To: n.Pushed}, "")); err != nil {
				return err
			}
		}
		return c.editShipping(n.Note)
	})
}
