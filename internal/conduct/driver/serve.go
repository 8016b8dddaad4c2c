package driver

import (
	"context"
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// Served reports whether a process has announced that it serves a project.
func Served(project string) bool { return record.Locked(record.ServerFile(project)) }

// Announce makes [Served] true until release is called. Without that, a new intent goes to whichever conductor claims it first.
func Announce(project string) (release func()) {
	lock := flock.New(record.ServerFile(project))
	if record.Prepare(project) == nil {
		_, _ = lock.TryLock()
	}
	return func() { _ = lock.Close() }
}

// TryAgain has a process that serves the project take an intent up again, if it has given that up.
func TryAgain(intent record.Intent) {
	live.Stop(intent).Set("")
	_ = os.Chtimes(intent.Abs(intent.Dir()+"/"+record.StateFile), time.Time{}, time.Now()) // That changes its stamps.
	record.NotifyServer(intent.Project)
}

// Serve drives every unfinished intent of the project, and each new one, until ctx ends or the hub is retired.
func (h *Hub) Serve(ctx context.Context) {
	h.serving = true
	s := &server{hub: h, rounds: record.IntentPoller{Project: h.Project}}
	defer s.drivers.Wait()
	live.WriteWorkers(h.Project, nil)
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for ctx.Err() == nil && !h.retired.Load() {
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
		nudge(wake.(chan struct{}))
		return true
	})
}

// A server runs one driver for each intent. A driver that waits for a person sleeps until the server wakes it.
type server struct {
	hub      *Hub
	rounds   record.IntentPoller
	settings string
	begun    bool
	drivers  conc.WaitGroup
	driving  sync.Map // The channel that wakes each intent's driver.
	stopped  sync.Map // The intentStamps of each intent at the time that its driver ended.
	workers  []wire.Worker
}

func (s *server) due() []record.Intent {
	settings := settingsStamp(s.hub.Project)
	if due := s.rounds.Next(); s.begun && settings == s.settings {
		return due
	}
	s.begun = true
	s.settings = settings
	return record.List(s.hub.Project)
}

func (s *server) look(ctx context.Context, intent record.Intent) {
	if wake, driving := s.driving.Load(intent); driving {
		nudge(wake.(chan struct{}))
		return
	}
	if stamps, stopped := s.stopped.Load(intent); stopped && stamps == stampsOf(intent) {
		s.dismissOrphans(intent)
	} else if !intent.Driven() {
		s.startDriver(ctx, intent)
	}
}

func nudge(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// dismissOrphans stops the steps of an intent that was completed or archived while no conductor was up.
func (s *server) dismissOrphans(intent record.Intent) {
	owner := wire.Token(intent.ID())
	holds := func(w wire.Worker) bool { return slices.Contains(slices.Collect(maps.Values(w.Holds)), owner) }
	if slices.ContainsFunc(s.workers, holds) && (!intent.UnderWay() || intent.Archived()) {
		s.hub.dispatcher.Load().CancelOrphans(owner)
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
		settings: settingsStamp(intent.Project),
	}
}

func (s *server) startDriver(ctx context.Context, intent record.Intent) {
	wake := make(chan struct{}, 1)
	s.driving.Store(intent, wake)
	s.drivers.Go(func() {
		defer s.driving.Delete(intent)
		if err := s.hub.drive(ctx, intent, wake); isStop(err) && ctx.Err() == nil {
			s.hub.sayStopped(ctx, intent, err)
		}
		s.stopped.Store(intent, stampsOf(intent))
	})
}

func (s *server) publishWorkers() {
	if now := s.hub.Workers(); !reflect.DeepEqual(now, s.workers) {
		s.workers = now
		live.WriteWorkers(s.hub.Project, now)
	}
}

func isStop(err error) bool { return err != nil && !errors.Is(err, errRetired) }

func (h *Hub) sayStopped(ctx context.Context, intent record.Intent, err error) {
	if !errors.As(err, new(*record.HeldError)) {
		live.Stop(intent).Set(err.Error())
		h.notify(ctx, intent, "the work has stopped")
	}
	h.Observer.Say(intent.ID()+" has stopped: "+hint.For(intent.ID(), err.Error()), "intent", intent.ID())
}

// open waits until the pack can be read.
func (h *Hub) open(ctx context.Context, intent record.Intent) (*engine.Engine, error) {
	e, err := engine.Attach(intent, h.Settings)
	if err != nil {
		return nil, err
	}
	said := ""
	for {
		err := e.LoadPack()
		if err == nil {
			return e, nil
		}
		if h.retired.Load() {
			e.Close()
			return nil, errRetired
		}
		if err.Error() != said && intent.UnderWay() && !intent.Archived() {
			said = err.Error()
			h.sayStopped(ctx, intent, err)
		}
		select {
		case <-time.After(10 * poll):
		case <-ctx.Done():
			e.Close()
			return nil, ctx.Err()
		}
	}
}

// drive runs an intent until it is complete or parked. Its decisions come from other processes, or from the page.
func (h *Hub) drive(ctx context.Context, intent record.Intent, wake <-chan struct{}) error {
	e, err := h.open(ctx, intent)
	if err != nil {
		return err
	}
	defer e.Close()
	s, err := status.Read(e)
	if err != nil || s.Status == status.Completed || s.Status == status.Parked {
		return err
	}
	d, err := h.Take(ctx, e)
	if err != nil {
		return err
	}
	_, err = d.Run(ctx, func(ctx context.Context, s *status.Status) (bool, error) {
		h.Observer.Say(s.ID()+": "+s.Need()+".", "intent", s.ID())
		defer d.RereadPack()
		return true, awaitAt(ctx, d, wake)
	})
	return err
}
