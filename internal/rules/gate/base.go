package gate

import (
	"cmp"
	"fmt"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// HaveMended sends work back whose check fails together with its newer base, and withdraws the gate if it is open.
func (g Gate) HaveMended() (l writes.List) {
	v := g.visit
	unit := v.Keeper(nil).Name
	l.Note(v.Stage, audit.NewMergedIn(cmp.Or(unit, g.record.Name), "The check fails with the new commits of "+v.MetBase, v.Gate != nil),
		history.Fact{MergedIn: &history.MergedIn{Withdraws: true}})
	feedback := fmt.Sprintf("The branch %s has moved on, and the source now has its new commits. With them, the check `%s` fails. Make it pass:\n%s",
		v.MetBase, v.Policy.Check, v.TipCheck().Output)
	l.Note(v.Stage, audit.NewOwnDecision(v.Stage, "Have the lead make the check pass"), history.Fact{Revised: &history.Revised{Units: []string{unit}, Feedback: feedback}})
	return l
}
