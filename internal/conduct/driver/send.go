package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
)

// ErrNoHarness says how to get an agent program.
var ErrNoHarness = next.Errorf("no agent CLI is set or found; "+
	"install one, such as Claude Code (npm install -g @anthropic-ai/claude-code), and run %s, "+
	"or see Conductor work without one in %s", next.Init, next.Demo)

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
	return d.underDailyBudget(func(day dayShare) error {
		anySent, agents := slices.ContainsFunc(d.jobs, func(job *dueJob) bool { return job.sent }), d.underWay()
		for _, job := range d.jobs {
			mustQueue := d.scheduler.Sequential && anySent
			if job.sent || mustQueue || d.delayed(job) || job.runsAgent() && !d.fund(job, agents, day) {
				continue
			}
			if err := d.send(ctx, job); err != nil {
				return err
			}
			anySent = anySent || job.sent
			if job.sent && job.runsAgent() {
				agents.Agents++
				agents.USD += job.BudgetUSD
			}
		}
		return nil
	})
}

const roundingError = 1e-9

// fund gives an agent its share of the dollars. It reports false if those under way may spend all that is left.
func (d *Driver) fund(job *dueJob, underWay record.Reservation, day dayShare) bool {
	if underWay.Agents >= min(d.due.Allowance, day.agents) {
		return false
	}
	share := day.nextShare(underWay, d.slots)
	if d.due.DollarsLeft > 0 {
		share = min(share, d.nextShare())
	}
	job.BudgetUSD = share
	if math.IsInf(share, 1) {
		job.BudgetUSD = 0
	}
	return share >= roundingError
}

// nextShare is how many dollars the next agent may spend: an equal part of what those under way have not been given.
// A track that is being checked gets a part too, since its agents go on afterwards.
func (d *Driver) nextShare() float64 {
	free, takers := d.due.DollarsLeft, 0
	for _, job := range d.jobs {
		switch {
		case job.sent && job.runsAgent():
			free -= job.BudgetUSD
		case job.Action != history.RunBaseline:
			takers++
		}
	}
	if d.scheduler.Sequential {
		takers = 1
	}
	return free / float64(takers)
}

// delayed reports whether a job must still wait after a crash, or for the limit of one of its harnesses to lift.
func (d *Driver) delayed(job *dueJob) bool {
	return time.Now().Before(d.retryAfter[job.retryKey()]) || job.runsAgent() && len(d.scheduler.pauses.open(job.Choices)) == 0
}

// offer sends a job with the first of its open harnesses that a worker has.
func (d *Driver) offer(ctx context.Context, job *dueJob) (err error) {
	if !job.runsAgent() {
		return d.session.Send(ctx, job.Delegation)
	}
	open := d.scheduler.pauses.open(job.Choices)
	// Before any worker is heard, a fallback would be chosen only because one had joined just in time for it.
	if len(d.scheduler.Workers()) == 0 {
		open = open[:min(len(open), 1)]
	}
	for _, choice := range open {
		job.Use(choice)
		if err = d.session.Send(ctx, job.Delegation); !errors.Is(err, bus.ErrUnserved) {
			return err
		}
	}
	if d.scheduler.pauses.firstToLift(job.Choices) != "" {
		return bus.ErrBusy // A worker has that one, and its limit will lift.
	}
	job.Use(job.Choices[0])
	return cmp.Or(err, bus.ErrBusy)
}

func (d *Driver) send(ctx context.Context, job *dueJob) error {
	if job.Once && !job.launched {
		if err := d.engine.Launch(job.Job); err != nil {
			return err
		}
		job.launched = true
	}
	// Once the conductor's own worker is heard, a bus with no port has all that it will ever have.
	workers := d.scheduler.Workers()
	allWorkersKnown := !d.scheduler.Remote() && len(workers) > 0
	err := d.offer(ctx, job)
	noWorkerFits := errors.Is(err, bus.ErrUnserved)
	job.waitReason = ""
	switch {
	case err == nil:
		job.sent = true
	case errors.Is(err, bus.ErrBusy): // The next dispatch tries again.
	case errors.Is(err, bus.ErrNoRoom) && !slices.ContainsFunc(d.jobs, func(other *dueJob) bool { return other.sent }):
		return next.Errorf("%s: %w, and go on with %s", job.shown().Title(), err, next.Run)
	case !noWorkerFits && job.Once:
		d.giveUp(job, "The bus failed as the plan was being sent: "+err.Error())
	case noWorkerFits && allWorkersKnown && !workers[0].Confines(&job.Delegation):
		return errors.New(job.Unconfined())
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
	d.observer.Say(job.shown().Title()+" waits: "+job.waitReason+".", "delegation", job.ID)
}
