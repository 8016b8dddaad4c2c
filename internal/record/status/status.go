// Package status says where a workflow stands, for people and for programs. It writes nothing, and needs no pack.
package status

import (
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/state"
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
	Intent string `json:"intent"`
	// Record is the intent's folder, within the project.
	Record string `json:"record"`
	// Status is running, waiting, parked or completed.
	Status string `json:"status"`
	// WaitingFor is gate, questions or budget, or empty.
	WaitingFor string `json:"waiting_for"`
	// Stage is the slug of the current stage.
	Stage  string  `json:"stage"`
	Stages []Stage `json:"stages"`
	// Questions are those that wait for an answer. That of a failed Bolt is here while the others are still running.
	Questions []Question `json:"questions"`
	// Gate is null unless one is open.
	Gate *Gate `json:"gate"`

	Space string `json:"space"`
	// Request is the person's words that started the intent.
	Request string       `json:"request"`
	Scope   string       `json:"scope"`
	Depth   string       `json:"depth"`
	Cost    history.Cost `json:"cost"`
	// DayCost is set while the daily budget is spent, and is that of all intents in the last 24 hours.
	DayCost *history.Cost `json:"day_cost,omitempty"`
	// Ticket is the one that the intent was started from, if any.
	Ticket *pull.Ticket `json:"ticket,omitempty"`
	// Stale are the completed stages whose inputs have changed since.
	Stale []Stale `json:"stale,omitempty"`
	// Archived is true for an intent that was set aside. Unless it is completed, its status is parked.
	Archived bool `json:"archived,omitempty"`
	// HalfLanded is true while approved code is only partly in the working tree.
	HalfLanded bool `json:"half_landed,omitempty"`
	// Repos are the folders of the intent's other repositories.
	Repos []string `json:"repos,omitempty"`
	// LeftOut are the folders of the repositories that it does not work in.
	LeftOut []string `json:"repos_left_out,omitempty"`
	// Unlanded are the repositories that a half landing has yet to reach, with "." for the project's own.
	Unlanded []string `json:"unlanded_repos,omitempty"`
	// Branch is the one that holds the intent's code, once there is any.
	Branch string `json:"branch,omitempty"`
	// PullRequest is null until there is one. Of several, it is the first that is open. Its state is that of the last ship or sync.
	PullRequest *pull.Ref `json:"pull_request"`
	// ShippingDue is true while a person's decision to ship is not fully carried out.
	ShippingDue bool `json:"shipping_due,omitempty"`
	// PullRequests are the pull requests of an intent with several repositories, in the order in which to merge.
	PullRequests []pull.Placed `json:"pull_requests,omitempty"`
	// Units are the units of the current stage.
	Units []Unit `json:"units,omitempty"`
}

// Stage is one row of the plan.
type Stage struct {
	Slug  string           `json:"slug"`
	State state.StageState `json:"state"`
	Phase string           `json:"phase"`
	// InScope is false for a stage that the plan leaves out.
	InScope bool         `json:"in_scope"`
	Cost    history.Cost `json:"cost,omitzero"`
}

// Question is one that waits for its answer.
type Question struct {
	// ID is what `answer` takes, such as Q1.
	ID      string   `json:"id"`
	Unit    string   `json:"unit"`
	Text    string   `json:"text"`
	Options []Option `json:"options"`

	// Topic is the kind of question.
	Topic topology.Topic `json:"topic"`
	Agent string         `json:"agent,omitempty"`
	// File is the questions file, in which it can be answered too.
	File string `json:"file"`
	// Objection is one side of a dissent that needs a ruling.
	Objection string `json:"objection,omitempty"`
	// Defence is the lead's side of it.
	Defence string `json:"defence,omitempty"`
	// Assumed is the answer that `answer --assumed` gives.
	Assumed string `json:"assumed,omitempty"`
	// Agents are all that have raised the point.
	Agents []string `json:"agents,omitempty"`
	// Same are the words of each of them but the first.
	Same []Raised `json:"same,omitempty"`
	// OwnWords is true if an answer may do without a letter.
	OwnWords bool `json:"own_words"`
	// Several is true if the question asks for all options that apply.
	Several bool `json:"several,omitempty"`
}

// Assumptions counts the questions whose agents have said what they assumed.
func Assumptions(questions []Question) (count int) {
	for _, q := range questions {
		if q.Assumed != "" {
			count++
		}
	}
	return count
}

// Raised is a question or an objection in one agent's own words.
type Raised struct {
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	Text    string `json:"text"`
	Assumed string `json:"assumed,omitempty"`
}

// Option is one answer on offer.
type Option struct {
	// Key is the letter to answer with.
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

// ID names the intent among those of all spaces.
func (s *Status) ID() string { return layout.Paths{Space: s.Space, Name: s.Intent}.ID() }

// Word is the status as a person would say it.
func (s *Status) Word() string {
	if s.Archived {
		return "archived"
	}
	return s.Status
}

// Need says in a few words what a person is needed for, or is empty.
func (s *Status) Need() string {
	switch s.WaitingFor {
	case ForGate:
		return "the gate of " + s.Stage + " is open"
	case ForQuestions:
		return s.Stage + " has " + text.Count(len(s.Questions), "open question")
	case ForBudget:
		if s.DayCost != nil {
			return "the daily budget is spent"
		}
		return "the budget is spent"
	}
	return ""
}

// NeedID differs for each thing that a person can be needed for.
func (s *Status) NeedID() string {
	switch {
	case s.Gate != nil:
		return s.Gate.ID
	case len(s.Questions) > 0 && s.WaitingFor != ForBudget:
		return s.Stage + s.Questions[len(s.Questions)-1].ID
	}
	return s.Need()
}

// Spent is the cost that has used up the budget.
func (s *Status) Spent() string {
	if s.DayCost != nil {
		return s.DayCost.String() + " in the last 24 hours"
	}
	return s.Cost.String()
}

// Remedy says what becomes of a stale stage.
func (s Stale) Remedy() string {
	if s.Queued {
		return "It is revised next, with its own gate."
	}
	return "Revise it with `conductor amend " + s.Stage + " \"…\"`."
}
