package cli

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// checkServed refuses the flags that a running `conductor serve` would not heed.
func (a *app) checkServed(f *runFlags) error {
	names := []string{"harness", "workers", "sequential", "listen", "nats"}
	if at := slices.IndexFunc(names, f.set.Changed); at >= 0 && driver.Served(a.project) {
		return refusal.New("`conductor serve` runs this project's intents, with its own settings; leave out --%s, or stop it first",
			names[at])
	}
	return nil
}

// driveOrFollow drives an intent, unless `conductor serve` is there to do that.
func (a *app) driveOrFollow(h *driver.Hub, e *engine.Engine, wait bool) (*status.Status, error) {
	if driver.Served(a.project) {
		return a.follow(e, wait)
	}
	return a.drive(h, e, wait, nil)
}

const (
	// followEvery is how often the work of another process is looked at.
	followEvery = 100 * time.Millisecond
	// After maxIdleLooks in which no conductor held the intent, `conductor serve` has given it up.
	maxIdleLooks = 50
)

// follow leaves an intent to `conductor serve`, and returns when it ends or, unless it is to wait, needs a person.
func (a *app) follow(e *engine.Engine, wait bool) (*status.Status, error) {
	a.errs.Prose(terminal.Plain, "", "`conductor serve` is running, and does the work.")
	if unheeded := e.IgnoredSwitches(); unheeded != "" {
		a.errs.Prose(terminal.Plain, "", unheeded)
	}
	driver.TryAgain(e.Intent)
	ctx, stop := untilSignal(func() bool { return false })
	defer stop()
	announcer := newAnnouncer(terminal.NewProgress(a.errs, nil))
	ticks := time.Tick(followEvery)
	lastNeed := ""
	for idleLooks := 0; idleLooks < maxIdleLooks; <-ticks {
		if settings, err := configs.Load(a.project); err == nil {
			e.SetBudget(settings.Budget)
		}
		s, err := status.Read(e)
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			a.errs.Advice(terminal.Plain, "", "\n`conductor serve` goes on with "+e.ID()+". "+
				"Pause it with `conductor park`, or stop that process.")
			return nil, command.Failed
		}
		if s.Status != status.Running && s.Need() != lastNeed {
			a.out.Need(s)
		}
		lastNeed = s.Need()
		keepFollowing := s.Status == status.Running || wait && s.Status == status.Waiting
		if !keepFollowing {
			return s, nil
		}
		board, driven := live.Read(e.Intent)
		announcer.announce(board.Delegations)
		if driven {
			idleLooks = 0
		} else {
			idleLooks++
		}
	}
	return nil, errors.New("`conductor serve` has stopped working on this intent: " +
		cmp.Or(live.Stop(e.Intent).String(), "its output says why; mend that, then `conductor run`"))
}

// An announcer says once, for each delegation of another process, that it has started, or why it waits.
type announcer struct {
	progress *terminal.Progress
	said     map[announcement]bool
}

type announcement struct{ id, waits string }

func newAnnouncer(progress *terminal.Progress) announcer {
	return announcer{progress: progress, said: map[announcement]bool{}}
}

func (a announcer) announce(delegations []live.Delegation) {
	for _, d := range delegations {
		news := announcement{id: d.ID, waits: d.Waits}
		onlyQueued := d.Worker == "" && d.Waits == ""
		if onlyQueued || a.said[news] {
			continue
		}
		a.said[news] = true
		if d.Waits != "" {
			a.progress.Say(d.Title() + " waits: " + d.Waits + ".")
		} else {
			a.progress.Began(d)
		}
	}
}
