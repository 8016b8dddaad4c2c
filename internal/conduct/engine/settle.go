package engine

import (
	"cmp"
	"time"

	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/moves"
)

// settle makes the conductor's own moves until only jobs are left, and returns those.
func (c *change) settle() ([]history.Move, error) {
	for {
		if err := c.loadCurrentStage(); err != nil {
			return nil, err
		}
		if c.tx.State.Archived() {
			return nil, nil
		}
		// A person waits for these jobs, which are about the gate as it stands. So they come before all that could withdraw it.
		if c.visit != nil && c.visit.JobsAtGate() != nil {
			return c.visit.JobsAtGate(), nil
		}
		// A stage at work runs on to its gate when it is parked, unless that was the answer to a failure.
		runsOn := c.engine.working == c.row.Slug && (c.visit == nil || !c.visit.AnyAwaitsRetry())
		if c.engine.keptToGate || c.tx.State.Parked() && !runsOn {
			return nil, nil
		}
		moved, jobs, err := c.settleOnce()
		if err != nil || !moved {
			return jobs, err
		}
	}
}

func (c *change) settleOnce() (moved bool, jobs []history.Move, err error) {
	switch {
	case c.visit == nil && c.tx.State.Finished():
		return false, nil, nil
	case c.visit == nil:
		return false, nil, c.apply(c.workflow().Complete())
	case c.row.Mark == state.Pending:
		return true, nil, c.take(c.workflow().Enter(c.row))
	case c.visit.Begun == nil:
		return true, nil, c.begin(false)
	}
	agenda, err := c.dueMoves()
	if err != nil {
		return false, nil, err
	}
	if g := c.gate(); g.Disagreed() {
		return false, nil, c.applyOrErr(g.Backfill())
	}
	if c.visit.Gate != nil {
		moved, err = c.recheckGate()
		return moved, c.visit.JobsAtGate(), err
	}
	for _, move := range agenda {
		if move.Job() && !c.nothingToSense(move) {
			jobs = append(jobs, move)
			continue
		}
		moved = true
		// A merge moves the tip, and a rebase the train, so what else was due must be asked again.
		if err = c.make(move); err != nil || move.Action == history.Finish || move.Action == history.FinishTogether || move.Action == history.Rebase {
			break
		}
	}
	return moved, jobs, err
}

// nothingToSense spares a worker a run of sensors that match no file.
func (c *change) nothingToSense(move history.Move) bool {
	if move.Action != history.RunSensors {
		return false
	}
	commands, err := c.engine.grantor.SensorCommands(c.workflow(), c.visit, move.Track)
	return err == nil && commands == nil
}

func (c *change) make(move history.Move) error {
	switch t := move.Track; move.Action {
	case history.RunSensors:
		return c.noteReadings(t.Name, &history.Sensed{Commands: true}, nil)
	case history.Start:
		return c.apply(c.moves().Start(t, c.slots))
	case history.Defer:
		return c.apply(c.moves().Defer(t, move.Question))
	case history.Halt:
		return c.apply(c.moves().Halt(t))
	case history.Rebase:
		return c.applyOrErr(c.intentRepo().Rebase(t))
	case history.Examine:
		return c.applyOrErr(c.intentRepo().Examine(t))
	case history.Tell:
		return c.apply(c.moves().Tell(t))
	case history.Join:
		return c.applyOrErr(c.intentRepo().Join(t))
	case history.ExamineAttempts:
		return c.applyOrErr(c.intentRepo().ExamineAttempts(t))
	case history.Rank:
		return c.apply(c.moves().Rank(t))
	case history.Choose:
		return c.choose(t)
	case history.MergeIn:
		return c.mergeAfterWait(t)
	case history.Finish:
		return c.finish(t)
	case history.Couple:
		return c.applyOrErr(c.intentRepo().Couple(move))
	case history.FinishTogether:
		return c.finishTogether(move.Cars)
	case history.Ask:
		return c.ask(move)
	case history.OpenGate:
		return c.reachGate(move.Bolt)
	case history.SkipStage:
		return c.skip(lifecycle.Departure{Row: c.row, Visit: c.visit}, c.visit.SkipReason)
	}
	return nil
}

