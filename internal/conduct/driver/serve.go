package driver

import (
	"context"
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

// Served reports whether a process is running [Hub.Serve] for a project.
func Served(project string) bool { return record.Locked(serverLock(project)) }

// Serve drives every intent of the project that is in flight, and each new one, until ctx ends.
func (h *Hub) Serve(ctx context.Context) {
	lock := flock.New(serverLock(h.Project))
	defer lock.Close()
	if record.Prepare(h.Project) == nil {
		_, _ = lock.TryLock() // Without it, a new intent goes to whichever conductor claims it first.
	}
	var drivers conc.WaitGroup
	defer drivers.Wait()
	var busy sync.Map
	// An intent that ended, or failed, is looked at again once its state or the settings have changed.
	var rested sync.Map
	signs := func(i record.Intent) [2]stamp.Stamp {
		return [2]stamp.Stamp{stamp.Of(i.Abs(i.Dir() + "/" + record.StateFile)), stamp.Of(i.Abs(configs.FileName))}
	}
	var workers []bus.Worker
	live.WriteWorkers(h.Project, nil)
	ticker := time.NewTicker(3 * poll)
	defer ticker.Stop()
	for ctx.Err() == nil {
		for _, intent := range record.List(h.Project) {
			last, _ := rested.Load(intent)
			if _, driving := busy.Load(intent); driving || last == any(signs(intent)) || intent.Driven() {
				continue
			}
			busy.Store(intent, true)
			drivers.Go(func() {
				defer busy.Delete(intent)
				if err := h.attend(ctx, intent); err != nil && ctx.Err() == nil {
					h.sayStopped(intent, err)
				}
				rested.Store(intent, signs(intent))
			})
		}
		if now := h.Workers(); !reflect.DeepEqual(now, workers) {
			workers = now
			live.WriteWorkers(h.Project, workers)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

func (h *Hub) sayStopped(intent record.Intent, err error) {
	h.Observer.Say(intent.ID()+" has stopped: "+err.Error(), "intent", intent.ID())
}

// open waits for a pack that cannot be read to be mended.
func (h *Hub) open(ctx context.Context, intent record.Intent) (*engine.Engine, error) {
	e, err := engine.Attach(intent, h.Settings)
	if err != nil {
		return nil, err
	}
	for said := ""; ; said = err.Error() {
		if err = e.LoadPack(); err == nil {
			return e, nil
		} else if err.Error() != said {
			h.sayStopped(intent, err)
		}
		select {
		case <-time.After(10 * poll):
		case <-ctx.Done():
			e.Close()
			return nil, ctx.Err()
		}
	}
}

func (h *Hub) attend(ctx context.Context, intent record.Intent) (err error) {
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
