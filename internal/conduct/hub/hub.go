// Package hub runs a project's bus and the workers in the conductor's own process. It knows nothing of intents.
package hub

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/notice"
)

// A Hub is a project's bus and its in-process workers. Several intents can share it. Nothing runs until [Hub.Start].
type Hub struct {
	Project  string
	Settings configs.Settings
	// ProjectWorkers is how many jobs may run in all of the project's processes, if that is more than this one runs.
	ProjectWorkers int
	// Say gets what a person should know, such as where the bus listens.
	Say func(line string)

	start      sync.Once
	starting   conc.WaitGroup
	startErr   error
	dispatcher atomic.Pointer[bus.Dispatcher]
	metrics    atomic.Pointer[Metrics]
	worker     *worker.Worker // The hub's own, if it has one.
	closers    []func()
}

// rollCall is how long workers in other processes get to say what they hold.
const rollCall = 1200 * time.Millisecond

// Remote reports whether workers in other processes can join.
func (h *Hub) Remote() bool { return h.Settings.NATS != "" || h.Settings.Listen != "" }

// Name stands for the project in subjects and streams.
func (h *Hub) Name() string { return cmp.Or(h.Settings.Bus.Project, filepath.Base(h.Project)) }

// Start brings up the bus, once. A conductor that has no work to send never needs it.
func (h *Hub) Start(ctx context.Context) error {
	h.start.Do(func() { h.startErr = h.startBus(ctx) })
	return h.startErr
}

func (h *Hub) startBus(ctx context.Context) error {
	if err := h.serveMetrics(); err != nil {
		return err
	}
	dial, err := h.dial()
	if err != nil {
		return err
	}
	connected := notice.IfSlow("the bus")
	dispatcher, err := bus.Dispatch(ctx, dial, h.Name(), h.Settings.Bus.Lease)
	connected()
	if err != nil {
		return err
	}
	h.closers = append(h.closers, dispatcher.Close)
	if h.Settings.Workers > 0 {
		err = h.startWorker(dial)
	}
	if h.Remote() {
		select {
		case <-time.After(min(rollCall, h.Settings.Bus.Lease/2)):
		case <-ctx.Done():
		}
	}
	h.dispatcher.Store(dispatcher)
	return err
}

func (h *Hub) dial() (bus.Dial, error) {
	if h.Settings.NATS != "" {
		return worker.Dial(h.Settings), nil
	}
	listener, err := h.listener()
	if err != nil {
		return bus.Dial{}, err
	}
	server, err := bus.Embed(listener)
	if err != nil {
		return bus.Dial{}, err
	}
	h.closers = append(h.closers, server.Close)
	if listener != nil {
		err = h.publishURL(listener, server.Port())
	}
	return server.Dial(), err
}

func (h *Hub) startWorker(dial bus.Dial) error {
	w, err := worker.New(worker.Options{
		Settings: h.Settings, Slots: h.Settings.Workers, Project: h.Project,
		Log: slog.New(slog.DiscardHandler), Warn: h.Say, Admit: h.awaitSlot,
	})
	if err != nil {
		return err
	}
	h.worker = w
	h.closers = append(h.closers, w.Close)
	receiver, err := w.Join(dial, h.Name())
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	var running conc.WaitGroup
	running.Go(func() {
		if err := receiver.Run(ctx, nil); err != nil {
			h.Say("The conductor's own worker stopped: " + err.Error())
		}
	})
	h.closers = append(h.closers, func() {
		stop()
		running.Wait()
	})
	return nil
}

// CanMountIgnored reports whether every job will go to a worker on this machine that has namespaces.
func (h *Hub) CanMountIgnored(ctx context.Context) bool {
	return !h.Remote() && h.Start(ctx) == nil && h.worker != nil && h.worker.Confinement().Overlays
}

// Workers lists the workers on the bus.
func (h *Hub) Workers() []wire.Worker {
	if dispatcher := h.dispatcher.Load(); dispatcher != nil {
		return dispatcher.Workers()
	}
	return nil
}

// Close ends the workers and the bus.
func (h *Hub) Close() {
	h.starting.Wait()
	for _, closer := range slices.Backward(h.closers) {
		closer()
	}
}

// StartInBackground begins to start the hub, and returns at once. A later [Hub.Start] waits for that, and returns its error.
func (h *Hub) StartInBackground(ctx context.Context) {
	h.starting.Go(func() { _ = h.Start(ctx) })
}

// Open starts the hub, and opens a session in which owner sends delegations. serve answers the workers' requests for files.
func (h *Hub) Open(ctx context.Context, owner string, serve func(wire.FetchRequest) ([]byte, error)) (*bus.Session, error) {
	if err := h.Start(ctx); err != nil {
		return nil, err
	}
	return h.dispatcher.Load().Open(ctx, owner, serve)
}

// CancelOrphans stops all that workers hold for an owner who has no session.
func (h *Hub) CancelOrphans(owner string) {
	if dispatcher := h.dispatcher.Load(); dispatcher != nil {
		dispatcher.CancelOrphans(owner)
	}
}

// IsOwnWorker reports whether the worker with this name runs in the hub's process, and so ends with it.
func (h *Hub) IsOwnWorker(name string) bool { return h.worker != nil && name == h.worker.Name() }

// Metrics returns nil unless the hub has started, and its settings ask for metrics.
func (h *Hub) Metrics() *Metrics { return h.metrics.Load() }
