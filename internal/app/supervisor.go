package app

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// supervise drives every unfinished intent of the project, and each new one, until ctx ends or the scheduler is retired.
func supervise(ctx context.Context, scheduler *driver.Scheduler, link func(record.Intent) string) {
	s := &supervisor{scheduler: scheduler, link: link, poller: record.IntentPoller{Project: scheduler.Project}}
	defer s.drivers.Wait()
	live.WriteWorkers(s.scheduler.Project, nil)
	ticker := time.NewTicker(PollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil && !s.scheduler.Retired() {
		for _, intent := range s.due() {
			s.look(ctx, intent)
		}
		s.publishWorkers()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	s.driving.Range(func(_, wake any) bool {
		nudge(wake.(chan time.Time))
		return true
	})
}

// A supervisor runs one driver for each intent. A driver that waits for a person sleeps until the supervisor wakes it.
type supervisor struct {
	scheduler *driver.Scheduler
	link      func(record.Intent) string
	poller    record.IntentPoller
	settings  string
	begun     bool
	drivers   conc.WaitGroup
	driving   sync.Map // The channel that wakes each intent's driver.
	stopped   sync.Map // The intentStamps of each intent at the time that its driver ended.
	workers   []wire.Worker
}

// due returns the intents that may have changed: all of them at first, and after a change of the settings.
func (s *supervisor) due() []record.Intent {
	settings := configs.Stamp(s.scheduler.Project)
	due := s.poller.Next()
	if s.begun && settings == s.settings {
		return due
	}
	s.begun = true
	s.settings = settings
	return append(due, s.poller.All()...)
}

// look wakes an intent's driver, or starts one if the intent has changed since its last driver ended.
func (s *supervisor) look(ctx context.Context, intent record.Intent) {
	if wake, driving := s.driving.Load(intent); driving {
		nudge(wake.(chan time.Time))
		return
	}
	if stamps, stopped := s.stopped.Load(intent); stopped && stamps == stampsOf(intent) || intent.IsOver() {
		s.cancelOrphans(intent)
	} else if !intent.Driven() {
		s.startDriver(ctx, intent)
	}
}

func nudge(wake chan time.Time) {
	select {
	case wake <- time.Now():
	default:
	}
}

// cancelOrphans stops the steps of an intent that was completed or archived while no conductor was up.
func (s *supervisor) cancelOrphans(intent record.Intent) {
	owner := wire.Token(intent.ID())
	holds := func(w wire.Worker) bool { return slices.Contains(slices.Collect(maps.Values(w.Holds)), owner) }
	if slices.ContainsFunc(s.workers, holds) && (!intent.UnderWay() || intent.Archived()) {
		s.scheduler.CancelOrphans(owner)
	}
}

// intentStamps change with an intent's state or the settings. Only then is one that ended, or failed, tried again.
type intentStamps struct {
	state    stamp.Stamp
	settings string
}

func stampsOf(intent record.Intent) intentStamps {
	return intentStamps{
		state:    stamp.Of(intent.Abs(intent.Dir() + "/" + record.StateFile)),
		settings: configs.Stamp(intent.Project),
	}
}

func (s *supervisor) startDriver(ctx context.Context, intent record.Intent) {
	wake := make(chan time.Time, 1)
	s.driving.Store(intent, wake)
	s.drivers.Go(func() {
		defer s.driving.Delete(intent)
		if err := s.drive(ctx, intent, wake); isStop(err) && ctx.Err() == nil {
			s.sayStopped(ctx, intent, err)
		}
		s.stopped.Store(intent, stampsOf(intent))
	})
}

func (s *supervisor) publishWorkers() {
	if now := s.scheduler.Workers(); !reflect.DeepEqual(now, s.workers) {
		s.workers = now
		live.WriteWorkers(s.scheduler.Project, now)
	}
}

func isStop(err error) bool { return err != nil && !errors.Is(err, driver.ErrRetired) }

func (s *supervisor) sayStopped(ctx context.Context, intent record.Intent, err error) {
	if !errors.As(err, new(*record.HeldError)) {
		live.Stop(intent).Set(next.Of(err))
		if shipped, _ := intent.Shipping(); !shipped.IsUnattended {
			s.notifierOf(intent).tell(ctx, intent.ID()+": the work has stopped")
		}
	}
	s.scheduler.Observer.Say(intent.ID()+" has stopped: "+hint.For(intent.ID(), err.Error()), "intent", intent.ID())
}

// open opens an intent, and waits until its pack can be read.
func (s *supervisor) open(ctx context.Context, intent record.Intent) (*engine.Engine, error) {
	e, err := engine.Attach(intent, s.scheduler.Settings)
	if err != nil {
		return nil, err
	}
	said := ""
	for {
		err := e.LoadPack()
		if err == nil {
			return e, nil
		}
		if s.scheduler.Retired() {
			e.Close()
			return nil, driver.ErrRetired
		}
		if err.Error() != said && intent.UnderWay() && !intent.Archived() {
			said = err.Error()
			s.sayStopped(ctx, intent, err)
		}
		select {
		case <-time.After(10 * PollInterval):
		case <-ctx.Done():
			e.Close()
			return nil, ctx.Err()
		}
	}
}

// drive runs an intent until it is complete or parked. Its decisions come from other processes, or from the page.
func (s *supervisor) drive(ctx context.Context, intent record.Intent, wake <-chan time.Time) error {
	e, err := s.open(ctx, intent)
	if err != nil {
		return err
	}
	defer e.Close()
	now, err := status.Read(e)
	if err != nil || now.Status == status.Completed || now.Status == status.Parked {
		return err
	}
	d, err := s.scheduler.Take(ctx, e)
	if err != nil {
		return err
	}
	tellOfNeed, said := s.notifierOf(intent).ofNeeds(e), ""
	d.OnFailure = tellOfNeed
	_, err = d.Run(ctx, func(ctx context.Context, now *status.Status) (bool, error) {
		tellOfNeed(ctx, now)
		if need := now.NeedID(); need != said {
			said = need
			s.scheduler.Observer.Say(now.ID()+": "+now.Need()+".", "intent", now.ID())
		}
		defer d.RereadPack()
		return true, d.AwaitAt(ctx, wake)
	})
	return err
}

func (s *supervisor) notifierOf(intent record.Intent) notifier {
	project := Project{Dir: s.scheduler.Project, Settings: s.scheduler.Settings}
	return notifier{project: project, observer: s.scheduler.Observer, link: s.link(intent)}
}
