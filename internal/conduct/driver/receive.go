package driver

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/live"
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
	d.finish(job, &bus.Result{Failure: &bus.Failure{Cause: bus.Crashed, Message: why}})
}

// finish stops tracking a job, and queues its result for the next advance.
func (d *Driver) finish(job *dueJob, result *bus.Result) {
	d.line.Done(job.ID)
	d.grants.Delete(job.ID)
	d.jobs = slices.DeleteFunc(d.jobs, func(other *dueJob) bool { return other == job })
	d.returns = append(d.returns, engine.Return{Job: job.Job, Result: result})
	d.hub.metrics.observe(job.Job, result, time.Since(job.dueSince))
	d.saveTranscript(job.ID, result.Transcript)
	d.updateDelays(job, result.Failure)
}

// saveTranscript reports no error, since the work counts without it.
func (d *Driver) saveTranscript(id, transcript string) {
	if transcript == "" {
		return
	}
	file := live.Transcript(d.engine.Intent, id)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return
	}
	_ = os.WriteFile(file, []byte(transcript+"\n"), 0o600)
}

func (d *Driver) updateDelays(job *dueJob, failure *bus.Failure) {
	switch {
	case failure == nil:
		d.hub.pauses.lift(job.Harness)
	case failure.Cause == bus.Crashed:
		d.retryAfter[job.retryKey()] = time.Now().Add(retryDelay(job.Failures))
	case failure.Cause == bus.Limited:
		until := d.hub.pauses.pause(job.Harness, failure.Until)
		d.hub.Observer.Say("The " + describePause(job.Harness, until) + ".")
	}
}

// requeueLost has a job sent again that a dead worker, or a bus that restarted, will never return.
// An act is never sent again.
func (d *Driver) requeueLost() {
	for _, job := range slices.Clone(d.jobs) {
		if !job.sent || !d.line.Lost(job.ID) {
			continue
		}
		d.line.Withdraw(job.ID)
		job.losses++
		killsItsWorkers := job.losses >= maxLosses && job.worker != ""
		if job.Once || killsItsWorkers {
			d.giveUp(job, "Its worker was lost.")
			continue
		}
		job.sent = false
		job.worker = ""
		job.dueSince = time.Now()
		d.hub.Observer.Say(job.shown().Title()+" was lost with its worker, and is sent again.", "delegation", job.ID)
	}
}
