package driver

import (
	"slices"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/record/live"
)

// reasonToEnd returns why no more steps may start, if anything does.
// A stop is over once its step is no longer due, or a person has had the work tried again, which clears its note.
func (d *Driver) reasonToEnd() error {
	if d.scheduler.retired.Load() {
		return ErrRetired
	}
	isSameStep := func(job *dueJob) bool {
		return job.Stage == d.stoppedBy.Stage && job.retryKey() == d.stoppedBy.retryKey()
	}
	if note := live.Stop(d.engine.Intent); d.stopping != nil && (note.Read().Text == "" || !slices.ContainsFunc(d.jobs, isSameStep)) {
		d.stopping = nil
		note.Set(next.Advice{})
	}
	return d.stopping
}

// unusableHarness returns the last failure that neither a retry nor a fallback could get past, with its job.
func (d *Driver) unusableHarness(returns []engine.Returned) (*grant.Job, error) {
	for _, r := range slices.Backward(returns) {
		failure := r.Result.Failure
		if failure == nil || failure.Cause != wire.Unusable {
			continue
		}
		if !failure.OfBus && d.scheduler.pauses.usable(r.Job.Choices) != nil {
			d.warnOnce("the harness " + r.Job.Harness + " is unusable, so a fallback takes its steps. " + failure.Message)
			continue
		}
		d.scheduler.pauses.forgetUnusable()
		return r.Job, next.Errorf("%w\nThen go on with %s; no retry was spent", failure, next.Run)
	}
	return nil, nil
}
