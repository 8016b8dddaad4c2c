package driver

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// poll is how often the record is looked at for the decisions of other processes.
const poll = 100 * time.Millisecond

// Driver is the one conductor of an intent.
type Driver struct {
	hub     *Hub
	engine  *engine.Engine
	release func()
	line    *bus.Line

	flights    []*flight
	grants     sync.Map // The job of each flight by its id, for workers' requests.
	returns    []engine.Return
	acks       []func()
	due        engine.Due
	slots      int
	holdOff    map[string]time.Time // By unit and actor, after a crash.
	said       map[string]bool
	stage      string
	notified   string
	settings   stamp.Stamp
	strays     map[string]bus.Worker
	shown      live.Board
	autonomous atomic.Bool
}

// Take claims an intent, and starts a session.
func (h *Hub) Take(ctx context.Context, e *engine.Engine) (*Driver, error) {
	release, err := e.Claim()
	if err != nil {
		return nil, err
	}
	live.Clear(e.Intent)
	d := &Driver{hub: h, engine: e, release: release, holdOff: map[string]time.Time{}, said: map[string]bool{}}
	if err = e.StartSession(); err == nil && (h.Remote() || h.Settings.Metrics != "") {
		err = d.connect(ctx)
	}
	if err != nil {
		release()
		return nil, err
	}
	return d, nil
}

// Close ends the session. Workers in other processes keep their results for the next one.
func (d *Driver) Close(reason string, cause error) {
	if d.line != nil {
		if cause == nil && reason != interrupted {
			d.cancelStrays()
		}
		d.line.Close()
	}
	d.hub.Observer.Show(d.engine.ID(), nil)
	d.hub.metrics.count(d.engine.ID(), 0, 0)
	live.Clear(d.engine.Intent)
	if err := d.engine.EndSession(reason, cause); err != nil && cause == nil {
		d.hub.Observer.Say("The end of this run could not be logged: " + err.Error())
	}
	d.release()
}

// Autonomous reports whether Bolts are being built with nobody watching.
func (d *Driver) Autonomous() bool { return d.autonomous.Load() }

// Work runs agents until a person is needed, or the workflow is parked or complete.
func (d *Driver) Work(ctx context.Context) error {
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	defer d.hub.Observer.Show(d.engine.ID(), nil)
	d.budgetChanged()
	for moved := true; ; {
		if moved {
			if err := d.advance(ctx); err != nil {
				return err
			}
		}
		if err := d.dispatch(ctx); err != nil || d.stalled() {
			return err
		}
		if moved = len(d.returns) > 0; moved {
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case delivery := <-d.line.Results:
			for d.take(delivery); len(d.line.Results) > 0; {
				d.take(<-d.line.Results)
			}
		case progress := <-d.line.Progress:
			d.noteProgress(progress)
		case <-d.line.Changed:
		case <-ticker.C:
			d.findLost()
			d.cancelStrays()
			d.show()
			revision, err := d.engine.Revision()
			moved = d.budgetChanged() || err != nil || revision != d.due.Revision || d.slots != d.hub.slots()
		}
		moved = moved || len(d.returns) > 0
	}
}

// advance hands results to the engine, and makes the flights match what is due.
func (d *Driver) advance(ctx context.Context) (err error) {
	keys := map[string]bool{}
	for _, f := range d.flights {
		keys[f.Key] = true
	}
	returns := d.returns
	d.returns, d.slots = nil, d.hub.slots()
	if d.due, err = d.engine.Advance(returns, d.slots, func(key string) bool { return keys[key] }); err != nil {
		return err
	}
	for _, ack := range d.acks {
		ack()
	}
	d.acks = nil
	d.autonomous.Store(d.due.Autonomous)
	for i, r := range returns {
		d.announce(r, d.due.Outcomes[i])
		if r.Result.Failure != nil && r.Result.Failure.Cause == bus.Unusable {
			err = fmt.Errorf("%w\nThen go on with `conductor run`; no retry was spent", r.Result.Failure)
		}
	}
	d.flights = slices.DeleteFunc(d.flights, func(f *flight) bool {
		if !d.due.Keys[f.Key] {
			d.grants.Delete(f.ID)
			d.line.Cancel(f.ID)
		}
		return !d.due.Keys[f.Key]
	})
	if err != nil || len(d.due.Jobs) == 0 {
		return err
	}
	return d.enlist(ctx, d.due.Jobs)
}

// stalled reports whether nothing is in flight, and nothing can be sent.
func (d *Driver) stalled() bool {
	return len(d.returns) == 0 && !slices.ContainsFunc(d.flights, func(f *flight) bool { return f.sent || f.Agent == "" || d.due.Allowance > 0 })
}

// Await returns when another process has changed the record, or the budget.
func (d *Driver) Await(ctx context.Context) error {
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		d.publish()
		d.cancelStrays()
		if revision, err := d.engine.Revision(); err != nil || revision != d.due.Revision || d.budgetChanged() {
			return err
		}
	}
}

// budgetChanged gives the engine the budget of the settings as they are now, and reports whether that is news to it.
func (d *Driver) budgetChanged() bool {
	now := stamp.Of(filepath.Join(d.hub.Project, configs.FileName))
	if now == d.settings {
		return false
	}
	d.settings = now
	changed, err := configs.Load(d.hub.Project)
	return err == nil && d.engine.SetBudget(changed.Budget)
}

// RereadPack takes in what a person has changed in the pack while the workflow waited for them.
func (d *Driver) RereadPack() {
	if err := d.engine.LoadPack(); err != nil {
		d.hub.Observer.Say("The pack has been broken, so the work goes on with it as it was: " + err.Error())
	}
}

// Rest says where the workflow has stopped, and runs the notify command if a person is needed for something new.
func (d *Driver) Rest(ctx context.Context) (*status.Status, error) {
	s, err := status.Read(d.engine)
	if err != nil {
		return nil, err
	}
	need := s.Need()
	if s.Gate != nil {
		need = s.Gate.ID
	} else if len(s.Questions) > 0 {
		need = s.Stage + s.Questions[len(s.Questions)-1].ID
	}
	if notify := d.hub.Settings.Notify; len(notify) > 0 && s.Status == status.Waiting && need != d.notified {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, notify[0], append(slices.Clone(notify[1:]), s.ID()+": "+s.Need())...)
		if cmd.Dir = d.hub.Project; cmd.Run() != nil {
			d.hub.Observer.Say("The notify command failed; check notify in " + configs.FileName + ".")
		}
	}
	d.notified = need
	return s, nil
}
