package driver

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/rules/history"
)

func (j *dueJob) shown() live.Delegation {
	actor := j.Actor
	if j.ChecksWork {
		actor = history.CheckActor
	}
	return live.Delegation{
		ID: j.ID, Key: j.Key, Stage: j.Stage, Unit: j.Unit, Actor: actor, Step: j.Step,
		Worker: j.worker, Since: j.startedAt, Activity: j.activity, Waits: j.waitReason,
		Sees: j.Sees(), Writes: j.Task.Outputs,
	}
}

func (d *Driver) noteProgress(progress wire.Progress) {
	job := d.findJob(progress.ID)
	if job == nil || progress.Cancelled {
		return
	}
	if job.worker != progress.Worker {
		job.worker = progress.Worker
		job.startedAt = time.Now()
		d.observer.Began(job.shown())
	}
	if progress.Output != "" {
		live.Note(live.Transcript(d.engine.Intent, job.ID)).Add(progress.Output)
		return
	}
	job.activity, job.isPaused = progress.Activity, progress.Pause != nil
	if progress.Pause != nil {
		d.pauseHarness(job.Harness, progress.Pause)
		d.observer.Say("  "+job.shown().Title()+" keeps its work, and goes on then. "+text.Clip(progress.Pause.Message, 300), "delegation", job.ID)
	}
}

// announce says how a delegation ended, as the engine judged it.
func (d *Driver) announce(r engine.Returned, outcome string) {
	job := (&dueJob{Job: r.Job}).shown()
	took := r.Result.Took.Round(100 * time.Millisecond)
	line := fmt.Sprintf("  %s: %s (%s)", job.Title(), cmp.Or(outcome, "no longer needed"), took)
	if standIn := r.Job.StandIn(r.Result); standIn != nil {
		line += ", by the fallback " + standIn.Harness
	}
	d.observer.Say(line, "intent", d.engine.ID(), "delegation", job.ID,
		"stage", job.Stage, "unit", job.Unit, "seat", job.Actor, "step", job.Step, "worker", r.Result.Worker)
}

func (d *Driver) show() {
	d.publish()
	d.observer.Show(d.engine.ID(), d.board.Delegations)
}

// publish brings the board and the gauges up to date.
func (d *Driver) publish() {
	board := live.Board{Workers: d.scheduler.Workers()}
	queued := 0
	for _, job := range d.jobs {
		shown := job.shown()
		if limited := d.scheduler.pauses.firstToLift(job.Choices); (!job.sent || job.isPaused) && limited != "" && shown.Waits == "" {
			shown.Waits = "the " + d.scheduler.pauses.describe(limited)
		}
		board.Delegations = append(board.Delegations, shown)
		if job.worker == "" {
			queued++
		}
	}
	d.scheduler.Metrics().Count(d.engine.ID(), queued, len(d.jobs)-queued)
	if !reflect.DeepEqual(board, d.board) {
		d.board = board
		live.Write(d.engine.Intent, board)
	}
}
