package cli

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// drive runs an intent until it ends or, unless it is to wait, until it needs a person who is not there.
// standIn, if set, decides when there is no terminal.
func (a *app) drive(h *driver.Hub, e *engine.Engine, wait bool, standIn driver.Attend) (*status.Status, error) {
	a.adviseOn(e.Intent)
	var running atomic.Pointer[driver.Driver] // Signals are heard before there is a driver.
	ctx, stop := untilSignal(func() bool {
		d := running.Load()
		return d != nil && d.Autonomous()
	})
	defer stop()
	defer h.Close()
	d, err := h.Take(ctx, e)
	if _, held := errors.AsType[*record.HeldError](err); held {
		return nil, refusal.New("%w", err)
	}
	if err != nil {
		return nil, err
	}
	running.Store(d)
	attend := a.attendInPipe(d, wait)
	if person := a.person(); person.Via != "" && inForeground() {
		attend = a.attendAtTerminal(d, terminal.NewPrompt(os.Stdin, a.out, e, person), wait)
	} else if standIn != nil {
		attend = standIn
	}
	s, err := d.Run(ctx, func(ctx context.Context, s *status.Status) (bool, error) {
		goOn, err := attend(ctx, s)
		if goOn && err == nil {
			d.RereadPack()
		}
		return goOn, err
	})
	if ctx.Err() != nil {
		a.errs.Prose(terminal.Plain, "", "\nStopped. Every finished step is kept, and so are the files of those under way. "+
			"Resume with `conductor run --intent "+e.ID()+"` in "+e.Project)
		return nil, command.Failed
	}
	return s, err
}

func (a *app) attendInPipe(d *driver.Driver, wait bool) driver.Attend {
	return func(ctx context.Context, s *status.Status) (bool, error) {
		a.out.Need(s)
		if !wait {
			return false, nil
		}
		a.out.NextStep(s)
		return true, d.Await(ctx)
	}
}

// attendAtTerminal asks at the terminal, and stops asking if the decision arrives from elsewhere.
func (a *app) attendAtTerminal(d *driver.Driver, prompt *terminal.Prompt, wait bool) driver.Attend {
	return func(ctx context.Context, s *status.Status) (bool, error) {
		asking, decided := context.WithCancel(ctx)
		var watching conc.WaitGroup
		watching.Go(func() {
			defer decided()
			_ = d.Await(asking) // An error comes up again when the work goes on.
		})
		err := prompt.Ask(asking, s)
		decided()
		watching.Wait()
		switch left := errors.Is(err, terminal.ErrLeft); {
		case left && wait:
			a.out.NextStep(s)
			return true, d.Await(ctx)
		case left:
			return false, nil
		case errors.Is(err, context.Canceled):
			return true, ctx.Err()
		}
		return true, err
	}
}

// conclude says how a run ended.
func (a *app) conclude(e *engine.Engine, s *status.Status) error {
	a.out.NextStep(s)
	file := s.Record + "/" + gate.PullRequestFile
	if s.Status == status.Completed && s.PullRequest == nil && !s.ShippingDue && stamp.Of(e.Abs(file)).Exists() {
		where := s.Branch
		if s.Repos != nil {
			where += " of each repository that it changes"
		}
		a.out.Prose(terminal.Plain, "", "The code is on the branch "+where+", and "+file+" describes it.")
	}
	if s.Status == status.Waiting {
		return command.Waiting
	}
	return nil
}
