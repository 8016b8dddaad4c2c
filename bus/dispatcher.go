package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrBusy means that every worker that could take a delegation is occupied.
var ErrBusy = errors.New("all workers are busy")

// ErrUnserved means that no worker could take a delegation.
var ErrUnserved = errors.New("no worker can serve it")

// Dispatcher is a conductor's side of the bus, for one project.
type Dispatcher struct {
	conn   *nats.Conn
	blobs  blobs
	stream jetstream.Stream
	lease  time.Duration

	mu           sync.Mutex
	workers      map[string]seenWorker
	pools        map[string]bool
	load         map[string]int // Delegations in flight, by pool.
	reservations map[string]*reservation
	lines        map[string]*Line
}

type seenWorker struct {
	Worker
	at time.Time
}

// A reservation is the room taken by a delegation that was sent, or that a worker held when this conductor started.
type reservation struct {
	pool     string
	sequence uint64
	header   nats.Header
	// heard is the last sign that the delegation is not lost.
	heard time.Time
	// queued is true if JetStream itself would deliver it again.
	queued bool
}

// Dispatch connects as a project's conductor, and makes the project's streams.
// A worker that is silent for a whole lease loses its delegations.
func Dispatch(ctx context.Context, dial Dial, project string, lease time.Duration) (*Dispatcher, error) {
	conn, js, err := dial.connect(nats.CustomInboxPrefix(conductorInbox))
	if err != nil {
		return nil, err
	}
	d := &Dispatcher{
		conn: conn, blobs: blobs{js, Token(project)}, lease: lease,
		workers: map[string]seenWorker{}, pools: map[string]bool{}, load: map[string]int{}, reservations: map[string]*reservation{}, lines: map[string]*Line{},
	}
	// A cluster that is electing a leader answers late or not at all.
	retry := backoff.NewExponentialBackOff(backoff.WithInitialInterval(100*time.Millisecond), backoff.WithMaxInterval(time.Second), backoff.WithMaxElapsedTime(20*time.Second))
	err = backoff.Retry(func() error { return d.createStreams(ctx, dial.embedded != nil) }, backoff.WithContext(retry, ctx))
	if err == nil {
		_, err = conn.Subscribe(heartbeatSubject, d.hear)
	}
	if err = cmp.Or(err, conn.Publish(rollCallSubject, nil)); err != nil {
		conn.Close()
		return nil, fmt.Errorf("make the bus's streams: %w; the server needs JetStream, and these credentials the right to use it", err)
	}
	return d, nil
}

func (d *Dispatcher) createStreams(ctx context.Context, embedded bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	storage, replicas := jetstream.FileStorage, 1
	if embedded {
		storage = jetstream.MemoryStorage
	} else if d.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	d.stream, err = d.blobs.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: streamOf(d.blobs.project), Subjects: []string{subject(d.blobs.project, "work", ">")},
		Retention: jetstream.WorkQueuePolicy, Storage: storage, Replicas: replicas, MaxAge: 24 * time.Hour,
	})
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return backoff.Permanent(err)
	} else if err != nil {
		return err
	}
	return d.blobs.create(ctx, storage, replicas)
}

// Close disconnects.
func (d *Dispatcher) Close() {
	_ = d.conn.FlushTimeout(time.Second)
	d.conn.Close()
}

// hear takes a heartbeat, and invites its worker to the project's queue.
func (d *Dispatcher) hear(msg *nats.Msg) {
	var w Worker
	if json.Unmarshal(msg.Data, &w) != nil || w.Project != "" && Token(w.Project) != d.blobs.project {
		return
	}
	if w.Version == Version && d.openPool(w.pool()) != nil {
		return // The next heartbeat tries again.
	}
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.workers[w.Name] = (seenWorker{w, now}); w.Slots == 0 {
		delete(d.workers, w.Name)
	}
	for id := range w.Holds {
		if f := d.reservations[id]; f != nil {
			f.heard = now
		}
	}
	invite, _ := json.Marshal(invitation{Version, d.blobs.project, d.lease})
	respond(d.conn, msg.Reply, &nats.Msg{Data: invite})
	d.wakeLines()
}

// respond answers only into an inbox, so that a worker cannot have the conductor publish on its behalf.
func respond(conn *nats.Conn, inbox string, reply *nats.Msg) {
	if strings.HasPrefix(inbox, nats.InboxPrefix) {
		reply.Subject = inbox
		_ = conn.PublishMsg(reply) // The worker asks again.
	}
}

func (d *Dispatcher) openPool(pool string) error {
	if d.pools[pool] { // Only the heartbeat's goroutine uses the map.
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := d.stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: pool, FilterSubject: subject(d.blobs.project, "work", pool, "*"),
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: d.lease, MaxAckPending: -1,
	})
	d.pools[pool] = err == nil
	return err
}

func (d *Dispatcher) wakeLines() {
	for _, line := range d.lines {
		select {
		case line.changed <- struct{}{}:
		default:
		}
	}
}

// Workers lists the workers that hold a lease, by name.
func (d *Dispatcher) Workers() []Worker {
	d.mu.Lock()
	defer d.mu.Unlock()
	workers := d.live()
	slices.SortFunc(workers, func(a, b Worker) int { return strings.Compare(a.Name, b.Name) })
	return workers
}

func (d *Dispatcher) live() []Worker {
	var workers []Worker
	for name, w := range d.workers {
		if time.Since(w.at) > d.lease {
			delete(d.workers, name)
		} else {
			workers = append(workers, w.Worker)
		}
	}
	return workers
}

// reserve picks the pool with most room for a delegation.
func (d *Dispatcher) reserve(delegation *Delegation) (*reservation, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	workers, slots := d.live(), map[string]int{}
	for _, w := range workers {
		if w.serves(delegation) {
			slots[w.pool()] += w.Slots
		}
	}
	if len(slots) == 0 {
		return nil, unserved(delegation, workers)
	}
	room := func(pool string) int { return slots[pool] - d.load[pool] }
	pool := slices.MaxFunc(slices.Sorted(maps.Keys(slots)), func(a, b string) int { return room(a) - room(b) })
	if room(pool) <= 0 {
		return nil, ErrBusy
	}
	d.load[pool]++
	d.reservations[delegation.ID] = &reservation{pool: pool, heard: time.Now(), queued: !delegation.Once}
	return d.reservations[delegation.ID], nil
}

func unserved(d *Delegation, workers []Worker) error {
	if at := slices.IndexFunc(workers, func(w Worker) bool { return w.Version != Version }); at >= 0 {
		return fmt.Errorf("%w: worker %s speaks bus version %d, and this conductor %d; install the same release on both", ErrUnserved, workers[at].Name, workers[at].Version, Version)
	}
	switch {
	case !slices.ContainsFunc(workers, func(w Worker) bool { return !w.Draining }):
		return fmt.Errorf("%w: no worker is connected; start one with `worker --nats URL`", ErrUnserved)
	case !slices.ContainsFunc(workers, func(w Worker) bool { return slices.Contains(w.Harnesses, d.Harness) }):
		return fmt.Errorf("%w: no worker has the harness %s; install it on a worker, or define it in that worker's conductor.yaml", ErrUnserved, d.Harness)
	}
	return fmt.Errorf("%w: no worker with the harness %s takes the agent %s; start one without --agents, or add the agent", ErrUnserved, d.Harness, d.Agent)
}
