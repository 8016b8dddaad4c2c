package history

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

// The topics of the conductor's own questions.
const (
	Failure  topology.Topic = "failure"
	Autonomy topology.Topic = "autonomy"
	NoCheck  topology.Topic = "check"
	RedStart topology.Topic = "baseline"
	Compose  topology.Topic = "scope"
)

// Question is a question that was put to a person.
type Question struct {
	ID   string `json:"id"`
	Unit string `json:"unit,omitempty"`
	topology.Question
	// File is the questions file that holds it.
	File string `json:"file"`
	// Proposal is what answer A to a question about the check stands for.
	Proposal *Referee `json:"proposal,omitempty"`

	Answer *topology.Answer `json:"-"`
}

// Referee is how source is prepared and checked.
type Referee struct {
	Check string   `json:"check,omitempty"`
	Setup string   `json:"setup,omitempty"`
	Copy  []string `json:"copy,omitempty"`
}

// Open returns the questions that have no answer.
func (v *Visit) Open() []*Question {
	var open []*Question
	for _, q := range v.Questions {
		if q.Answer == nil {
			open = append(open, q)
		}
	}
	return open
}

// withdraw forgets those of a track's open questions that no longer need an answer.
func (v *Visit) withdraw(t *Track, moot func(*Question) bool) {
	v.Questions = slices.DeleteFunc(v.Questions, func(q *Question) bool { return q.Unit == t.Name && q.Answer == nil && moot(q) })
}

func (v *Visit) answer(a Answered) {
	at := slices.IndexFunc(v.Questions, func(q *Question) bool { return q.ID == a.ID && q.Answer == nil })
	if at < 0 {
		return
	}
	q := v.Questions[at]
	q.Answer = &a.Answer
	switch t := v.byUnit[q.Unit]; q.Topic {
	case Autonomy:
		v.Mode = map[string]string{"A": Autonomous, "B": Gated}[a.Choice]
	case RedStart:
		if v.goOnRed = a.Choice == "A"; !v.goOnRed {
			v.Baseline = nil
			v.baseline.Number++
			v.awaitRepairs(nil)
		}
	case Failure:
		v.settleFailure(t, a.Answer)
	case Compose:
		if a.Choice == "" {
			v.revise(&Revised{Units: []string{""}, Feedback: a.Words})
		}
	case NoCheck:
	default:
		t.Ensemble.Answer(q.Key, a.Answer)
	}
}

// settleFailure acts on "retry", "skip" or "stop". A workflow that stopped retries when it resumes.
func (v *Visit) settleFailure(t *Track, a topology.Answer) {
	if v.Repairs = 0; a.Choice != "B" {
		t.resetFailures()
		for _, step := range t.Ensemble.Steps() {
			try := t.tries[step.Agent]
			try.Note = cmp.Or(a.Words, try.Note)
			t.tries[step.Agent] = try
		}
		v.awaitRepairs(t)
		return
	}
	reason := "Skipped by the person after it failed. " + t.Failure(0)
	if !v.Bolts() || len(v.Tracks) == 1 {
		if t.Name == "" || len(v.Tracks) == 1 {
			v.SkipReason = reason
		}
		t.Skipped = reason
		return
	}
	if t.Skipped = reason; len(t.Merges) > 0 {
		t.Skipped = "Only its revision was skipped: the code that it merged before is part of this work. " + t.Failure(0)
		return
	}
	for _, name := range swarm.Dependants(v.Units(), t.Name) {
		if dependant := v.byUnit[name]; !dependant.Over() {
			dependant.Skipped, dependant.orphaned = "It depends on "+t.Name+", which was skipped.", true
		}
	}
}

// AwaitsRetry reports whether a track has failed, and no conductor has taken it up again yet.
func (v *Visit) AwaitsRetry(t *Track) bool { return slices.Contains(v.mended, t) }

func (v *Visit) awaitRepairs(t *Track) {
	if v.Source != "" {
		v.mended = append(v.mended, t)
	}
}
