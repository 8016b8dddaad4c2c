package driver

import (
	"context"
	"errors"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/conduct/grant"
)

// A dueJob is a job that the engine has called for, and whose result has not come back.
type dueJob struct {
	*grant.Job
	dueSince time.Time
	// launched is true once the record says that a job which runs only once is being sent.
	launched bool
	sent     bool
	// waitReason is why the job could not be sent.
	waitReason string
	losses     int

	// These are empty until a worker has started the job.
	worker    string
	startedAt time.Time
	activity  string
	// isPaused is true if its last word was that it waits for a limit to lift.
	isPaused bool
}

// runsAgent is false for a job that spends no budget, such as a check.
func (j *dueJob) runsAgent() bool { return j.Agent != "" }

func (j *dueJob) retryKey() string { return j.Unit + j.Actor }

func (d *Driver) findJob(id string) *dueJob {
	for _, job := range d.jobs {
		if job.ID == id {
			return job
		}
	}
	return nil
}

// addJobs starts to track jobs. One that a worker still holds from an earlier conductor counts as sent.
func (d *Driver) addJobs(ctx context.Context, added []*grant.Job) error {
	if len(added) == 0 {
		return nil
	}
	for _, job := range added {
		if job.Agent != "" && job.Harness == "" {
			return ErrNoHarness
		}
		d.grants.Store(job.ID, job)
	}
	if err := d.connect(ctx); err != nil {
		return err
	}
	held := d.session.Held()
	for _, granted := range added {
		job := &dueJob{Job: granted, dueSince: time.Now()}
		d.jobs = append(d.jobs, job)
		if holder, claimed := held[job.ID]; claimed {
			d.session.Adopt(job.ID, holder)
			job.sent = true
			job.worker = holder.Name
			job.startedAt = time.Now()
		} else if granted.Launched {
			d.giveUp(job, "The conductor stopped while the plan was being carried out.")
		}
		if job.Stage != d.saidStage {
			d.saidStage = job.Stage
			d.observer.Say("Stage "+job.Stage, "intent", d.engine.ID(), "stage", job.Stage)
		}
	}
	return nil
}

// serveFiles answers a worker's request for what its job was granted.
func (d *Driver) serveFiles(want wire.FetchRequest) ([]byte, error) {
	job, due := d.grants.Load(want.Delegation)
	if !due {
		return nil, errors.New("that delegation is not due")
	}
	return job.(*grant.Job).Serve(want)
}
