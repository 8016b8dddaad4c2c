package engine

import (
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/codeline"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// InMemory returns an engine for an intent that is never written, for [Engine.Plan] and [Engine.Preview].
func InMemory(project string, settings configs.Settings, request Request) (e *Engine, why string, err error) {
	p, chosen, err := choose(project, settings, request)
	if err != nil {
		return nil, "", err
	}
	plan, err := state.New(request.Text, chosen.Rows(p))
	if err != nil {
		return nil, "", err
	}
	plan.Set("Depth", chosen.Depth)
	r := record.InMemory(record.NewIntent(project, record.ActiveSpace(project), "new-intent"), plan)
	return newEngine(r, settings, p, codeline.New(project)), chosen.String(), nil
}

// Plan lists the stages that are left.
func (e *Engine) Plan() ([]lifecycle.Planned, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.workflow().Ahead()
}

// Preview returns an agent's first step in a stage, as it would be granted with the record as it stands.
func (e *Engine) Preview(slug, agent string) (*grant.Job, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.grantor.Preview(e.workflow(), slug, agent)
}

// Diff is what the open gate would change, as two patches.
type Diff struct {
	// Artifacts are compared with what the person last saw.
	Artifacts, Code string
	// Revised is true if the person has seen an earlier revision.
	Revised bool
}

// Diff describes the open gate's changes.
func (e *Engine) Diff() (diff Diff, err error) {
	err = e.Read(func(r *record.Record) error {
		row, _ := r.State.Current()
		v, err := r.Visit(row.Slug)
		if err != nil {
			return err
		}
		g := gate.Of(r.Snapshot(), row, v)
		if !g.IsOpen() {
			return refusal.New("no gate is open; `conductor status` says what the workflow waits for")
		}
		diff.Artifacts, diff.Revised = g.Diff()
		diff.Code, err = e.line(v).Diff()
		return err
	})
	return diff, err
}
