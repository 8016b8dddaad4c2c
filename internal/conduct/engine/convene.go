package engine

import (
	"cmp"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

// A ReviewInput is the change and the documents that a convened ensemble works on.
type ReviewInput struct {
	Task string
	// Files are of the machine.
	Files []string
	// Change, if set, is to be reviewed, with all the source in view. Documents describe it.
	Change    code.Change
	Documents map[string]string
	// Base is set if the change is a pull request, and is the branch that it is for.
	Base string
	// Stranger is as in a [Request].
	Stranger string
}

// Convene makes the record of one ensemble. It has no gate, and changes no source.
func Convene(project string, settings configs.Settings, cast topology.Stage, m ReviewInput) (*Engine, error) {
	p, err := pack.For(project, settings)
	if err != nil {
		return nil, err
	}
	s, err := lifecycle.Convene(p, cast)
	if err != nil {
		return nil, err
	}
	documents, err := record.ReadDocuments(m.Files)
	if err != nil {
		return nil, err
	}
	row := state.Row{Slug: s.Slug, Phase: s.Phase, Mark: state.Pending, Execute: true}
	intent := newIntent{space: layout.ConveneSpace, request: m.Task, scope: s.Slug, depth: "Standard", rows: []state.Row{row}, documents: documents}
	return intent.create(&workspace.Opener{Project: project}, settings, p, func(c *change) error {
		c.reviewed = m.Change
		if m.Base != "" {
			if err := c.editShipping(func(s *pull.Shipping) { s.Base, s.Stranger = m.Base, m.Stranger }); err != nil {
				return err
			}
		}
		started := c.workflow().BringIn(m.Documents)
		started.Add(c.workflow().StartStage(row, history.Entered{}))
		if err := c.apply(started); err != nil {
			return err
		}
		if err := c.loadCurrentStage(); err != nil {
			return err
		}
		return c.beginStage(s, false)
	})
}

// reconvene returns the stage of a convened ensemble that is visited again. Only its first visit has its cast, and the change to review.
func (c *change) reconvene() (*pack.Stage, error) {
	_, visits, err := c.engine.record.History()
	if visits = history.OnlyBegun(visits); err != nil || len(visits) == 0 {
		return nil, cmp.Or(err, refusal.New("the record does not say who was convened; use %s again", next.Convene))
	}
	c.reviewed = visits[0].Reviewed
	return lifecycle.Convene(c.engine.pack, visits[0].Cast)
}
