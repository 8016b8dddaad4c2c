package cli

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// checkServed refuses the flags that a running `conductor serve` would not heed.
func (a *app) checkServed(f *runFlags) error {
	names := []string{"harness", "workers", "sequential", "listen", "nats"}
	if at := slices.IndexFunc(names, f.set.Changed); at >= 0 && driver.Served(a.project) {
		return refusal.New("`conductor serve` runs this project's intents, with its own settings; leave out --%s, or stop it first", names[at])
	}
	return nil
}

// carryOn drives an intent, unless `conductor serve` is there to do that.
func (a *app) carryOn(h *driver.Hub, e *engine.Engine, wait bool) (*status.Status, error) {
	if driver.Served(a.project) {
		return a.follow(e, wait)
	}
	return a.drive(h, e, wait, nil)
}

// follow leaves an intent to `conductor serve`, and returns when it ends or, unless it is to wait, needs a person.
func (a *app) follow(e *engine.Engine, wait bool) (*status.Status, error) {
	a.errs.Prose(terminal.Plain, "", "`conductor serve` is running, and does the work.")
	// This has it try again if it has given the intent up.
	_ = os.Chtimes(e.Abs(e.Dir()+"/"+record.StateFile), time.Time{}, time.Now())
	ctx, stop := untilSignal(func() bool { return false })
	defer stop()
	news, need := newNews(terminal.NewProgress(a.errs, nil)), ""
	for idle, ticks := 0, time.Tick(100*time.Millisecond); idle < 50; <-ticks {
		if settings, err := configs.Load(a.project); err == nil {
			e.SetBudget(settings.Budget)
		}
		s, err := status.Read(e)
		switch {
		case err != nil:
			return nil, err
		case ctx.Err() != nil:
			a.errs.Prose(terminal.Plain, "", "\n`conductor serve` goes on with "+e.ID()+". Pause it with `conductor park`, or stop that process.")
			return nil, exit(exitError)
		case s.Status != status.Running && s.Need() != need:
			a.out.Need(s)
		}
		if need = s.Need(); s.Status != status.Running && (!wait || s.Status != status.Waiting) {
			return s, nil
		}
		board, driven := live.Read(e.Intent)
		if news.tell(board.Delegations); driven {
			idle = 0
		} else {
			idle++
		}
	}
	return nil, errors.New("`conductor serve` has stopped working on this intent, and its output says why; mend that, then `conductor run`")
}

// news says once, for each delegation of another process, that it has started, or why it waits.
type news struct {
	progress *terminal.Progress
	told     map[[2]string]bool
}

func newNews(progress *terminal.Progress) news { return news{progress, map[[2]string]bool{}} }

func (n news) tell(delegations []live.Delegation) {
	for _, d := range delegations {
		if key := [2]string{d.ID, d.Waits}; n.told[key] || d.Worker+d.Waits == "" {
			continue
		} else if n.told[key] = true; d.Waits != "" {
			n.progress.Say(d.Title() + " waits: " + d.Waits + ".")
		} else {
			n.progress.Began(d)
		}
	}
}
