package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/record/live"
)

// maxLosses is how often a job may vanish with its worker before that counts as the job's own crash.
const maxLosses = 3

// ErrNoHarness says how to get an agent program.
var ErrNoHarness = errors.New("no agent CLI is set or found; install one, such as Claude Code (npm install -g @anthropic-ai/claude-code), and run `conductor init`, or see Conductor work without one in `conductor demo`")

// A flight is a job that is due.
type flight struct {
	*grant.Job
	sent, launched bool
	losses         int
	due            time.Time
	worker         string
	since          time.Time
	activity       string
	// unserved is why the job could not be sent.
	unserved string
}

func (d *Driver) connect(ctx context.Context) (err error) {
	if err = d.hub.Start(ctx); err == nil && d.line == nil {
		d.line, err = d.hub.dispatcher.Load().Open(ctx, bus.Token(d.engine.ID()), d.serve)
	}
	return err
}

// cancelStrays stops what workers still hold from an earlier conductor, if the workflow has moved on without it.
func (d *Driver) cancelStrays() {
	if d.line == nil || len(d.returns) > 0 {
		return
	}
	held := d.line.Held()
	maps.DeleteFunc(held, func(id string, _ bus.Worker) bool { return d.flight(id) != nil })
	for id := range held {
		if _, cancelled := d.strays[id]; !cancelled {
			d.line.Cancel(id)
		}
	}
	d.strays = held
}

func (d *Driver) enlist(ctx context.Context, jobs []*grant.Job) (err error) {
	for _, job := range jobs {
		if job.Agent != "" && job.Harness == "" {
			return ErrNoHarness
		}
		d.grants.Store(job.ID, job)
	}
	if err := d.connect(ctx); err != nil {
		return err
	}
	held := d.line.Held()
	for _, job := range jobs {
		f := &flight{Job: job, due: time.Now()}
		d.flights = append(d.flights, f)
		if holder, claimed := held[job.ID]; claimed {
			d.line.Adopt(job.ID, holder)
			f.sent, f.worker, f.since = true, holder.Name, time.Now()
		} else if job.Launched {
			d.giveUp(f, "The conductor stopped while the plan was being carried out.")
		}
		if job.Stage != d.stage {
			d.stage = job.Stage
			d.hub.Observer.Say("Stage "+job.Stage, "intent", d.engine.ID(), "stage", job.Stage)
		}
	}
	return nil
}

func (d *Driver) serve(want bus.Want) ([]byte, error) {
	job, due := d.grants.Load(want.Delegation)
	if !due {
		return nil, errors.New("that delegation is not due")
	}
	return job.(*grant.Job).Serve(want)
}

// dispatch sends each waiting flight that the budget, the pauses and the workers allow.
func (d *Driver) dispatch(ctx context.Context) error {
	if len(d.returns) > 0 {
		return nil
	}
	flying, agents := 0, 0
	for _, f := range d.flights {
		if f.sent {
			flying++
		}
		if f.sent && f.Agent != "" {
			agents++
		}
	}
	for _, f := range d.flights {
		if f.sent || d.hub.Sequential && flying > 0 || f.Agent != "" && agents >= d.due.Allowance || time.Now().Before(d.notBefore(f)) {
			continue
		}
		if err := d.send(ctx, f); err != nil {
			return err
		}
		if f.sent {
			flying++
		}
		if f.sent && f.Agent != "" {
			agents++
		}
	}
	return nil
}

func (d *Driver) notBefore(f *flight) time.Time {
	return slices.MaxFunc([]time.Time{d.holdOff[f.Unit+f.Actor], d.hub.pauses.until(f.Harness)}, time.Time.Compare)
}

func (d *Driver) send(ctx context.Context, f *flight) error {
	if f.Once && !f.launched {
		if err := d.engine.Launch(f.Job); err != nil {
			return err
		}
		f.launched = true
	}
	// Once the conductor's own worker is heard, a bus with no port has all that it will ever have.
	complete := !d.hub.Remote() && len(d.hub.Workers()) > 0
	err := d.line.Send(ctx, f.Delegation)
	f.unserved = ""
	switch unserved := errors.Is(err, bus.ErrUnserved); {
	case err == nil:
		f.sent = true
	case errors.Is(err, bus.ErrBusy):
	case !unserved && f.Once:
		d.giveUp(f, "The bus failed as the plan was being sent: "+err.Error())
	case unserved && complete:
		return Unavailable(f.Harness)
	case time.Since(f.due) > time.Second:
		if f.unserved = err.Error(); !d.said[f.unserved] {
			d.said[f.unserved] = true
			d.hub.Observer.Say(fmt.Sprintf("%s waits: %v.", f.shown().Title(), err), "delegation", f.ID)
		}
	}
	return nil
}

// Unavailable says how to get a harness that this machine lacks.
func Unavailable(name string) error {
	if cli := harness.Find(name); cli != nil {
		return fmt.Errorf("the harness %s needs the program %s, which is not on PATH; %s, or choose another harness", name, cli.Program, cli.Install)
	}
	return fmt.Errorf("unknown harness %q; define it under harnesses in %s", name, configs.FileName)
}

func (d *Driver) flight(id string) *flight {
	if at := slices.IndexFunc(d.flights, func(f *flight) bool { return f.ID == id }); at >= 0 {
		return d.flights[at]
	}
	return nil
}

// take keeps a result for the engine. Its worker is told only once the result is on disk.
func (d *Driver) take(delivery bus.Delivery) {
	f := d.flight(delivery.ID)
	if f == nil && len(d.returns) == 0 {
		delivery.Ack()
		return
	}
	if d.acks = append(d.acks, delivery.Ack); f != nil {
		d.land(f, &delivery.Result)
	}
}

func (d *Driver) giveUp(f *flight, why string) {
	d.land(f, &bus.Result{Failure: &bus.Failure{Cause: bus.Crashed, Message: why}})
}

func (d *Driver) land(f *flight, result *bus.Result) {
	d.line.Done(f.ID)
	d.grants.Delete(f.ID)
	d.flights = slices.DeleteFunc(d.flights, func(other *flight) bool { return other == f })
	d.returns = append(d.returns, engine.Return{Job: f.Job, Result: result})
	d.hub.metrics.observe(f.Job, result, time.Since(f.due))
	if file := live.Transcript(d.engine.Intent, f.ID); result.Transcript != "" && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte(result.Transcript+"\n"), 0o600) // The work counts without it.
	}
	switch failure := result.Failure; {
	case failure == nil:
		d.hub.pauses.lift(f.Harness)
	case failure.Cause == bus.Crashed:
		d.holdOff[f.Unit+f.Actor] = time.Now().Add(retryDelay(f.Failures))
	case failure.Cause == bus.Limited:
		until := d.hub.pauses.pause(f.Harness, failure.Until)
		d.hub.Observer.Say(fmt.Sprintf("The harness %s has hit a limit, and is paused until %s.", f.Harness, until.Local().Format(time.DateTime)))
	}
}

// findLost sends again what a dead worker, or a bus that restarted, will never return. An act is never sent again.
func (d *Driver) findLost() {
	for _, f := range slices.Clone(d.flights) {
		if !f.sent || !d.line.Lost(f.ID) {
			continue
		}
		d.line.Withdraw(f.ID)
		if f.losses++; f.Once || f.losses >= maxLosses && f.worker != "" {
			d.giveUp(f, "Its worker was lost.")
			continue
		}
		f.sent, f.worker, f.due = false, "", time.Now()
		d.hub.Observer.Say(f.shown().Title()+" was lost with its worker, and is sent again.", "delegation", f.ID)
	}
}
