// Package driver carries an intent forward: it takes what is due from the engine, sends it over the bus, and hands the results back.
package driver

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/hub"
)

// A Scheduler holds what the drivers of a project's intents share: a hub, and which harnesses are paused.
type Scheduler struct {
	*hub.Hub
	Observer Observer
	// Sequential runs one job at a time, whatever workers there are.
	Sequential bool
	// Shared is true if the hub outlasts each driver, so that its worker can finish a step for the next one.
	Shared bool
	// Outdated, if set, is asked before a changed budget lets steps start. If it returns true, the scheduler retires.
	Outdated func() bool

	retired atomic.Bool
	pauses  pauses
	warned  sync.Map
}

// NewScheduler returns a scheduler with a hub of its own, which is not started yet. The caller must close it.
func NewScheduler(project string, settings configs.Settings, observer Observer) *Scheduler {
	say := func(line string) { observer.Say(line) }
	return &Scheduler{Hub: &hub.Hub{Project: project, Settings: settings, Say: say}, Observer: observer}
}

// ErrRetired ends a driver whose scheduler is giving way to one with newer settings.
var ErrRetired = errors.New("the settings have changed")

// Retire has each driver start no more steps, and end with [ErrRetired] once those under way have ended.
func (s *Scheduler) Retire() { s.retired.Store(true) }

// Retired reports whether [Scheduler.Retire] has been called.
func (s *Scheduler) Retired() bool { return s.retired.Load() }

// slots returns how many jobs can run at once.
func (s *Scheduler) slots() int {
	if s.Sequential {
		return 1
	}
	total := 0
	for _, w := range s.Workers() {
		total += w.Slots
	}
	return max(total, s.Settings.Workers, 1)
}
