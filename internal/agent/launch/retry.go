package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/conductor/conductor/internal/agent/fault"
	"github.com/conductor/conductor/internal/agent/login"
)

const goOn = "The model could not be reached for a while. Your work so far is in place. Go on from where you stopped, and finish the task."

// maxRelogins bounds how often an agent gets a new token with no progress in between.
const maxRelogins = 3

// cliError is an error that a CLI has reported, once it is judged.
type cliError struct{ fault.Report }

func (e *cliError) Error() string { return e.Message }

// retry has the agent take turns until one ends well, or with an error that waiting does not mend.
func (a *Agent) retry(ctx context.Context, s *session, turn func(prompt string) error) error {
	waiting, relogins := retrySchedule{limit: a.Patience}, 0
	callsBefore := s.toolCalls()
	for {
		calls := s.toolCalls()
		_, err := a.lend(ctx, false) // The token may have run out in a pause.
		if err == nil {
			err = turn(a.prompt(s, calls > callsBefore))
		}
		if s.toolCalls() > calls {
			relogins = 0
		}
		if a.wasRefused(err) && relogins < maxRelogins {
			relogins++
			isNew, unrenewed := a.lend(ctx, true)
			if isNew && unrenewed == nil {
				continue
			}
			err = cmp.Or(unrenewed, err)
		}
		reported, isReported := errors.AsType[*cliError](err)
		if !isReported || ctx.Err() != nil {
			return err
		}
		if reported.Kind == fault.Crash && s.disown() {
			continue // The files of the earlier attempt must do.
		}
		failure := a.failureOf(reported.Report)
		// With nothing to lose, the conductor does better: it frees the slot, and may have a fallback.
		if !reported.Kind.Passes() || s.toolCalls() == 0 {
			return failure
		}
		until, worthIt := waiting.next(reported.Until, s.toolCalls() > calls, time.Now())
		if !worthIt {
			return failure
		}
		failure.Until = until
		_, _ = fmt.Fprintf(a.Output, "\nConductor waits until %s, and then resumes this session.\n", until.Format(time.DateTime))
		if err := a.Pause(ctx, failure); err != nil {
			return err
		}
	}
}

// wasRefused reports whether a turn has ended since the provider does not take the lent token.
func (a *Agent) wasRefused(err error) bool {
	reported, isReported := errors.AsType[*cliError](err)
	return isReported && reported.Kind == fault.NoLogin && !strings.Contains(reported.Message, login.ErrNotRenewed.Error())
}

// prompt is what a turn is told. A session that is resumed in the middle of its run needs no brief.
func (a *Agent) prompt(s *session, underWay bool) string {
	news := a.FollowUp
	if underWay {
		news = goOn
	}
	if s.toolCalls() > 0 && s.resumable() != "" {
		return news
	}
	return a.withBrief(news)
}

func (a *Agent) withBrief(news string) string {
	if news == "" {
		return a.Brief
	}
	return strings.TrimSpace(a.Brief) + "\n\n" + news
}

// retrySchedule decides how long to wait for a fault to pass. Progress between two faults renews it.
type retrySchedule struct {
	limit  time.Duration
	since  time.Time
	delays backoff.BackOff
}

// next returns when to try again, and whether that is soon enough. lifts is zero unless the provider has said.
func (p *retrySchedule) next(lifts time.Time, progressed bool, now time.Time) (time.Time, bool) {
	now = now.Round(0) // The wall clock runs on while a laptop sleeps, as the provider's does.
	if progressed || p.delays == nil {
		p.since = now
		p.delays = backoff.NewExponentialBackOff(backoff.WithInitialInterval(2*time.Second), backoff.WithMultiplier(1.5),
			backoff.WithRandomizationFactor(0.2), backoff.WithMaxInterval(2*time.Minute), backoff.WithMaxElapsedTime(0))
	}
	until := now.Add(p.delays.NextBackOff())
	if lifts.After(until) {
		until = lifts
	}
	return until, until.Sub(p.since) <= p.limit
}
