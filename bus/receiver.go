package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus/wire"
)

// Handler does one delegation. Its context ends if the conductor cancels it.
type Handler func(ctx context.Context, job *Assignment) wire.Result

// Receiver is a worker's side of the bus.
type Receiver struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	inbox  string
	slots  chan int
	handle Handler

	mu     sync.Mutex
	self   wire.Worker
	held   map[string]*Assignment
	period time.Duration // Between heartbeats.
}

// Receive connects as a worker.
func Receive(dial Dial, self wire.Worker, handle Handler) (*Receiver, error) {
	self.Version = wire.Version
	r := &Receiver{
		self:   self,
		handle: handle,
		inbox:  nats.NewInbox(),
		slots:  make(chan int, self.Slots),
		held:   map[string]*Assignment{},
		period: time.Second,
	}
	for slot := range self.Slots {
		r.slots <- slot
	}
	var err error
	r.conn, r.js, err = dial.connect(nats.ReconnectHandler(func(conn *nats.Conn) { r.sendHeartbeat(conn) }))
	return r, err
}

// Run takes delegations from every conductor that invites this worker.
// When drain is closed it takes no more, and returns once its results are delivered. When ctx ends, it drops all.
func (r *Receiver) Run(ctx context.Context, drain <-chan struct{}) error {
	defer r.conn.Close()
	ctx, stop := context.WithCancel(ctx)
	pulling, stopPulling := context.WithCancel(ctx)
	var work conc.WaitGroup
	defer func() {
		stopPulling()
		stop()
		work.Wait()
		r.announce(func(w *wire.Worker) { w.Slots = 0 })
		_ = r.conn.FlushTimeout(time.Second)
	}()
	invitations, err := r.subscribe()
	if err != nil {
		return err
	}
	r.sendHeartbeat(r.conn)
	ticker := time.NewTicker(r.period)
	defer ticker.Stop()
	joined := map[string]bool{} // By project.
	drained := make(chan struct{})
	for {
		select {
		case msg := <-invitations:
			var invite invitation
			if json.Unmarshal(msg.Data, &invite) != nil || pulling.Err() != nil {
				continue
			}

			if invite.Version != wire.Version {
				return fmt.Errorf("the conductor of %s speaks bus version %d, and this worker %d; install the same release on both",
					invite.Project, invite.Version, wire.Version)
			}
			if joined[invite.Project] {
				continue
			}
			joined[invite.Project] = true
			r.period = min(r.period, max(invite.Lease/5, 10*time.Millisecond))
			ticker.Reset(r.period)
			work.Go(func() { r.pull(ctx, pulling, invite.Project, invite.Pool, &work) })
		case <-ticker.C:
			if r.conn.IsClosed() {
				return fmt.Errorf("the bus closed the connection: %w; check this worker's credentials", r.conn.LastError())
			}
			r.sendHeartbeat(r.conn)
			r.extendLeases()
		case <-drain:
			drain = nil
			stopPulling()
			r.announce(func(w *wire.Worker) { w.Draining = true })
			go func() {
				work.Wait()
				close(drained)
			}()
		case <-drained:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// subscribe listens for roll calls, cancellations and invitations, and returns the last of these.
func (r *Receiver) subscribe() (<-chan *nats.Msg, error) {
	invitations := make(chan *nats.Msg, 64)
	if _, err := r.conn.ChanSubscribe(r.inbox, invitations); err != nil {
		return nil, err
	}
	if _, err := r.conn.Subscribe(rollCallSubject, func(*nats.Msg) { r.sendHeartbeat(r.conn) }); err != nil {
		return nil, err
	}
	if _, err := r.conn.Subscribe(cancelSubject, r.cancel); err != nil {
		return nil, err
	}
	return invitations, nil
}

func (r *Receiver) announce(change func(*wire.Worker)) {
	r.mu.Lock()
	change(&r.self)
	r.mu.Unlock()
	r.sendHeartbeat(r.conn)
}

func (r *Receiver) sendHeartbeat(conn *nats.Conn) {
	r.mu.Lock()
	self := r.self
	self.Holds = map[string]string{}
	for id, job := range r.held {
		self.Holds[id] = job.Owner
	}
	r.mu.Unlock()
	payload, _ := json.Marshal(self)
	if conn.IsConnected() {
		_ = conn.PublishRequest(heartbeatSubject, r.inbox, payload) // The next one follows soon.
	}
}

func (r *Receiver) extendLeases() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, job := range r.held {
		_ = job.msg.InProgress()
	}
}

func (r *Receiver) cancel(msg *nats.Msg) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if job := r.held[string(msg.Data)]; job != nil {
		job.cancel()
	}
}
