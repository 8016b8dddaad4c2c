package driver

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// poll is how often the record is looked at for the decisions of other processes.
const poll = 100 * time.Millisecond

// Driver is the one conductor of an intent.
type Driver struct {
	// OnFailure, if set, is called when some work fails and the rest goes on, so that a person can answer meanwhile.
	// Further failures do not call it while that one has no answer.
	OnFailure func(context.Context, *status.Status)

	scheduler *Scheduler
	engine    *engine.Engine
	observer  Observer
	release   func()
	session   *bus.Session

	due    engine.Due
	jobs   []*dueJob
	grants sync.Map // The same jobs by id, for workers' requests.
	slots  int

	// returns are results that the engine has not seen yet. acks tell their workers once it has.
	returns []engine.Returned
	acks    []func()

	retryAfter    map[string]time.Time // By unit and actor, after a crash.
	cancelled     map[string]time.Time // When each job that is no longer due was last cancelled, by its id.
	settingsStamp string
	landed        stamp.Stamp // The stamp of the project's landing file, as of the last advance.
	autonomous    atomic.Bool
	// stopping ends the driver once the steps under way have ended, and no other starts meanwhile. It comes from the job stoppedBy.
	stopping  error
	stoppedBy *dueJob

	reserved    record.Reservation // What it has told other drivers that it has under way.
	isDaySpent  bool
	lookedAtDay time.Time

	// What the person has been told, so that nothing is said twice.
	saidErrors map[string]bool
	saidStage  string

	board live.Board
}

// Take claims an intent, and starts a session.
func (s *Scheduler) Take(ctx context.Context, e *engine.Engine) (*Driver, error) {
	release, err := e.Claim()
	if err != nil {
		return nil, err
	}
	live.Clear(e.Intent)
	live.Stop(e.Intent).Set(next.Advice{})
	e.LendIf(func() bool { return s.CanMountIgnored(ctx) })
	d := &Driver{scheduler: s, engine: e, observer: ObserverOf(e, s.Observer), release: release, retryAfter: map[string]time.Time{}, saidErrors: map[string]bool{}}
	d.reserved.Agents = -1 // An earlier driver may have left its own.
	if err := d.beginRun(ctx); err != nil {
		release()
		return nil, err
	}
	return d, nil
}

// beginRun logs the start of the run, and warns about the pack and the settings. It connects to the bus now if remote workers or
// metrics need it; otherwise the first job connects.
func (d *Driver) beginRun(ctx context.Context) error {
	if err := d.engine.StartSession(); err != nil {
		return err
	}
	if p := d.engine.Pack(); p != nil && p.Folder != d.scheduler.Settings.Pack {
		d.observer.Say("The plan of " + d.engine.ID() + " has stages that the built-in pack lacks, so it runs on the copy of the original in " + p.Folder + ".")
	}
	if unheeded := d.engine.IgnoredSwitches(); unheeded != "" {
		d.observer.Say(unheeded)
	}
	for _, warning := range d.scheduler.Settings.Warnings(harness.BuiltIn()) {
		d.warnOnce(warning)
	}
	if d.scheduler.Remote() || d.scheduler.Settings.Metrics != "" {
		return d.connect(ctx)
	}
	if d.engine.MayNeedWorkers() {
		d.scheduler.StartInBackground(ctx) // The first job meets any error.
	}
	return nil
}

func (d *Driver) connect(ctx context.Context) (err error) {
	if d.session == nil {
		d.session, err = d.scheduler.Open(ctx, wire.Token(d.engine.ID()), d.serveFiles)
	}
	return err
}

// Close ends the session. Workers in other processes keep their results for the next one.
func (d *Driver) Close(reason string, cause error) {
	if d.session != nil {
		if cause == nil && reason != interrupted {
			d.cancelStrays()
		} else if reason == interrupted || !d.scheduler.Shared {
			d.stopOwnJobs()
		}
		d.session.Close()
	}
	d.observer.Show(d.engine.ID(), nil)
	d.scheduler.Metrics().Count(d.engine.ID(), 0, 0)
	live.Clear(d.engine.Intent)
	if err := d.engine.EndSession(reason, cause); err != nil && cause == nil {
		d.observer.Say("The end of this run could not be logged: " + err.Error())
	}
	d.release()
}

// Autonomous reports whether Bolts are being built with nobody watching.
func (d *Driver) Autonomous() bool { return d.autonomous.Load() }

