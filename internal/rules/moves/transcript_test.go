package moves_test

import (
	"testing"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/rules/rulestest"
)

func TestTranscripts(t *testing.T) {
	rulestest.Run(t, rulestest.Commands{
		"answers": func(s *rulestest.Script) {
			_, v := s.Current()
			for _, q := range v.Questions {
				s.Printf("%s: %s", q.ID, q.Answer.Spell(q.Options))
			}
		},
		"launch": func(s *rulestest.Script) { s.Write(s.Moves().Launch(s.Job("lead"))) },
		"cancel": func(s *rulestest.Script) {
			s.Write(s.Moves().Cancel(s.Job(s.Subject()), s.Text("note")))
			s.Settle()
		},
		"budget": func(s *rulestest.Script) {
			s.Hints.Budget = configs.Budget{Delegations: s.Int("delegations", 0), USD: float64(s.Int("usd", 0))}
		},
	})
}
