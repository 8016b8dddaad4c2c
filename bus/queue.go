package bus

import (
	"context"
	"encoding/json"
	"math"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus/wire"
)

// pull takes one delegation whenever a slot is free.
func (r *Receiver) pull(ctx, pulling context.Context, project, pool string, work *conc.WaitGroup) {
	var consumer jetstream.Consumer
	for pulling.Err() == nil {
		// The slot goes back while the queue is empty, since another project may need it.
		select {
		case slot := <-r.slots:
			r.slots <- slot
		case <-pulling.Done():
			return
		}
		switch msg, err := r.next(ctx, &consumer, project, pool); {
		case err != nil:
			pause(pulling, 50*time.Millisecond)
		case msg == nil:
		case pulling.Err() != nil:
			_ = msg.Nak()
		case strings.HasPrefix(msg.Subject(), subject(project, "work", pool, "")):
			r.start(ctx, project, msg, work)
		}
	}
}

// pullWait is short, since a server that restarts forgets the request.
const pullWait = time.Second

// next returns nil if the queue stays empty. It leaves it to the server to end the wait: a delegation that is on its way
// when a worker stops listening is not delivered again for a whole lease.
func (r *Receiver) next(ctx context.Context, consumer *jetstream.Consumer, project, pool string) (jetstream.Msg, error) {
	if *consumer == nil {
		bounded, cancel := context.WithTimeout(ctx, pullWait)
		defer cancel()
		found, err := r.js.Consumer(bounded, streamOf(project), pool)
		if err != nil {
			return nil, err
		}
		*consumer = found
	}
	batch, err := (*consumer).Fetch(1, jetstream.FetchMaxWait(pullWait))
	if err != nil {
		return nil, err
	}
	select {
	case msg := <-batch.Messages():
		return msg, batch.Error()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// start runs a delegation from the queue on a goroutine of its own.
func (r *Receiver) start(ctx context.Context, project string, msg jetstream.Msg, work *conc.WaitGroup) {
	job := &Assignment{conn: r.conn, blobs: blobs{r.js, project}, msg: msg}
	payload, err := job.blobs.unwrap(ctx, msg.Headers(), msg.Data(), math.MaxInt64)
	if err != nil {
		return // It comes again when its lease ends.
	}
	if json.Unmarshal(payload, &job.Delegation) != nil || job.Version != wire.Version || job.Project != project {
		_ = msg.Term()
		return
	}
	jobCtx, cancel := context.WithCancel(ctx)
	job.cancel = cancel
	if !r.hold(job) {
		cancel()
		return
	}
	work.Go(func() {
		defer r.release(job)
		result, ran := r.run(jobCtx, job)
		r.slots <- job.Slot // The slot is free while the result waits for the conductor.
		if ran {
			job.deliver(jobCtx, result)
		}
		if ctx.Err() == nil {
			_ = msg.Ack()
		} else {
			_ = msg.Nak() // Another worker need not wait for the lease to end.
		}
	})
}

// hold gives a job a slot, unless there is none or the worker has the same delegation already.
func (r *Receiver) hold(job *Assignment) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held[job.ID] != nil {
		_ = job.msg.Ack()
		return false
	}
	select {
	case job.Slot = <-r.slots:
		job.worker = r.self.Name
		r.held[job.ID] = job
		return true
	default:
		_ = job.msg.NakWithDelay(50 * time.Millisecond)
		return false
	}
}

func (r *Receiver) release(job *Assignment) {
	job.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.held, job.ID)
}

func (r *Receiver) run(ctx context.Context, job *Assignment) (result wire.Result, ran bool) {
	if job.Once {
		// Off the queue first: better never than twice.
		bounded, cancel := context.WithTimeout(ctx, exchangeTimeout)
		defer cancel()
		if job.msg.DoubleAck(bounded) != nil {
			return result, false
		}
	}
	job.Say("")
	began := time.Now()
	result = r.handle(ctx, job)
	result.Version = wire.Version
	result.ID = job.ID
	result.Worker = job.worker
	result.Took = time.Since(began)
	return result, ctx.Err() == nil
}