// Work runs agents until a person is needed, or the workflow is parked or complete.
func (d *Driver) Work(ctx context.Context) error {
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	defer d.observer.Show(d.engine.ID(), nil)
	d.reloadBudget()
	changed := true
	for {
		if changed || len(d.returns) > 0 {
			if err := d.advance(ctx); err != nil {
				return err
			}
		}
		changed = false
		if why := d.reasonToEnd(); why != nil {
			if !slices.ContainsFunc(d.jobs, func(job *dueJob) bool { return job.sent }) {
				return why
			}
		} else if err := d.dispatch(ctx); err != nil {
			return err
		}
		if len(d.jobs)+len(d.returns) == 0 {
			d.engine.ForgetDecrypted()
		}
		if d.stalled() {
			return nil
		}
		if len(d.returns) > 0 {
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case delivery := <-d.session.Results:
			d.receive(delivery)
			for len(d.session.Results) > 0 {
				d.receive(<-d.session.Results)
			}
		case progress := <-d.session.Progress:
			d.noteProgress(progress)
		case <-d.session.Changed:
		case <-ticker.C:
			d.requeueLost()
			d.cancelStrays()
			d.show()
			changed = d.pollChanges()
		}
	}
}

// pollChanges reports whether the record, the budget or the number of slots has changed since the last advance.
// A record that cannot be read counts as changed, so that the next advance reports it.
func (d *Driver) pollChanges() bool {
	revision, err := d.engine.Revision()
	budgetChanged := d.reloadBudget()
	return err != nil || revision != d.due.Revision || budgetChanged || d.slots != d.scheduler.slots()
}

// advance hands results to the engine, and makes the driver's jobs match what is due.
func (d *Driver) advance(ctx context.Context) (err error) {
	known := map[string]bool{}
	for _, job := range d.jobs {
		known[job.Key] = true
	}
	returns := d.returns
	d.returns = nil
	d.slots = d.scheduler.slots()
	d.landed = stamp.Of(record.LandingStampFile(d.scheduler.Project))
	d.due, err = d.engine.Advance(returns, d.slots, func(key string) bool { return known[key] })
	if err != nil {
		return err
	}
	for _, ack := range d.acks {
		ack()
	}
	d.acks = nil
	d.autonomous.Store(d.due.Autonomous)
	for i, r := range returns {
		d.announce(r, d.due.Outcomes[i])
	}
	d.tellOfFailures(ctx)
	if err := d.cancelObsolete(); err != nil {
		return err
	}
	if job, err := d.unusableHarness(returns); err != nil {
		if !d.scheduler.Shared {
			return err
		}
		d.stopping, d.stoppedBy = err, &dueJob{Job: job} // A server's workers go on with their steps, which a person must be able to follow and to cancel.
		live.Stop(d.engine.Intent).Set(next.Of(err))
	}
	return d.addJobs(ctx, d.due.Jobs)
}

// stalled reports whether no result is to come, and nothing can be sent.
func (d *Driver) stalled() bool {
	canFinish := func(job *dueJob) bool { return job.sent || !job.runsAgent() || d.due.Allowance > 0 && !d.isDaySpent }
	return len(d.returns) == 0 && !slices.ContainsFunc(d.jobs, canFinish)
}

// Await returns when another process has changed the record or the budget, or has landed code beneath the open gate.
func (d *Driver) Await(ctx context.Context) error { return d.AwaitAt(ctx, time.Tick(poll)) }

// AwaitAt is [Driver.Await] that looks for a change only when the channel yields.
func (d *Driver) AwaitAt(ctx context.Context, moments <-chan time.Time) error {
	for {
		if d.scheduler.retired.Load() {
			return ErrRetired
		}
		d.publish()
		d.cancelStrays()
		revision, err := d.engine.Revision()
		if err != nil || revision != d.due.Revision || d.reloadBudget() || d.hasDayReturned() {
			return err
		}
		if landed := stamp.Of(record.LandingStampFile(d.scheduler.Project)); landed != d.landed {
			d.landed = landed
			if due, err := d.engine.MergeOthersLandings(); err != nil || due {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-moments:
		}
	}
}

// reloadBudget gives the engine the budget that the settings files have now.
func (d *Driver) reloadBudget() (changed bool) {
	now := configs.Stamp(d.scheduler.Project)
	if now == d.settingsStamp {
		return false
	}
	d.settingsStamp = now
	settings, err := configs.Load(d.scheduler.Project)
	if err != nil {
		return false
	}
	if d.scheduler.Outdated != nil && d.scheduler.Outdated() {
		d.scheduler.Retire()
	}
	return d.engine.SetBudget(settings.Budget)
}

// RereadPack loads what a person has changed in the pack while the workflow waited for them.
func (d *Driver) RereadPack() {
	if err := d.engine.LoadPack(); err != nil {
		d.observer.Say("The pack has been broken, so the work goes on with it as it was: " + err.Error())
	}
}
