package grant

import (
	"strconv"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/history"
)

// Trial makes a job outside any intent, which checks the working tree as it is. The job numbered 0 runs the setup afresh.
func (g *Grantor) Trial(referee decision.Referee, number int) (*Job, error) {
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
	j.ID, j.Stage, j.Step, j.Actor = "trial-"+strconv.Itoa(number), "doctor", "check", history.CheckActor
	j.Setup, j.Afresh, j.Warms = referee.Setup, number == 0, number == 0
	j.Commands = []bus.Command{{Name: "check", Run: referee.Check}}
	return j, nil
}
