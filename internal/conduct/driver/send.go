package driver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
)

// ErrNoHarness says how to get an agent program.
var ErrNoHarness = errors.New("no agent CLI is set or found; " +
	"install one, such as Claude Code (npm install -g @anthropic-ai/claude-code), and run `conductor init`, " +
	"or see Conductor work without one in `conductor demo`")

// Unavailable says how to get a harness that this machine lacks.
func Unavailable(name string) error {
	if cli := harness.Find(name); cli != nil {
		return fmt.Errorf("the harness %s needs the program %s, which is not on PATH; %s, or choose another harness",
			name, cli.Program, cli.Install)
	}
	return fmt.Errorf("unknown harness %q; define it under harnesses in %s", name, configs.FileName)
}

// dispatch sends each waiting job that the budget, the pauses and the workers allow.
func (d *Driver) dispatch(ctx context.Context) error {
	if len(d.returns) > 0 {
		return nil
	}
	sentJobs, sentAgents := 0, 0
	count := func(job *dueJob) {
		if job.sent {
			sentJobs++
		}
		if job.sent && job.runsAgent() {
			sentAgents++
		}
	}
	for _, job := range d.jobs {
		count(job)
	}
	for _, job := range d.jobs {
		mustQueue := d.hub.Sequential && sentJobs > 0
		overBudget := job.runsAgent() && sentAgents >= d.due.Allowance
		if job.sent || mustQueue || overBudget || d.delayed(job) {
			continue
		}
		if err := d.send(ctx, job); err != nil {
			return err
		}
		count(job)
	}
	return nil
}

// delayed reports whether a job must still wait after a crash, or for its harness's limit to lift.
func (d *Driver) delayed(job *dueJob) bool {
	now := time.Now()
	return now.Before(d.retryAfter[job.retryKey()]) || now.Before(d.hub.pauses.until(job.Harness))
}

func (d *Driver) send(ctx context.Context, job *dueJob) error {
	if job.Once && !job.launched {
		if err := d.engine.Launch(job.Job); err != nil {
			return err
		}
		job.launched = true
	}
	// Once the conductor's own worker is heard, a bus with no port has all that it will ever have.
	allWorkersKnown := !d.hub.Remote() && len(d.hub.Workers()) > 0
	err := d.line.Send(ctx, job.Delegation)
	noWorkerFits := errors.Is(err, bus.ErrUnserved)
	job.waitReason = ""
	switch {
	case err == nil:
		job.sent = true
	case errors.Is(err, bus.ErrBusy): // The next dispatch tries again.
	case !noWorkerFits && job.Once:
		d.giveUp(job, "The bus failed as the plan was being sent: "+err.Error())
	case noWorkerFits && allWorkersKnown:
		return Unavailable(job.Harness)
	case time.Since(job.dueSince) > time.Second:
		job.waitReason = err.Error()
		d.sayWhyWaiting(job)
	}
	return nil
}

func (d *Driver) sayWhyWaiting(job *dueJob) {
	if d.saidErrors[job.waitReason] {
		return
	}
	d.saidErrors[job.waitReason] = true
	d.hub.Observer.Say(job.shown().Title()+" waits: "+job.waitReason+".", "delegation", job.ID)
}