func (c *change) mergeAfterWait(t *history.Track) error {
	if err := c.tx.LockProject(); err != nil {
		return err
	}
	merged, startAgain, err := c.intentRepo().MergeAfterWait(t)
	if err := c.applyOrErr(merged, err); err != nil || !startAgain {
		return err
	}
	return c.apply(c.workflow().StartStage(c.row, history.Entered{}))
}

func (c *change) finish(t *history.Track) error {
	finished, merge, err := c.intentRepo().Merge(t)
	if finished != nil {
		merge.Add(c.moves().Finish(t, *finished))
	}
	return c.applyOrErr(merge, err)
}

func (c *change) finishTogether(cars []*history.Car) error {
	finished, merge, err := c.intentRepo().MergeTogether(cars)
	if err := c.applyOrErr(merge, err); err != nil || finished == nil {
		return err
	}
	return c.apply(c.moves().FinishTogether(cars, finished))
}

func (c *change) ask(move history.Move) error {
	e := c.engine
	hints := moves.Hints{Budget: e.settings.Budget}
	if move.Question.Topic == decision.Check {
		tree := c.visit.StartingTrees.Approved
		if move.Track != nil {
			tree = cmp.Or(move.Mix.To, move.Track.Work.To)
		}
		repo, err := e.workspace.Require(c.tx.Snapshot().Branches(), tree)
		if err != nil {
			return err
		}
		if hints.Proposal, err = repo.ProposeCheck(tree, c.tx.State.VerificationCommand()); err != nil {
			return err
		}
	}
	return c.apply(c.moves().Ask(move, hints))
}

// reachGate opens the gate of work that is done, unless a guard sends some of it back.
func (c *change) reachGate(bolt string) error {
	if moved, err := c.mergeNewerCode(); err != nil || moved {
		return err
	}
	g, lifted := c.gate().For(bolt), c.engine.environment.lifted
	switch lacks := g.Lacks(lifted); {
	case len(lacks) > 0:
		return c.apply(g.SendBack(lacks))
	case c.visit.OwesMending():
		return c.apply(g.HaveMended())
	case c.tx.Convened():
		adjourned := g.Adjourn()
		adjourned.Add(c.workflow().Complete())
		return c.apply(adjourned)
	case c.row.Slug == lifecycle.ComposeStage:
		return c.ask(history.AskAbout(c.visit.Tracks[0], decision.Scope))
	}
	if err := c.applyOrErr(c.intentRepo().NoteLostLandings()); err != nil {
		return err
	}
	size, err := c.intentRepo().Size()
	return c.applyOrErr(c.gate().For(bolt).Open(lifted, size), err)
}

func (c *change) mergeCommits() (moved bool, err error) {
	merged, moved, err := c.intentRepo().MergeCommits()
	return moved, c.applyOrErr(merged, err)
}

// mergeNewerCode takes in all that the check must see before a gate may show it.
func (c *change) mergeNewerCode() (moved bool, err error) {
	if moved, err := c.mergeCommits(); err != nil || moved {
		return moved, err
	}
	return c.mergeOthersLandings()
}

func (c *change) mergeOthersLandings() (moved bool, err error) {
	if v := c.visit; v.Policy.Check == "" || v.Landing().Empty() || !c.engine.landsInWorkingTree(v) {
		return false, nil
	}
	if err := c.tx.LockProject(); err != nil {
		return false, err
	}
	merged, moved, err := c.intentRepo().MergeOthersLandings(c.othersLandings())
	return moved, c.applyOrErr(merged, err)
}

// othersLandings are those that the visit under way may not have met. The margin is for a clock that has been set back.
func (c *change) othersLandings() []history.Landing {
	return c.tx.OthersLandings(time.Unix(0, c.tx.Ledger.Stage(c.row.Slug).Since).Add(-time.Hour))
}

// recheckGate withdraws an open gate whose code has changed, or whose evidence has gone.
func (c *change) recheckGate() (moved bool, err error) {
	if moved, err := c.mergeNewerCode(); err != nil || moved {
		return moved, err
	}
	g := c.gate()
	if lacks := g.Lacks(c.engine.environment.lifted); len(lacks) > 0 {
		return true, c.apply(g.SendBack(lacks))
	}
	if c.visit.OwesMending() {
		return true, c.apply(g.HaveMended())
	}
	if c.row.Mark != state.Awaiting {
		return false, c.apply(g.Reopen())
	}
	return false, nil
}
