package driver

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/live"
)

func (f *flight) shown() live.Delegation {
	return live.Delegation{
		ID: f.ID, Key: f.Key, Stage: f.Stage, Unit: f.Unit, Actor: f.Actor, Step: f.Step,
		Worker: f.worker, Since: f.since, Activity: f.activity, Sees: f.Sees(), Writes: f.Task.Outputs, Waits: f.unserved,
	}
}

func (d *Driver) noteProgress(progress bus.Progress) {
	f := d.flight(progress.ID)
	if f == nil {
		return
	}
	if f.worker != progress.Worker {
		f.worker, f.since = progress.Worker, time.Now()
		d.hub.Observer.Began(f.shown())
	}
	f.activity = progress.Activity
}

// announce says how a delegation ended, as the engine judged it.
func (d *Driver) announce(r engine.Return, outcome string) {
	f := (&flight{Job: r.Job}).shown()
	line := fmt.Sprintf("  %s: %s (%s)", f.Title(), cmp.Or(outcome, "no longer needed"), r.Result.Took.Round(100*time.Millisecond))
	d.hub.Observer.Say(line, "intent", d.engine.ID(), "delegation", f.ID,
		"stage", f.Stage, "unit", f.Unit, "seat", f.Actor, "step", f.Step, "worker", r.Result.Worker)
}

func (d *Driver) show() { d.hub.Observer.Show(d.engine.ID(), d.publish().Delegations) }

// publish brings the board and the gauges up to date.
func (d *Driver) publish() live.Board {
	board, queued := live.Board{Workers: d.hub.Workers()}, 0
	for _, f := range d.flights {
		shown := f.shown()
		if until := d.hub.pauses.until(f.Harness); !f.sent && until.After(time.Now()) {
			shown.Waits = fmt.Sprintf("the harness %s has hit a limit, and is paused until %s", f.Harness, until.Local().Format(time.DateTime))
		}
		if board.Delegations = append(board.Delegations, shown); f.worker == "" {
			queued++
		}
	}
	d.hub.metrics.count(d.engine.ID(), queued, len(d.flights)-queued)
	if !reflect.DeepEqual(board, d.shown) {
		d.shown = board
		live.Write(d.engine.Intent, board)
	}
	return board
}
