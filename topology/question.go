package topology

import (
	"cmp"
	"fmt"
	"slices"
)

// Topic is what a question is about.
type Topic string

// The topics.
const (
	FromAgent Topic = "agent"
	Ruling    Topic = "ruling"
	Consent   Topic = "consent"
)

// Question is something that only a person can settle.
type Question struct {
	// Key is unique within the ensemble.
	Key     string   `json:"key"`
	Topic   Topic    `json:"topic"`
	Agent   string   `json:"agent,omitempty"`
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
	Assumed string   `json:"assumed,omitempty"`
	// For a ruling: the dissent's id, and the two sides in their own words.
	Dissent   string `json:"dissent,omitempty"`
	Objection string `json:"objection,omitempty"`
	Defence   string `json:"defence,omitempty"`

	round   int
	open    bool
	carried bool
}

// Answer is a person's reply: the letters of the options that they chose, their own words, or both.
type Answer struct {
	Choice string `json:"choice,omitempty"`
	Words  string `json:"words,omitempty"`
}

// Questions are those that hold up the work now.
func (e *Ensemble) Questions() []Question {
	if len(e.todo) == 0 || e.todo[0].kind != pause {
		return nil
	}
	return e.questionsWhere(func(q *Question) bool { return q.open })
}

// Unasked are the agents' questions that nobody answered, for the gate to show.
func (e *Ensemble) Unasked() []Question {
	return e.questionsWhere(func(q *Question) bool { return q.carried })
}

func (e *Ensemble) questionsWhere(keep func(*Question) bool) []Question {
	var found []Question
	for _, q := range e.questions {
		if keep(q) {
			found = append(found, *q)
		}
	}
	return found
}

func (e *Ensemble) noteQueries(o Outcome, open bool) {
	for i, query := range o.Report.Questions {
		e.questions = append(e.questions, &Question{
			Key: fmt.Sprintf("%d/%s/%d", e.rounds, o.Agent, i), Topic: FromAgent, Agent: o.Agent,
			Text: query.Text, Options: query.Options, Assumed: query.Assumed,
			round: e.rounds, open: open, carried: !open,
		})
	}
	slices.SortStableFunc(e.questions, func(a, b *Question) int {
		return cmp.Or(a.round-b.round, e.rank(a.Agent)-e.rank(b.Agent))
	})
}

func (e *Ensemble) askRuling(d *Dissent) {
	defence := cmp.Or(d.triage.Reason, "The lead gave no reason.")
	e.questions = append(e.questions, &Question{
		Key: "ruling/" + d.ID, Topic: Ruling, Agent: d.Agent, Dissent: d.ID, Objection: d.Text, Defence: defence,
		Text:    fmt.Sprintf("Rule on dissent %s.\n%s objects: %s\n%s answers: %s", d.ID, d.Agent, d.Text, e.stage.Lead, defence),
		Options: []string{"Follow the objection", "Keep the draft"},
		round:   e.rounds, open: true,
	})
}

// Answer records a person's answer to an open question.
func (e *Ensemble) Answer(key string, answer Answer) {
	q := e.close(key)
	if q == nil {
		return
	}
	switch q.Topic {
	case Ruling:
		e.dissent(q.Dissent).end(Ruled, "The person ruled: "+answer.Spell(q.Options))
		if !e.due(Integrate) {
			e.todo = append(e.todo, solo(Integrate, e.stage.Lead))
		}
	case Consent:
		e.answerConsent(answer)
	}
	e.settle()
}

// Defer closes an open question without a person, and leaves it or its dissent for the gate.
// Consent cannot be deferred.
//
// Deprecated: This serves Conductor's own scheduling. It keeps working, but no other program should need it.
func (e *Ensemble) Defer(key string) {
	if slices.ContainsFunc(e.questions, func(q *Question) bool { return q.Key == key && q.Topic == Consent }) {
		return
	}
	q := e.close(key)
	if q == nil {
		return
	}
	if q.Topic == Ruling {
		e.dissent(q.Dissent).end(Maintained, "Nobody was asked during autonomous Construction. The lead said: "+q.Defence)
	} else {
		q.carried = true
	}
	e.settle()
}

func (e *Ensemble) close(key string) *Question {
	for _, q := range e.questions {
		if q.Key == key && q.open {
			q.open = false
			return q
		}
	}
	return nil
}

// Spell writes an answer out in full, with the text of each chosen option.
//
// Deprecated: This serves Conductor's own scheduling. It keeps working, but no other program should need it.
func (a Answer) Spell(options []string) string {
	spelled := ""
	for _, letter := range a.Choice {
		if i := int(letter - 'A'); i >= 0 && i < len(options) {
			spelled += fmt.Sprintf("; %c. %s", letter, options[i])
		}
	}
	switch {
	case spelled == "":
		return a.Words
	case a.Words == "":
		return spelled[2:]
	}
	return spelled[2:] + " (" + a.Words + ")"
}
