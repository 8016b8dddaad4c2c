// Package status says where a workflow stands, for people and for programs. It writes nothing, and needs no pack.
package status

import (
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

// What a workflow is doing.
const (
	Running   = "running"
	Waiting   = "waiting"
	Parked    = "parked"
	Completed = "completed"
)

// What a workflow waits for.
const (
	ForGate      = "gate"
	ForQuestions = "questions"
	ForBudget    = "budget"
)

// Status is `status --json`.
type Status struct {
	Intent     string     `json:"intent"`
	Record     string     `json:"record"`
	Status     string     `json:"status"`
	WaitingFor string     `json:"waiting_for"`
	Stage      string     `json:"stage"`
	Stages     []Stage    `json:"stages"`
	Questions  []Question `json:"questions"`
	Gate       *Gate      `json:"gate"`

	Space   string       `json:"space"`
	Request string       `json:"request"`
	Scope   string       `json:"scope"`
	Depth   string       `json:"depth"`
	Cost    history.Cost `json:"cost"`
	Stale   []Stale      `json:"stale,omitempty"`
	// Units are those of the current stage.
	Units []Unit `json:"units,omitempty"`
}

// Stage is one row of the plan.
type Stage struct {
	Slug    string       `json:"slug"`
	State   string       `json:"state"`
	Phase   string       `json:"phase"`
	InScope bool         `json:"in_scope"`
	Cost    history.Cost `json:"cost,omitzero"`
}

// Question is one that waits for its answer.
type Question struct {
	ID      string   `json:"id"`
	Unit    string   `json:"unit"`
	Text    string   `json:"text"`
	Options []Option `json:"options"`

	Topic topology.Topic `json:"topic"`
	Agent string         `json:"agent,omitempty"`
	File  string         `json:"file"`
	// Objection and Defence are the two sides of a dissent that needs a ruling.
	Objection string `json:"objection,omitempty"`
	Defence   string `json:"defence,omitempty"`
}

// Option is one answer on offer.
type Option struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

// The parts that a gate shows too.
type (
	// Gate is all that a person should know before deciding.
	Gate = gate.Summary
	// Review is the worst verdict of a gate's units.
	Review = gate.Review
	// Unit is the progress of one unit.
	Unit = gate.Unit
)

// Stale is a completed stage whose inputs have changed since.
type Stale struct {
	lifecycle.Stale
	// Queued is true if an amendment under way will revise it.
	Queued bool `json:"queued,omitempty"`
}

// Source is a record that is held open, such as an engine's.
type Source interface {
	Read(look func(*record.Record) error) error
	Budget() configs.Budget
}

// Read is [Of] for the record as its source has it now.
func Read(source Source) (s *Status, err error) {
	budget := source.Budget()
	err = source.Read(func(r *record.Record) error {
		s, err = Of(r, budget)
		return err
	})
	return s, err
}

// Of reads the status of a record.
func Of(r *record.Record, budget configs.Budget) (*Status, error) {
	s := &Status{
		Intent: r.Name, Record: r.Dir(), Status: Running, Questions: []Question{}, Space: r.Space,
		Request: r.State.Request(), Scope: r.State.Get("Scope"), Depth: r.State.Get("Depth"), Cost: r.Ledger.Cost,
	}
	for _, row := range r.State.Rows() {
		stage := Stage{row.Slug, row.Mark.String(), row.Phase, row.Execute, r.Ledger.Stage(row.Slug).Cost}
		if !row.Execute && row.Mark == state.Pending {
			stage.State = state.Skipped.String()
		}
		s.Stages = append(s.Stages, stage)
	}
	for _, stale := range lifecycle.StaleStages(r.Snapshot()) {
		s.Stale = append(s.Stale, Stale{Stale: stale})
	}
	row, underWay := r.State.Current()
	if !underWay {
		s.Status = Completed
		return s, nil
	}
	visit, err := r.Visit(row.Slug)
	if err != nil {
		return nil, err
	}
	s.Stage, s.Units = row.Slug, unitsOf(visit)
	for i, stale := range s.Stale {
		s.Stale[i].Queued = visit.Entered.How == history.Amend && r.State.Index(stale.Stage) > r.State.Index(row.Slug)
	}
	for _, q := range visit.Open() {
		s.Questions = append(s.Questions, questionOf(q))
	}
	switch g := gate.Of(r.Snapshot(), row, visit); {
	case g.IsOpen():
		s.WaitingFor, s.Gate = ForGate, g.Summary()
	case len(s.Questions) > 0:
		s.WaitingFor = ForQuestions
	case s.Cost.Allowance(budget.Delegations, budget.USD) == 0:
		s.WaitingFor = ForBudget
	}
	if r.State.Parked() {
		s.Status = Parked
		markAborted(s.Units, visit)
	} else if s.WaitingFor != "" {
		s.Status = Waiting
	}
	return s, nil
}

// ID names the intent among those of all spaces.
func (s *Status) ID() string { return layout.Paths{Space: s.Space, Name: s.Intent}.ID() }

// Need says in a few words what a person is needed for, or is empty.
func (s *Status) Need() string {
	switch s.WaitingFor {
	case ForGate:
		return "the gate of " + s.Stage + " is open"
	case ForQuestions:
		return s.Stage + " has " + text.Count(len(s.Questions), "open question")
	case ForBudget:
		return "the budget is spent"
	}
	return ""
}

// unitsOf describes the named units of a visit.
func unitsOf(v *history.Visit) []Unit {
	var units []Unit
	for _, t := range v.Tracks {
		if t.Name != "" {
			units = append(units, gate.UnitOf(t))
		}
	}
	return units
}

// markAborted keeps the unit whose failure parked the workflow from showing as at work.
func markAborted(units []Unit, v *history.Visit) {
	for i, u := range units {
		if v.AwaitsRetry(v.Track(u.Name)) {
			units[i].State, units[i].Reason = "failed", "It is tried again when the workflow resumes."
		}
	}
}

func questionOf(q *decision.Question) Question {
	shown := Question{
		ID: q.ID, Unit: q.Unit, Text: q.Text, Options: []Option{},
		Topic: q.Topic, Agent: q.Agent, File: q.File, Objection: q.Objection, Defence: q.Defence,
	}
	for i, option := range q.Options {
		shown.Options = append(shown.Options, Option{questions.Letter(i), option})
	}
	return shown
}

// Remedy says what becomes of a stale stage.
func (s Stale) Remedy() string {
	if s.Queued {
		return "It is revised next, with its own gate."
	}
	return "Revise it with `conductor amend " + s.Stage + " \"…\"`."
}
