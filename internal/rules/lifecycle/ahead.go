package lifecycle

import (
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// Planned is one stage that lies ahead.
type Planned struct {
	Slug    string
	Cast    topology.Stage
	PerUnit bool
	// Delegations is the least that the stage takes: with no dissent, revision or retry.
	Delegations int
}

// Ahead lists the stages that are left.
func (w Workflow) Ahead() ([]Planned, error) {
	var ahead []Planned
	for _, row := range w.Plan.Rows() {
		if row.Initializes() || !row.Unfinished() {
			continue
		}
		s, err := w.Stage(row.Slug)
		if err != nil {
			return nil, err
		}
		units, err := w.Units(s)
		if err != nil {
			return nil, err
		}
		steps := history.StepsWithoutDissent(s.Cast())
		ahead = append(ahead, Planned{Slug: s.Slug, Cast: s.Cast(), PerUnit: s.PerUnit(), Delegations: len(steps) * len(units)})
	}
	return ahead, nil
}
