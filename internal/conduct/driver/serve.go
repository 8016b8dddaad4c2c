package driver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

func serverLock(project string) string {
	return filepath.Join(project, layout.Root, ".aidlc-server.lock")
}

// Served reports whether a process has announced that it serves a project.
func Served(project string) bool { return record.Locked(serverLock(project)) }

// Announce makes [Served] true until release is called. Without that, a new intent goes to whichever conductor claims it first.
func Announce(project string) (release func()) {
	lock := flock.New(serverLock(project))
	if record.Prepare(project) == nil {
		_, _ = lock.TryLock()
	}
	return func() { _ = lock.Close() }
}

// TryAgain has a process that serves the project take an intent up again, if it has given that up.
func TryAgain(intent record.Intent) {
	live.Stop(intent).Set("")
	_ = os.Chtimes(intent.Abs(intent.Dir()+"/"+record.StateFile), time.Time{}, time.Now()) // That changes its stamps.
}

// Serve drives every unfinished intent of the project, and each new one, until ctx ends or the hub is retired.
func (h *Hub) Serve(ctx context.Context) {
	s := &server{hub: h}
	defer s.drivers.Wait()
	live.WriteWorkers(h.Project, nil)
	ticker := time.NewTicker(3 * poll)
	defer ticker.Stop()
	for ctx.Err() == nil && !h.retired.Load() {
		for _, intent := range record.List(h.Project) {
			if s.needsDriver(intent) {
				s.startDriver(ctx, intent)
			}
		}
		s.publishWorkers()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// A server runs one driver for each intent.
type server struct {
	hub     *Hub
	drivers conc.WaitGroup
	driving sync.Map // The intents that have a driver here.
	stopped sync.Map // The intentStamps of each intent at the time that its driver ended.
	workers []bus.Worker
}

// intentStamps change with an intent's state or the settings. Only then is one that ended, or failed, tried again.
type intentStamps struct{ state, settings stamp.Stamp }

func stampsOf(intent record.Intent) intentStamps {
	return intentStamps{
		state:    stamp.Of(intent.Abs(intent.Dir() + "/" + record.StateFile)),
		settings: stamp.Of(intent.Abs(configs.FileName)),
	}
}

func (s *server) needsDriver(intent record.Intent) bool {
	if _, driving := s.driving.Load(intent); driving {
		return false
	}
	if stamps, stopped := s.stopped.Load(intent); stopped && stamps == stampsOf(intent) {
		return false
	}
	return !intent.Driven()
}

func (s *server) startDriver(ctx context.Context, intent record.Intent) {
	s.driving.Store(intent, true)
	s.drivers.Go(func() {
		defer s.driving.Delete(intent)
		if err := s.hub.drive(ctx, intent); isStop(err) && ctx.Err() == nil {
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
	h.Observer.Say(intent.ID()+" has stopped: "+err.Error(), "intent", intent.ID())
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
func (h *Hub) drive(ctx context.Context, intent record.Intent) error {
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
		return true, d.Await(ctx)
	})
	return err
}
