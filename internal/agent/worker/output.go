package worker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/text"
)

const (
	// maxOutput is how much a program may print before it counts as a flood.
	maxOutput = 64 << 20
	// maxTranscript is how much of the end is kept.
	maxTranscript = 1 << 20
	// A clock that jumps by more than this has been through a sleep.
	jump = 5 * time.Second
)

// output keeps the end of what a program prints, and watches it for silence and floods.
type output struct {
	mu      sync.Mutex
	kept    []byte
	total   int
	frozen  bool
	flooded func()
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.kept) > 2*maxTranscript {
		o.kept = append(o.kept[:0], o.kept[len(o.kept)-maxTranscript:]...)
	}
	if o.kept, o.total = append(o.kept, p...), o.total+len(p); o.total > maxOutput && o.flooded != nil {
		o.flooded()
	}
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return text.Tail(string(o.kept), maxTranscript)
}

func (o *output) wasFrozen() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.frozen
}

// watch ends the context when the time is up, or the program has been silent too long.
// It counts ticks, so time in which the machine stood still does not count.
func (o *output) watch(ctx context.Context, timeout, silence time.Duration) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	fail := func(format string, limit any) {
		stop(&bus.Failure{Cause: bus.Crashed, Message: fmt.Sprintf(format, limit)})
	}
	o.mu.Lock()
	o.flooded = func() { fail("It flooded its output, past the limit of %d MB, and was stopped.", maxOutput>>20) }
	o.mu.Unlock()
	tick := max(min(timeout/10, silence/10, time.Second), time.Millisecond)
	go func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		var ran, quiet time.Duration
		for heard, last := 0, time.Now(); ; last = time.Now() {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			o.mu.Lock()
			if ran, quiet = ran+tick, quiet+tick; o.total != heard {
				heard, quiet = o.total, 0
			}
			o.frozen = o.frozen || time.Since(last) > jump
			o.mu.Unlock()
			if ran >= timeout {
				fail("It timed out after %v; raise timeout in conductor.yaml, or a sensor's own timeout_seconds, if the work needs longer.", timeout)
			} else if quiet >= silence {
				fail("It was silent for %v; raise silence in conductor.yaml if that is normal for it.", silence)
			}
		}
	}()
	return ctx, func() { stop(nil) }
}

// watchSleep returns a function that reports whether the machine has slept since: the wall clock then ran, and the monotonic one did not.
func watchSleep() func() bool {
	began := time.Now()
	return func() bool { return time.Now().Round(0).Sub(began.Round(0))-time.Since(began) > jump }
}
