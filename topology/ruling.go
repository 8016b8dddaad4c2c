package topology

import (
	"cmp"
	"fmt"
)

// askRuling puts dissents that make one point to a person, in the words of the first.
func (e *Ensemble) askRuling(group []*Dissent) {
	d := group[0]
	q := &Question{
		Key: "ruling/" + d.ID, Topic: Ruling, Agent: d.Agent, Dissent: d.ID, Objection: d.Text, Defence: d.triage.Reason,
		Options: []string{"Follow the objection", "Keep the draft"},
		round:   e.rounds, open: true,
	}
	for _, other := range group[1:] {
		q.Defence = cmp.Or(q.Defence, other.triage.Reason)
		q.Same = append(q.Same, Question{Topic: Ruling, Agent: other.Agent, Dissent: other.ID, Text: other.Text})
	}
	q.Defence = cmp.Or(q.Defence, "The lead gave no reason.")
	q.Text = fmt.Sprintf("Rule on dissent %s.\n%s objects: %s\n%s answers: %s", d.ID, d.Agent, d.Text, e.stage.Lead, q.Defence)
	e.questions = append(e.questions, q)
}

// endAll ends each dissent that a ruling is about.
func (e *Ensemble) endAll(ruling *Question, fate Fate, reason string) {
	for _, member := range ruling.Members() {
		e.dissent(member.Dissent).end(fate, reason)
	}
}

func ruledBy(ruling *Question, answer Answer) string {
	return "The person ruled: " + answer.Spell(ruling.Options)
}
