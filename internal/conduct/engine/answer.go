package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// Answer records answers, as they were typed, by the ids of their questions. With none, it takes those in the questions files.
func (e *Engine) Answer(person Person, stage string, typed map[string]string) error {
	return e.change(func(c *change) error {
		if err := c.focusUnfinished(); err != nil {
			return err
		}
		open := c.visit.Open()
		if len(open) == 0 || stage != "" && stage != c.row.Slug {
			return Refuse("no such question is open; `conductor status` says what the workflow waits for")
		}
		if len(typed) == 0 {
			typed = c.writtenAnswers(open)
		}
		replies, err := interpret(open, typed)
		if err != nil {
			return err
		}
		proof, err := c.authorise(person)
		if err != nil {
			return err
		}
		for _, q := range open {
			if reply, given := replies[q.ID]; given {
				err = cmp.Or(err, c.answer(q, reply, proof))
			}
		}
		return err
	})

}

func (c *change) writtenAnswers(open []*history.Question) map[string]string {
	typed := map[string]string{}
	for _, q := range open {
		file, _ := c.Bytes(q.File)
		for _, block := range questions.Parse(file) {
			if block.ID == q.ID && strings.Trim(block.Answer, "_ ") != "" {
				typed[q.ID] = block.Answer
			}
		}
	}
	return typed
}

func interpret(open []*history.Question, typed map[string]string) (map[string]topology.Answer, error) {
	if len(typed) == 0 {
		return nil, Refuse("%s holds no answer to %s; write one after its [Answer]: tag, or run `conductor answer %[2]s=A`", open[0].File, open[0].ID)
	}
	replies := map[string]topology.Answer{}
	for _, id := range slices.Sorted(maps.Keys(typed)) {
		at := slices.IndexFunc(open, func(q *history.Question) bool { return strings.EqualFold(q.ID, id) })
		if at < 0 {
			return nil, Refuse("%s is no open question; answer %s, which `conductor status` shows", id, open[0].ID)
		}
		q := open[at]
		reply, err := questions.Interpret(typed[id], q.Options)
		switch {
		case err != nil:
			return nil, Misuse("%s: %w", q.ID, err)
		case q.Topic != topology.FromAgent && len(reply.Choice) > 1, reply.Choice == "" && (q.Topic == history.Autonomy || q.Topic == history.RedStart):
			return nil, Misuse("%s takes exactly one of its letters, such as %[1]s=A", q.ID)
		}
		replies[q.ID] = reply
	}
	return replies, nil
}

func (c *change) answer(q *history.Question, reply topology.Answer, proof proof) error {
	spelled := reply.Spell(q.Options)
	if file, err := c.Bytes(q.File); err == nil {
		c.Write(q.File, string(questions.Fill(file, q.ID, spelled)))
	}
	draft := proof.sign(c.entry(audit.QuestionAnswered).With("Details", q.ID+": "+spelled).With(history.QuestionField, q.ID).Maybe("Unit", q.Unit))
	if q.Topic == history.NoCheck {
		referee := *cmp.Or(q.Proposal, &history.Referee{})
		switch reply.Choice {
		case "":
			referee.Check = strings.Trim(reply.Words, "`")
		case "B":
			referee = history.Referee{}
		}
		encoded, _ := json.Marshal(referee)
		draft.With(history.CheckField, string(encoded))
	}
	c.note(draft, history.Fact{Unit: q.Unit, Answered: &history.Answered{ID: q.ID, Answer: reply}})
	switch {
	case q.Topic == history.Autonomy:
		c.Log(c.entry(audit.AutonomyModeSet).With("Mode", c.visit.Mode))
		c.State.SetOptional("Construction Autonomy Mode", c.visit.Mode, "Last Updated")
	case q.Topic == history.Failure && reply.Choice == "C", q.Topic == history.RedStart && reply.Choice == "B":
		c.park()
	case q.Topic == history.Failure && reply.Choice == "B" && c.visit.Bolts():
		c.Log(c.worktreeEntry(audit.WorktreeDiscarded, c.visit.Track(q.Unit)).With("Reason", "Skipped; its work stays on "+c.engine.workBranch(q.Unit)))
	case q.Topic == history.Compose && reply.Choice != "":
		return c.recompose(reply.Choice == "A")
	}
	return nil
}
