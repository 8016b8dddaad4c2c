package grant

import (
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/conduct/examine"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

func checkCommand(policy history.Policy) wire.Command {
	return wire.Command{Name: "check", Run: policy.Command(), TestReport: policy.TestReport}
}

// crossCheckTimeout bounds the check on a mix of old and new code, where the test for an endless loop never ends.
// It leaves room for a busy machine, and for tests whose results the usual check has had from a cache.
func crossCheckTimeout(v *history.Visit) time.Duration {
	return 30*time.Second + time.Duration(5*v.LongestCheck()*float64(time.Second))
}

// recoverMix makes the source of a job for evidence, or of the merge train, again if this clone lacks it. No ref keeps such a tree.
func (g *Grantor) recoverMix(w lifecycle.Workflow, v *history.Visit, move history.Move) error {
	if move.Mix.To == "" {
		return nil
	}
	if move.Track.Ensemble.InContest() {
		return nil // Its trees are kept.
	}
	repo, err := g.workspace.Require(w.Branches(), move.Track.Work.From, move.Track.Work.To)
	if err == nil && move.Action == history.RunMergeCheck {
		return examine.RecoverCars(repo, move.Cars)
	}
	if err == nil && (!repo.Recover(move.Mix.From) || !repo.Recover(move.Mix.To)) {
		_, err = examine.Track(repo, v.Policy, move.Track)
	}
	return err
}
