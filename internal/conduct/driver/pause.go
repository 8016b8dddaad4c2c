package driver

import (
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
)

// retryDelay is the wait after a crash, when so many retries are already spent.
func retryDelay(spent int) (delay time.Duration) {
	delays := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(250*time.Millisecond),
		backoff.WithMultiplier(4),
		backoff.WithMaxInterval(time.Minute),
	)
	for range spent + 1 {
		delay = delays.NextBackOff()
	}
	return delay
}

// pauses holds the harnesses that have hit a rate or usage limit.
type pauses struct {
	mu        sync.Mutex
	byHarness map[string]*pause
}

type pause struct {
	until  time.Time
	delays backoff.BackOff
}

func newPause() *pause {
	return &pause{delays: backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(2*time.Second),
		backoff.WithMultiplier(2),
		backoff.WithMaxInterval(10*time.Minute),
		backoff.WithMaxElapsedTime(0),
	)}
}

// pause stops a harness until the limit lifts or, if the harness did not say when, for longer each time.
func (p *pauses) pause(harness string, lifts time.Time) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byHarness == nil {
		p.byHarness = map[string]*pause{}
	}
	own := p.byHarness[harness]
	if own == nil {
		own = newPause()
		p.byHarness[harness] = own
	}
	// The wall clock runs on while a laptop sleeps, as the limit's does.
	if now := time.Now().Round(0); lifts.After(now) {
		own.until = lifts
	} else if !own.until.After(now) {
		own.until = now.Add(own.delays.NextBackOff())
	}
	return own.until
}

func (p *pauses) until(harness string) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if own := p.byHarness[harness]; own != nil {
		return own.until
	}
	return time.Time{}
}

// lift forgets a pause that is over.
func (p *pauses) lift(harness string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if own := p.byHarness[harness]; own != nil && own.until.Before(time.Now()) {
		delete(p.byHarness, harness)
	}
}
