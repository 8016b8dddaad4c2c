package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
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

// Imagine returns an engine for an intent that exists only in memory, for [Engine.Plan] and [Engine.Preview].
func Imagine(project string, settings configs.Settings, request Request) (e *Engine, why string, err error) {
	e = &Engine{Intent: record.Intent{Project: project, Space: record.ActiveSpace(project), Name: "new-intent"}, settings: settings}
	if e.pack, err = pack.Open(project, settings.Pack); err != nil {
		return nil, "", err
	}
	chosen, err := choose(e.pack, request)
	if err != nil {
		return nil, "", err
	}
	plan, err := state.New(request.Text, chosen.rows(e.pack))
	if err != nil {
		return nil, "", err
	}
	plan.Set("Depth", chosen.depth)
	e.record = record.InMemory(e.Intent, plan)
	return e, chosen.String(), nil
}

// Plan lists the stages that are left.
func (e *Engine) Plan() (plan []Planned, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, row := range e.record.State.Rows() {
		if row.Phase == state.Phases[0] || !row.Mark.Active() && (!row.Execute || row.Mark != state.Pending) {
			continue
		}
		s, err := e.stage(row.Slug)
		if err != nil {
			return nil, err
		}
		units, err := e.unitsOf(s)
		if err != nil {
			return nil, err
		}
		plan = append(plan, Planned{s.Slug, s.Cast(), s.PerUnit(), len(history.SmoothRun(s.Cast())) * len(units)})
	}
	return plan, nil
}

// Preview returns an agent's first step in a stage, and all that it would be granted as the record stands.
func (e *Engine) Preview(slug, name string) (j *Job, granted []string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	row, planned := e.record.State.Row(strings.ToLower(slug))
	s, err := e.stage(row.Slug)
	if !planned || row.Phase == state.Phases[0] {
		return nil, nil, Misuse("%q is no stage that agents work on; `conductor run --dry-run` lists them", slug)
	} else if err != nil {
		return nil, nil, err
	}
	agent, err := e.pack.Agent(name)
	if err != nil {
		return nil, nil, misuse{err}
	}
	steps := history.SmoothRun(s.Cast())
	at := slices.IndexFunc(steps, func(step topology.Step) bool { return step.Agent == agent.Name })
	if at < 0 {
		return nil, nil, Misuse("%s has no step of its own in %s; try the lead, %s", agent.Name, s.Slug, s.Lead)
	}
	units, err := e.unitsOf(s)
	if err != nil {
		return nil, nil, err
	}
	track := &history.TrackPlan{Unit: swarm.Unit{Name: units[0].Name, Kind: units[0].Kind}, Dir: e.StageDir(row, units[0].Name)}
	track.Owed, track.Optional = s.Artifacts(track.Kind)
	v := &history.Visit{Stage: s.Slug}
	v.Apply(history.Fact{Begun: e.outline(row, s, track)})
	if j, err = e.prepare(row, v, history.Move{Action: history.RunStep, Track: v.Tracks[0], Step: steps[at]}); err != nil {
		return nil, nil, err
	}
	for _, l := range j.lists {
		granted = slices.AppendSeq(granted, maps.Keys(l.holds))
	}
	return j, slices.Sorted(slices.Values(append(granted, j.Sees()...))), nil
}
