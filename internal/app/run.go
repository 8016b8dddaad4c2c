package app

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// PollInterval is how often the work of another process is looked at.
const PollInterval = 100 * time.Millisecond

// An Attend function is called whenever a run needs a person. It returns true once they have decided, and false to end the run.
// await returns when another process has changed the record.
type Attend func(ctx context.Context, s *status.Status, await func(context.Context) error) (goOn bool, err error)

// Run runs the intent's agents in this process, until the workflow is complete or parked, or attend ends the run.
// It returns where the workflow then stands.
func (i *Intent) Run(ctx context.Context, observer Observer, attend Attend) (*status.Status, error) {
	scheduler := i.project.newScheduler(observer)
	defer scheduler.Close()
	d, err := scheduler.Take(ctx, i.engine)
	if held, isHeld := errors.AsType[*record.HeldError](err); isHeld {
		return nil, refusal.New("%w", held)
	} else if err != nil {
		return nil, err
	}
	i.driver.Store(d)
	tellOfNeed := notifier{project: i.project, observer: observer}.ofNeeds(i.engine)
	d.OnFailure = tellOfNeed
	return d.Run(ctx, func(ctx context.Context, s *status.Status) (bool, error) {
		if s.Gate != nil && i.engine.Terms().IsBound {
			if moved, err := i.Refresh(ctx, observer, s); moved || err != nil {
				return true, err
			}
		}
		tellOfNeed(ctx, s)
		goOn, err := attend(ctx, s, d.Await)
		if goOn && err == nil {
			d.RereadPack()
		}
		return goOn, err
	})
}

// Autonomous reports whether [Intent.Run] is building Bolts with nobody watching.
func (i *Intent) Autonomous() bool {
	d := i.driver.Load()
	return d != nil && d.Autonomous()
}

// FollowOptions say how to follow an intent that a server runs.
type FollowOptions struct {
	Observer Observer
	// Needs is called once for each thing that a person is needed for.
	Needs func(*status.Status)
	// Wait goes on following while the workflow waits for a person.
	Wait bool
}

// maxIdlePolls is after how many polls in which no conductor held the intent the server is taken to have given it up.
const maxIdlePolls = 50

// Follow leaves the intent to the project's server, and returns its status when it ends or needs a person.
func (i *Intent) Follow(ctx context.Context, o FollowOptions) (*status.Status, error) {
	if ignored := i.engine.IgnoredSwitches(); ignored != "" {
		o.Observer.Say(ignored)
	}
	announcer := announcer{observer: o.Observer}
	ticks := time.Tick(PollInterval)
	lastNeed := ""
	for idlePolls := 0; idlePolls < maxIdlePolls; <-ticks {
		if settings, err := configs.Load(i.Project); err == nil {
			i.Heed(settings)
		}
		s, err := i.Status()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if s.Status != status.Running && s.Need() != lastNeed {
			o.Needs(s)
		}
		lastNeed = s.Need()
		keepFollowing := s.Status == status.Running || o.Wait && s.Status == status.Waiting
		if !keepFollowing {
			return s, nil
		}
		board, driven := live.Read(i.Intent)
		announcer.announce(board.Delegations)
		idlePolls++
		if driven {
			idlePolls = 0
		}
	}
	why := cmp.Or(live.Stop(i.Intent).Read().Text, "its output says why; mend that, then "+next.Run.String())
	return nil, next.Errorf("%s has stopped working on this intent: %s", next.Serve, why)
}

// Watch shows the intent's delegations whose id starts with prefix, as another process runs them. It returns when ctx ends,
// when no conductor runs the intent or, if a prefix is given, when no such delegation is left.
func Watch(ctx context.Context, intent record.Intent, prefix string, observer Observer) {
	defer observer.Show("", nil)
	announcer := announcer{observer: observer}
	for ticks := time.Tick(PollInterval); ctx.Err() == nil; <-ticks {
		running, driven := live.DelegationsWithPrefix(intent, prefix)
		if !driven || prefix != "" && len(running) == 0 {
			return
		}
		announcer.announce(running)
		observer.Show("", running)
	}
}

// An announcer says once, for each delegation of another process, that it has started, or why it waits.
type announcer struct {
	observer Observer
	said     map[announcement]bool
}

type announcement struct{ id, waits string }

func (a *announcer) announce(delegations []live.Delegation) {
	if a.said == nil {
		a.said = map[announcement]bool{}
	}
	for _, d := range delegations {
		news := announcement{id: d.ID, waits: d.Waits}
		onlyQueued := d.Worker == "" && d.Waits == ""
		if onlyQueued || a.said[news] {
			continue
		}
		a.said[news] = true
		if d.Waits != "" {
			a.observer.Say(d.Title() + " waits: " + d.Waits + ".")
		} else {
			a.observer.Began(d)
		}
	}
}
