package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/pool"
)

// Pass takes some intents, side by side, as far as they go with nobody there. It takes in what has been decided on the forge, runs the
// agents, brings the work up to date, and pushes what may be pushed. Then it holds the tickets against each other, and has the notify
// command sum them up. The failure of one holds up no other, and is in the error.
func (p Project) Pass(ctx context.Context, intents []record.Intent, observer Observer) error {
	if Served(p.Dir) {
		return p.followAll(ctx, intents, observer)
	}
	s := &pass{project: p, scheduler: p.newScheduler(observer), failed: map[record.Intent]error{}}
	s.scheduler.Shared = true
	defer s.scheduler.Close()
	for merged := -1; merged != record.CountMerged(p.Dir) && ctx.Err() == nil; { // A merge moves the base of all others.
		merged = record.CountMerged(p.Dir)
		s.settleAll(ctx, intents)
	}
	changed, err := ship.Compare(ctx, p.Dir, p.Settings)
	s.settleAll(ctx, slices.DeleteFunc(changed, func(intent record.Intent) bool { return !slices.Contains(intents, intent) }))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	notifier{project: p, observer: observer}.sumUp(ctx, intents)
	for _, intent := range intents {
		if failure := s.failed[intent]; failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %s", intent.ID(), hint.For(intent.ID(), failure.Error())))
		}
	}
	return err
}

type pass struct {
	project   Project
	scheduler *driver.Scheduler

	// mu guards failed, and has one intent deal with the forge at a time, since they all fetch into the same refs.
	mu     sync.Mutex
	failed map[record.Intent]error
}

func (s *pass) settleAll(ctx context.Context, intents []record.Intent) {
	var all conc.WaitGroup
	for _, intent := range intents {
		all.Go(func() {
			err := s.settle(ctx, intent)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.failed[intent] = err
		})
	}
	all.Wait()
}

// settle runs an intent and looks at its forge in turn, until neither has any more to do.
func (s *pass) settle(ctx context.Context, intent record.Intent) error {
	if intent.Archived() {
		return nil
	}
	e, err := engine.Open(intent, s.project.Settings)
	if err != nil {
		return err
	}
	defer e.Close()
	for {
		if e.MayNeedWorkers() {
			d, err := s.scheduler.Take(ctx, e)
			if errors.As(err, new(*record.HeldError)) {
				s.scheduler.Observer.Say(text.Capitalise(err.Error()) + ".")
				return nil
			} else if err != nil {
				return err
			}
			if _, err := d.Run(ctx, func(context.Context, *status.Status) (bool, error) { return false, nil }); err != nil {
				return err
			}
		}
		if moved, err := s.look(ctx, e); !moved || err != nil {
			return err
		}
	}
}

func (s *pass) look(ctx context.Context, e *engine.Engine) (moved bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	observer := driver.ObserverOf(e, s.scheduler.Observer)
	return ship.Look(ctx, e, func(line string) { observer.Say(hint.For(e.ID(), line), "intent", e.ID()) })
}

// followAll leaves some intents to the project's server, and returns when each has ended or needs a person.
func (p Project) followAll(ctx context.Context, intents []record.Intent, observer Observer) error {
	all := pool.New().WithErrors()
	for _, found := range intents {
		all.Go(func() error {
			intent, err := p.OpenWithoutPack(found)
			if err != nil {
				return err
			}
			defer intent.Close()
			intent.askServerToRetry()
			_, err = intent.Follow(ctx, FollowOptions{Observer: driver.ObserverOf(intent.engine, observer), Needs: func(*status.Status) {}})
			return err
		})
	}
	return all.Wait()
}
