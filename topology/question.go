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
	Plan      Topic = "plan"
	Disputed  Topic = "dispute"
)

// ShowsPlan reports whether a question of this topic asks a person to agree to the artifacts as they stand.
func (t Topic) ShowsPlan() bool { return t == Consent || t == Plan }

// Question is something that only a person can settle.
type Question struct {
	// Key is unique within the ensemble.
	Key     string   `json:"key"`
	Topic   Topic    `json:"topic"`
	Agent   string   `json:"agent,omitempty"`
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
	Assumed string   `json:"assumed,omitempty"`
	// Several is true if the options do not exclude each other.
	Several bool `json:"several,omitempty"`
	// For a ruling: the dissent's id, and the two sides in their own words. For a dispute, Dissent is the proof's id.
	Dissent   string `json:"dissent,omitempty"`
	Objection string `json:"objection,omitempty"`
	Defence   string `json:"defence,omitempty"`
	// Ref is the id by which the lead groups an agent's question.
	Ref string `json:"ref,omitempty"`
	// Same are the other questions, or objections, that make this point. One answer settles them all.
	Same []Question `json:"same,omitempty"`

	// OffersContest is true in a question about a failed step that several attempts could take.
	OffersContest bool `json:"offers_contest,omitempty"`

	round   int
	open    bool
	carried bool
	answer  *Answer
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
		repeats := func(q Question) bool { return normalizeQuote(q.Text) == normalizeQuote(query.Text) }
		if o.Kind == Collate && slices.ContainsFunc(e.questions, func(q *Question) bool { return slices.ContainsFunc(q.Members(), repeats) }) {
			continue
		}
		e.asked[o.Agent]++
		e.questions = append(e.questions, &Question{
			Key: fmt.Sprintf("%d/%s/%d", e.rounds, o.Agent, i), Topic: FromAgent, Agent: o.Agent,
			Ref:  fmt.Sprintf("%s-q%d", e.nameOf(o.Agent), e.asked[o.Agent]),
			Text: query.Text, Options: query.Options, Assumed: query.Assumed, Several: query.Several,
			round: e.rounds, open: open, carried: !open,
		})
	}
	slices.SortStableFunc(e.questions, func(a, b *Question) int {
		return cmp.Or(a.round-b.round, e.rank(a.Agent)-e.rank(b.Agent))
	})
}

// Answer records a person's answer to an open question.
func (e *Ensemble) Answer(key string, answer Answer) {
	q := e.close(key)
	if q == nil {
		return
	}
	switch q.Topic {
	case FromAgent:
		q.answer = &answer
	case Ruling:
		q.answer = &answer
		e.endAll(q, Ruled, ruledBy(q, answer))
		if !e.due(Integrate) {
			e.todo = append(e.todo, solo(Integrate, e.stage.Lead))
		}
	case Disputed:
		e.answerDispute(q, answer)
	case Consent:
		e.answerConsent(answer)
	case Plan:
		e.answerPlan(answer)
	}
	e.settle()
}

// Defer closes an open question without a person, and leaves it or its dissent for the gate.
// A plan is then built as it stands. Consent cannot be deferred.
func (e *Ensemble) Defer(key string) {
	if slices.ContainsFunc(e.questions, func(q *Question) bool { return q.Key == key && q.Topic == Consent }) {
		return
	}
	q := e.close(key)
	if q == nil {
		return
	}
	switch q.Topic {
	case Ruling:
		e.endAll(q, Maintained, "Nobody was asked during autonomous Construction. The lead said: "+q.Defence)
	case Plan:
		e.answerPlan(Answer{})
	case Disputed: // The gate shows the proof with its dispute.
	default:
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
