package engine

import (
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/verdict"
)

// findJob returns a job's move if the history still calls for it. This is what accepts each result only once.
func (c *change) findJob(key, actor string) (move history.Move, due bool, err error) {
	if err := c.loadCurrentStage(); err != nil || c.visit == nil || c.visit.Begun == nil {
		return move, false, err
	}
	if err := c.configure(); err != nil {
		return move, false, err
	}
	move, due = c.visit.Due(key, actor, c.slots)
	return move, due, nil
}

func (c *change) acceptAll(returns []Returned) ([]string, error) {
	outcomes := make([]string, len(returns))
	for i, r := range returns {
		move, due, err := c.findJob(r.Job.Key, r.Job.Actor)
		if due {
			outcomes[i], err = c.accept(move, r)
		} else if err == nil {
			err = c.apply(r.Job.Abandoned(r.Result))
		}
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func (c *change) accept(move history.Move, r Returned) (outcome string, err error) {
	judged, err := c.caseOf(move.Track)
	if err != nil {
		return "", err
	}
	judged.Job = &r.Job.Sent
	v, err := judged.Judge(r.Result)
	if err != nil {
		return "", err
	}
	return v.Outcome, c.carryOut(judged, v, r.Result.Runs)
}

// choose takes the winner of a contest as the lead's step.
func (c *change) choose(t *history.Track) error {
	judged, err := c.caseOf(t)
	if err != nil {
		return err
	}
	chosen, err := c.intentRepo().Winner(t)
	if err != nil {
		return err
	}
	v, err := judged.Choose(chosen)
	if err != nil {
		return err
	}
	return c.carryOut(judged, v, nil)
}

// caseOf returns the place in which a track's result is judged. The track may be nil.
func (c *change) caseOf(t *history.Track) (judged verdict.Case, err error) {
	w := c.workflow()
	judged = verdict.Case{
		Visit: c.visit, Track: t, Folder: w.Folder, MergeText: git.MergeText, Now: c.tx.Now,
		CheckFormat: func(name, content string) error { return w.CheckFormat(c.row.Slug, name, content) },
	}
	if c.visit.HasSource() {
		judged.Git, err = c.engine.workspace.Open()
	}
	return judged, err
}

// carryOut applies a verdict, and what follows from it.
func (c *change) carryOut(judged verdict.Case, v verdict.Verdict, runs []wire.Run) error {
	if err := c.apply(v.Writes); err != nil {
		return err
	}
	if v.Tree != "" {
		if err := c.applyOrErr(c.intentRepo().Save(judged.Track.Name, v.Tree)); err != nil {
			return err
		}
	}
	switch {
	case v.Sensed != nil:
		return c.noteReadings(judged.Track.Name, v.Sensed, runs)
	case v.Accepted != nil:
		return c.followUp(judged, v.Accepted)
	}
	return nil
}

func (c *change) followUp(judged verdict.Case, a *history.Accepted) error {
	t := judged.Track
	if s, err := c.workflow().Stage(c.row.Slug); err == nil && a.EditsArtifacts() {
		if err := c.noteReadings(t.Name, verdict.ReadText(judged.Folder, t, s.Sensors), nil); err != nil {
			return err
		}
	}
	if err := c.apply(judged.FollowUp(a)); err != nil || a.Tree == "" {
		return err
	}
	return c.applyOrErr(c.intentRepo().GuardProtected(t))
}

func (c *change) noteReadings(unit string, sensed *history.Sensed, runs []wire.Run) error {
	if sensed == nil {
		return nil
	}
	return c.applyOrErr(verdict.NoteReadings(c.tx.Snapshot(), c.row.Slug, unit, sensed, runs))
}

// Launch records that an act is about to be sent, so that no crash can have it sent twice.
func (e *Engine) Launch(j *grant.Job) error {
	return e.change(func(c *change) error {
		move, due, err := c.findJob(j.Key, j.Actor)
		if err == nil && (!due || move.Track.Acting != "") {
			err = refusal.New("the workflow moved on before the plan was carried out; go on with %s", next.Run)
		}
		if err != nil {
			return err
		}
		return c.apply(c.moves().Launch(move))
	})
}

// Cancel gives up a running job, so that its step starts again with the note. It spends no retry.
func (e *Engine) Cancel(person Person, key, note string) error {
	return e.change(func(c *change) error {
		move, due, err := c.findJob(key, "")
		if err == nil && !due {
			err = refusal.New("that delegation has already ended; %s shows those that run", next.Watch)
		}
		if err != nil {
			return err
		}
		return c.apply(e.attributed(c.moves().Cancel(move, secret.Redact(note)), person, ""))
	})
}

// CountStopped has a job that was stopped count in calls and dollars.
func (e *Engine) CountStopped(j *grant.Job, spent wire.Usage) error {
	return e.change(func(c *change) error { return c.apply(j.Abandoned(&wire.Result{Usage: spent, Harness: j.Harness})) })
}
