package driver

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/conductor/conductor/bus/wire"
)

// cancelObsolete stops the jobs that are no longer due.
func (d *Driver) cancelObsolete() error {
	return d.stop(func(job *dueJob) bool { return !d.due.Keys[job.Key] })
}

// stopOwnJobs stops the steps that are about to end with this process. Workers in other processes go on.
func (d *Driver) stopOwnJobs() {
	isOwn := func(job *dueJob) bool { return d.scheduler.IsOwnWorker(job.worker) }
	if err := d.stop(isOwn); err != nil {
		d.observer.Say("The cost of the steps that were stopped could not be logged: " + err.Error())
	}
}

// stop cancels some jobs, and counts what their agents had spent.
func (d *Driver) stop(chosen func(*dueJob) bool) error {
	working := map[string]*dueJob{}
	d.jobs = slices.DeleteFunc(d.jobs, func(job *dueJob) bool {
		if !chosen(job) {
			return false
		}
		d.grants.Delete(job.ID)
		d.session.Cancel(job.ID)
		if job.runsAgent() && job.worker != "" {
			working[job.ID] = job
		}
		return true
	})
	spent := d.awaitStopped(working)
	for _, id := range slices.Sorted(maps.Keys(working)) {
		usage, reported := spent[id]
		if reported && usage == nil {
			continue // Its agent had not begun.
		}
		if err := d.engine.CountStopped(working[id].Job, *cmp.Or(usage, &wire.Usage{})); err != nil {
			return err
		}
	}
	return nil
}

// stopTakes is how long a worker may take to say what a cancelled step has spent. After that, its cost counts as unknown.
const stopTakes = 5 * time.Second

// awaitStopped returns what the workers of some cancelled jobs report, by the jobs' ids.
func (d *Driver) awaitStopped(jobs map[string]*dueJob) map[string]*wire.Usage {
	spent := map[string]*wire.Usage{}
	for giveUp := time.After(stopTakes); len(spent) < len(jobs); {
		select {
		case <-giveUp:
			return spent
		case progress := <-d.session.Progress:
			if progress.Cancelled && jobs[progress.ID] != nil {
				spent[progress.ID] = progress.Spent
			}
			d.noteProgress(progress)
		case delivery := <-d.session.Results:
			if jobs[delivery.ID] != nil {
				spent[delivery.ID] = &delivery.Usage
			}
			d.receive(delivery)
		}
	}
	return spent
}

// cancelAgain is how long a worker may go on holding a stray before it is told again. A cut network loses such a message.
const cancelAgain = time.Second

// cancelStrays stops what workers still hold, if the workflow has moved on without it.
func (d *Driver) cancelStrays() {
	if d.session == nil || len(d.returns) > 0 {
		return
	}
	cancelled := map[string]time.Time{}
	for id := range d.session.Held() {
		if _, due := d.grants.Load(id); due {
			continue
		}
		cancelled[id] = d.cancelled[id]
		if time.Since(cancelled[id]) > cancelAgain {
			d.session.Cancel(id)
			cancelled[id] = time.Now()
		}
	}
	d.cancelled = cancelled
}
