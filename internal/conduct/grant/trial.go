package grant

import (
	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/history"
)

// Trial makes a job outside any intent, which runs the setup afresh and then the check, on the working tree as it is.
func (g *Grantor) Trial(referee decision.Referee) (*Job, error) {
	tree, err := g.code.Snapshot()
	if err != nil {
		return nil, err
	}
	around, err := g.surround(tree, referee.Copy)
	if err != nil {
		return nil, err
	}
	view, err := g.code.ViewOf(code.Branches{}, code.Change{From: tree, To: tree}, false)
	if err != nil {
		return nil, err
	}
	j := g.newJob(view, around)
	j.ID, j.Stage, j.Step, j.Actor = "trial", "doctor", "check", history.CheckActor
	j.Setup, j.Afresh, j.Warms = referee.Setup, true, true
	j.Commands = []bus.Command{{Name: "check", Run: referee.Check}}
	return j, nil
}
