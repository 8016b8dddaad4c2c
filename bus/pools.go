package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/conductor/conductor/bus/wire"
)

type seenWorker struct {
	wire.Worker
	queue    string // Its pool.
	lastSeen time.Time
}

// A reservation is the room taken by a delegation that was sent, or that a worker held when this conductor started.
type reservation struct {
	pool, owner string
	sequence    uint64
	header      nats.Header
	// heard is the last sign that the delegation is not lost.
	heard time.Time
	// queued is true if JetStream itself would deliver it again.
	queued bool
}

// takeHeartbeat renews a worker's lease, and invites the worker to the project's queue.
func (d *Dispatcher) takeHeartbeat(msg *nats.Msg) {
	var w wire.Worker
	if json.Unmarshal(msg.Data, &w) != nil {
		return
	}
	if w.Project != "" && wire.Token(w.Project) != d.blobs.project {
		return
	}
	if w.Version == wire.Version && d.openPool(w.Pool()) != nil {
		return // The next heartbeat tries again.
	}
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	if w.Slots == 0 { // The worker is leaving.
		delete(d.workers, w.Name)
	} else {
		d.workers[w.Name] = seenWorker{w, w.Pool(), now}
	}
	for id := range w.Holds {
		if reserved := d.reservations[id]; reserved != nil {
			reserved.heard = now
		}
	}
	invite, _ := json.Marshal(invitation{wire.Version, d.blobs.project, d.lease, w.Pool()})
	respond(d.conn, msg.Reply, &nats.Msg{Data: invite})
	d.wakeSessions()
}

func (d *Dispatcher) openPool(pool string) error {
	if d.pools[pool] { // Only the heartbeat's goroutine uses the map.
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), exchangeTimeout)
	defer cancel()
	_, err := d.stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: pool, FilterSubject: subject(d.blobs.project, "work", pool, "*"),
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: d.lease, MaxAckPending: -1,
	})
	d.pools[pool] = err == nil
	return err
}

// Workers lists the workers that hold a lease, by name.
func (d *Dispatcher) Workers() []wire.Worker {
	d.mu.Lock()
	defer d.mu.Unlock()
	workers := d.live()
	slices.SortFunc(workers, func(a, b wire.Worker) int { return strings.Compare(a.Name, b.Name) })
	return workers
}

func (d *Dispatcher) live() []wire.Worker {
	var workers []wire.Worker
	for name, w := range d.workers {
		if time.Since(w.lastSeen) > d.lease {
			delete(d.workers, name)
		} else {
			workers = append(workers, w.Worker)
		}
	}
	return workers
}

// reserve picks the pool with most room for a delegation.
func (d *Dispatcher) reserve(delegation *wire.Delegation, owner string) (*reservation, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	room := map[string]int{}
	for _, w := range d.workers {
		if w.Serves(delegation) && time.Since(w.lastSeen) <= d.lease {
			room[w.queue] += w.Slots
		}
	}
	if len(room) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrUnserved, whyUnserved(delegation, d.live()))
	}
	for id, reserved := range d.reservations {
		if _, serves := room[reserved.pool]; serves && id != delegation.ID {
			room[reserved.pool]--
		}
	}
	pool := slices.MaxFunc(slices.Sorted(maps.Keys(room)), func(a, b string) int { return room[a] - room[b] })
	if room[pool] <= 0 {
		return nil, ErrBusy
	}
	d.reservations[delegation.ID] = &reservation{pool: pool, owner: owner, heard: time.Now(), queued: !delegation.Once}
	return d.reservations[delegation.ID], nil
}

// whyUnserved says why none of the workers can take a delegation, and what to do about it.
func whyUnserved(d *wire.Delegation, workers []wire.Worker) string {
	for _, w := range workers {
		if w.Version != wire.Version {
			return fmt.Sprintf("worker %s speaks bus version %d, and this conductor %d; install the same release on both",
				w.Name, w.Version, wire.Version)
		}
	}
	takesWork := func(w wire.Worker) bool { return !w.Draining }
	hasHarness := func(w wire.Worker) bool { return slices.Contains(w.Harnesses, d.Harness) }
	switch {
	case !slices.ContainsFunc(workers, takesWork):
		return "no worker is connected; start one with `worker --nats URL`"
	case d.NeedsNamespaces() && !slices.ContainsFunc(workers, func(w wire.Worker) bool { return w.Serves(d) }):
		return d.Unconfined()
	case !slices.ContainsFunc(workers, hasHarness):
		return fmt.Sprintf("no worker has the harness %s; install it on a worker, or define it in that worker's conductor.yaml", d.Harness)
	}
	return fmt.Sprintf("no worker with the harness %s takes the agent %s; start one without --agents, or add the agent", d.Harness, d.Agent)
}

// invitation is a conductor's reply to a heartbeat.
type invitation struct {
	Version int           `json:"version"`
	Project string        `json:"project"`
	Lease   time.Duration `json:"lease"`
	// Pool is the queue from which the worker is to take its work.
	Pool string `json:"pool"`
}
