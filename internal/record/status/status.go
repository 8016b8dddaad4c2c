// Package status says where a workflow stands, for people and for programs. It writes nothing, and needs no pack.
package status

import (
	"math"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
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
	s.Stale = StaleStages(r)
	row, underWay := r.State.Current()
	if !underWay {
		s.Status = Completed
		return s, nil
	}
	visit, err := r.Visit(row.Slug)
	if err != nil {
		return nil, err
	}
	s.Stage, s.Units = row.Slug, Units(visit)
	for i, stale := range s.Stale {
		s.Stale[i].Queued = visit.Entered.How == history.Amend && r.State.Index(stale.Stage) > r.State.Index(row.Slug)
	}
	for _, q := range visit.Open() {
		s.Questions = append(s.Questions, questionOf(q))
	}
	switch {
	case row.Mark == state.Awaiting || row.Mark.Active() && visit.Gate != nil:
		s.WaitingFor, s.Gate = ForGate, GateOf(r, row, visit)
	case len(s.Questions) > 0:
		s.WaitingFor = ForQuestions
	case Allowance(budget, s.Cost) == 0:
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
func (s *Status) ID() string { return record.Intent{Space: s.Space, Name: s.Intent}.ID() }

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

// Allowance is how many more delegations a budget allows.
func Allowance(budget configs.Budget, spent history.Cost) int {
	switch {
	case budget.USD > 0 && spent.USD >= budget.USD:
		return 0
	case budget.Delegations > 0:
		return max(budget.Delegations-spent.Delegations, 0)
	}
	return math.MaxInt
}

func questionOf(q *history.Question) Question {
	shown := Question{ID: q.ID, Unit: q.Unit, Text: q.Text, Options: []Option{}, Topic: q.Topic, Agent: q.Agent, File: q.File, Objection: q.Objection, Defence: q.Defence}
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
