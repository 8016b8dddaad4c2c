package bus

import (
	"context"
	"errors"
	"fmt"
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
	load         map[string]int // How many delegations are under way, by pool.
	reservations map[string]*reservation
	lines        map[string]*Line
}

// Dispatch connects as a project's conductor, and makes the project's streams.
// A worker that is silent for a whole lease loses its delegations.
func Dispatch(ctx context.Context, dial Dial, project string, lease time.Duration) (*Dispatcher, error) {
	conn, js, err := dial.connect(nats.CustomInboxPrefix(conductorInbox))
	if err != nil {
		return nil, err
	}
	d := &Dispatcher{
		conn:         conn,
		blobs:        blobs{js, Token(project)},
		lease:        lease,
		workers:      map[string]seenWorker{},
		pools:        map[string]bool{},
		load:         map[string]int{},
		reservations: map[string]*reservation{},
		lines:        map[string]*Line{},
	}
	if err := d.start(ctx, dial.embedded != nil); err != nil {
		conn.Close()
		return nil, fmt.Errorf("make the bus's streams: %w; the server needs JetStream, and these credentials the right to use it", err)
	}
	return d, nil
}

// start makes the streams, and asks every worker for a heartbeat.
func (d *Dispatcher) start(ctx context.Context, embedded bool) error {
	// A cluster that is electing a leader answers late or not at all.
	policy := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMaxInterval(time.Second),
		backoff.WithMaxElapsedTime(20*time.Second),
	)
	create := func() error { return d.createStreams(ctx, embedded) }
	if err := backoff.Retry(create, backoff.WithContext(policy, ctx)); err != nil {
		return err
	}
	if _, err := d.conn.Subscribe(heartbeatSubject, d.takeHeartbeat); err != nil {
		return err
	}
	return d.conn.Publish(rollCallSubject, nil)
}

func (d *Dispatcher) createStreams(ctx context.Context, embedded bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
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
	}
	if err != nil {
		return err
	}
	return d.blobs.create(ctx, storage, replicas)
}

// Close disconnects.
func (d *Dispatcher) Close() {
	_ = d.conn.FlushTimeout(time.Second)
	d.conn.Close()
}

// respond answers only into an inbox, so that a worker cannot have the conductor publish on its behalf.
func respond(conn *nats.Conn, inbox string, reply *nats.Msg) {
	if strings.HasPrefix(inbox, nats.InboxPrefix) {
		reply.Subject = inbox
		_ = conn.PublishMsg(reply) // The worker asks again.
	}
}

func (d *Dispatcher) wakeLines() {
	for _, line := range d.lines {
		select {
		case line.changed <- struct{}{}:
		default:
		}
	}
}
