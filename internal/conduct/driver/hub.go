// Package driver carries an intent forward: it takes what is due from the engine, sends it over the bus, and hands the results back.
package driver

import (
	"cmp"
	"context"
	"errors"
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
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

// rollCall is how long workers in other processes get to say what they hold.
const rollCall = 1200 * time.Millisecond

// Observer is told what a person watching should see.
type Observer interface {
	// Say reports an event, with attributes in the form of log/slog.
	Say(line string, attributes ...any)
	Began(live.Delegation)
	Show(intent string, running []live.Delegation)
}

// Hub is a project's bus and its in-process workers. Several intents can share it.
type Hub struct {
	Project  string
	Settings configs.Settings
	// Sequential runs one job at a time, whatever workers there are.
	Sequential bool
	Observer   Observer
	// Link, if set, returns the address of an intent in the page.
	Link func(record.Intent) string
	// Outdated, if set, is asked before a changed budget lets steps start. If it says so, the hub retires.
	Outdated func() bool

	// serving is true if the hub outlasts each driver, so that its worker can finish a step for the next one.
	serving    bool
	retired    atomic.Bool
	start      sync.Once
	starting   conc.WaitGroup
	startErr   error
	dispatcher atomic.Pointer[bus.Dispatcher]
	worker     *worker.Worker // Its own, if it has one.
	closers    []func()
	metrics    *metrics
	pauses     pauses
}

// Remote reports whether workers in other processes can join.
func (h *Hub) Remote() bool { return h.Settings.NATS != "" || h.Settings.Listen != "" }

// errRetired ends a driver whose hub is giving way to another.
var errRetired = errors.New("the settings have changed")

// Retire has [Hub.Serve] start no more steps, and return once those under way have ended.
func (h *Hub) Retire() { h.retired.Store(true) }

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
		Log: slog.New(slog.DiscardHandler), Warn: func(warning string) { h.Observer.Say(warning) },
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
			h.Observer.Say("The conductor's own worker stopped: " + err.Error())
		}
	})
	h.closers = append(h.closers, func() {
		stop()
		running.Wait()
	})
	return nil
}

// canMountIgnored reports whether every job will go to a worker on this machine that has namespaces.
func (h *Hub) canMountIgnored(ctx context.Context) bool {
	return !h.Remote() && h.Start(ctx) == nil && h.worker != nil && h.worker.Confinement().Overlays
}

// Workers lists the workers on the bus.
func (h *Hub) Workers() []wire.Worker {
	if dispatcher := h.dispatcher.Load(); dispatcher != nil {
		return dispatcher.Workers()
	}
	return nil
}

func (h *Hub) slots() int {
	if h.Sequential {
		return 1
	}
	total := 0
	for _, w := range h.Workers() {
		total += w.Slots
	}
	return max(total, h.Settings.Workers, 1)
}

// Close ends the workers and the bus.
func (h *Hub) Close() {
	h.starting.Wait()
	for _, closer := range slices.Backward(h.closers) {
		closer()
	}
}
