package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// maxLosses is how often a job may vanish with its worker before that counts as the job's own crash.
const maxLosses = 3

// receive keeps a result for the engine. Its worker is told only once the result is on disk.
func (d *Driver) receive(delivery bus.Delivery) {
	job := d.findJob(delivery.ID)
	if job == nil && len(d.returns) == 0 {
		delivery.Ack()
		return
	}
	d.acks = append(d.acks, delivery.Ack)
	if job != nil {
		d.finish(job, &delivery.Result)
	}
}

func (d *Driver) giveUp(job *dueJob, why string) {
	d.finish(job, &wire.Result{Failure: &wire.Failure{Cause: wire.Crashed, Message: why}})
}

// finish stops tracking a job, and queues its result for the next advance.
func (d *Driver) finish(job *dueJob, result *wire.Result) {
	result.Redact(secret.Redact) // A worker on another machine does not know the secrets of this one.
	d.session.Done(job.ID)
	d.grants.Delete(job.ID)
	d.jobs = slices.DeleteFunc(d.jobs, func(other *dueJob) bool { return other == job })
	d.returns = append(d.returns, engine.Returned{Job: job.Job, Result: result})
	d.scheduler.Metrics().Observe(&job.Delegation, job.Failures > 0, result, time.Since(job.dueSince))
	if result.Transcript != "" {
		live.Note(live.Transcript(d.engine.Intent, job.ID)).Set(result.Transcript)
	}
	job.Harness = cmp.Or(result.Harness, job.Harness)
	d.failLongOutage(job.Harness, result.Failure)
	d.updateDelays(job, result.Failure)
	d.warnOfUnknownCost(job, result)
}

func (d *Driver) updateDelays(job *dueJob, failure *wire.Failure) {
	switch {
	case failure == nil:
		d.scheduler.pauses.lift(job.Harness)
	case failure.Cause == wire.Crashed:
		d.retryAfter[job.retryKey()] = time.Now().Add(retryDelay(job.Failures))
	case failure.Cause == wire.Limited:
		d.pauseHarness(job.Harness, failure)
	case failure.Cause == wire.Unusable && job.runsAgent() && !failure.OfBus:
		d.scheduler.pauses.setAside(job.Harness)
	}
}

func (d *Driver) pauseHarness(harness string, by *wire.Failure) {
	d.scheduler.pauses.pause(harness, by)
	d.observer.Say("The " + d.scheduler.pauses.describe(harness) + ".")
}

// failLongOutage makes an outage that has lasted too long a matter for a person, since a wrong address looks the same.
func (d *Driver) failLongOutage(harness string, failure *wire.Failure) {
	if patience := d.scheduler.Settings.Patience; failure != nil && failure.Outage && d.scheduler.pauses.downFor(harness) > patience {
		failure.Cause = wire.Unusable
		failure.Message += fmt.Sprintf("\nThat has lasted over %v. Check the network and the model's address, or raise patience in %s", patience, configs.FileName)
	}
}

// warnOfUnknownCost says, once for each harness, that the budget in dollars does not see its steps.
func (d *Driver) warnOfUnknownCost(job *dueJob, result *wire.Result) {
	if d.engine.Budget().CountsDollars() && job.runsAgent() && result.Failure == nil && job.Dollars(result) == nil {
		d.warnOnce(configs.BudgetWarning(job.Harness))
	}
}

// warnOnce says a warning once for all of the scheduler's intents, since they share their settings.
func (d *Driver) warnOnce(warning string) {
	if _, isSaid := d.scheduler.warned.LoadOrStore(warning, true); !isSaid {
		d.observer.Say("Warning: " + warning)
	}
}

// sayOnce reports whether the line is new.
func (d *Driver) sayOnce(line string) bool {
	if d.saidErrors[line] {
		return false
	}
	d.saidErrors[line] = true
	d.observer.Say(line)
	return true
}

// tellOfFailures names the work that has newly failed while other work goes on.
func (d *Driver) tellOfFailures(ctx context.Context) {
	allNew := d.due.Failed != nil
	for _, q := range d.due.Failed {
		line := fmt.Sprintf("  %s has failed, and the other work goes on. Answer now in the page, or in another terminal: %s retries it.",
			cmp.Or(q.Unit, "A step"), next.Answer.With(q.ID+"=A"))
		allNew = d.sayOnce(hint.For(d.engine.ID(), line)) && allNew
	}
	if !allNew || d.OnFailure == nil {
		return
	}
	if s, err := status.Read(d.engine); err == nil { // The next advance meets any error.
		d.OnFailure(ctx, s)
	}
}

// requeueLost has a job sent again that a dead worker, or a bus that restarted, will never return.
// An act is never sent again.
func (d *Driver) requeueLost() {
	for _, job := range slices.Clone(d.jobs) {
		if !job.sent || !d.session.Lost(job.ID) {
			continue
		}
		d.session.Withdraw(job.ID)
		job.losses++
		killsItsWorkers := job.losses >= maxLosses && job.worker != ""
		if job.Once || killsItsWorkers {
			d.giveUp(job, "Its worker was lost.")
			continue
		}
		job.sent = false
		job.worker = ""
		job.dueSince = time.Now()
		d.observer.Say(job.shown().Title()+" was lost with its worker, and is sent again.", "delegation", job.ID)
	}
}
