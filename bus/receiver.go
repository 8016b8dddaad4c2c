package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/sourcegraph/conc"
)

// Handler does one delegation. Its context ends if the conductor cancels it.
type Handler func(ctx context.Context, job *Job) Result

// Receiver is a worker's side of the bus.
type Receiver struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	inbox  string
	slots  chan int
	handle Handler

	mu     sync.Mutex
	self   Worker
	held   map[string]*Job
	period time.Duration
}

// Receive connects as a worker.
func Receive(dial Dial, self Worker, handle Handler) (*Receiver, error) {
	self.Version = Version
	r := &Receiver{self: self, handle: handle, inbox: nats.NewInbox(), slots: make(chan int, self.Slots), held: map[string]*Job{}, period: time.Second}
	for slot := range self.Slots {
		r.slots <- slot
	}
	var err error
	r.conn, r.js, err = dial.connect(nats.ReconnectHandler(func(conn *nats.Conn) { r.beat(conn) }))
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
		r.announce(func(w *Worker) { w.Slots = 0 })
		_ = r.conn.FlushTimeout(time.Second)
	}()
	invitations := make(chan *nats.Msg, 64)
	_, inviteErr := r.conn.ChanSubscribe(r.inbox, invitations)
	_, callErr := r.conn.Subscribe(rollCallSubject, func(*nats.Msg) { r.beat(r.conn) })
	_, cancelErr := r.conn.Subscribe(cancelSubject, r.cancel)
	if err := errors.Join(inviteErr, callErr, cancelErr); err != nil {
		return err
	}
	r.beat(r.conn)
	ticker := time.NewTicker(r.period)
	defer ticker.Stop()
	projects, drained := map[string]bool{}, make(chan struct{})
	for {
		select {
		case msg := <-invitations:
			var invite invitation
			if json.Unmarshal(msg.Data, &invite) != nil || projects[invite.Project] || pulling.Err() != nil {
				continue
			}
			if invite.Version != Version {
				return fmt.Errorf("the conductor of %s speaks bus version %d, and this worker %d; install the same release on both", invite.Project, invite.Version, Version)
			}
			projects[invite.Project], r.period = true, min(r.period, max(invite.Lease/5, 10*time.Millisecond))
			ticker.Reset(r.period)
			work.Go(func() { r.pull(ctx, pulling, invite.Project, &work) })
		case <-ticker.C:
			if r.conn.IsClosed() {
				return fmt.Errorf("the bus closed the connection: %w; check this worker's credentials", r.conn.LastError())
			}
			r.beat(r.conn)
			r.extendLeases()
		case <-drain:
			drain = nil
			stopPulling()
			r.announce(func(w *Worker) { w.Draining = true })
			go func() { work.Wait(); close(drained) }()
		case <-drained:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *Receiver) announce(change func(*Worker)) {
	r.mu.Lock()
	change(&r.self)
	r.mu.Unlock()
	r.beat(r.conn)
}

func (r *Receiver) beat(conn *nats.Conn) {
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

// pull takes one delegation whenever a slot is free.
func (r *Receiver) pull(ctx, pulling context.Context, project string, work *conc.WaitGroup) {
	r.mu.Lock()
	pool := r.self.pool()
	r.mu.Unlock()
	var consumer jetstream.Consumer
	for pulling.Err() == nil {
		// The slot goes back while the queue is empty, since another project may need it.
		select {
		case slot := <-r.slots:
			r.slots <- slot
		case <-pulling.Done():
			return
		}
		msg, err := r.next(pulling, &consumer, project, pool)
		if err != nil {
			_ = pause(pulling, 50*time.Millisecond)
		} else if msg != nil && strings.HasPrefix(msg.Subject(), subject(project, "work", pool, "")) {
			r.start(ctx, project, msg, work)
		}
	}
}

// next returns nil if the queue stays empty. The wait is short, since a server that restarts forgets the request.
func (r *Receiver) next(ctx context.Context, consumer *jetstream.Consumer, project, pool string) (msg jetstream.Msg, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if *consumer == nil {
		found, err := r.js.Consumer(ctx, streamOf(project), pool)
		if err != nil {
			return nil, err
		}
		*consumer = found
	}
	if msg, err = (*consumer).Next(jetstream.FetchContext(ctx)); errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	}
	return msg, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
