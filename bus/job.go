package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/sourcegraph/conc"
)

// Job is a delegation in a worker's hands.
type Job struct {
	Delegation
	// Slot is unique among the jobs that run on this worker.
	Slot int

	conn   *nats.Conn
	blobs  blobs
	worker string
	msg    jetstream.Msg
	cancel context.CancelFunc
}

func (r *Receiver) start(ctx context.Context, project string, msg jetstream.Msg, work *conc.WaitGroup) {
	job := &Job{conn: r.conn, blobs: blobs{r.js, project}, msg: msg}
	payload, err := job.blobs.unwrap(ctx, msg.Headers(), msg.Data(), math.MaxInt64)
	if err != nil {
		return // It comes again when its lease ends.
	}
	if json.Unmarshal(payload, &job.Delegation) != nil || job.Version != Version || job.Project != project {
		_ = msg.Term()
		return
	}
	wanted, cancel := context.WithCancel(ctx)
	if job.cancel = cancel; !r.hold(job) {
		cancel()
		return
	}
	work.Go(func() {
		defer r.letGo(job)
		result, ran := r.run(wanted, job)
		if r.slots <- job.Slot; ran {
			job.deliver(wanted, result)
		}
		if ctx.Err() == nil {
			_ = msg.Ack()
		} else {
			_ = msg.Nak() // Another worker need not wait for the lease to end.
		}
	})
}

// hold gives a job a slot, unless there is none or the worker has the same delegation already.
func (r *Receiver) hold(job *Job) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held[job.ID] != nil {
		_ = job.msg.Ack()
		return false
	}
	select {
	case job.Slot = <-r.slots:
		job.worker, r.held[job.ID] = r.self.Name, job
		return true
	default:
		_ = job.msg.NakWithDelay(50 * time.Millisecond)
		return false
	}
}

func (r *Receiver) letGo(job *Job) {
	job.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.held, job.ID)
}

func (r *Receiver) run(ctx context.Context, job *Job) (result Result, ran bool) {
	if job.Once {
		// Off the queue first: better never than twice.
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if job.msg.DoubleAck(bounded) != nil {
			return result, false
		}
	}
	job.Say("")
	began := time.Now()
	result = r.handle(ctx, job)
	result.Version, result.ID, result.Worker, result.Took = Version, job.ID, job.worker, time.Since(began)
	return result, ctx.Err() == nil
}

// deliver repeats a result until the conductor has it on disk, however long the conductor is away.
func (j *Job) deliver(ctx context.Context, result Result) {
	payload, _ := json.Marshal(result)
	_ = persist(ctx, 0, func() error {
		msg, err := j.blobs.wrap(ctx, subject(j.Project, "result", j.Owner), payload)
		if err != nil {
			return err
		}
		defer j.blobs.discard(msg.Header)
		_, err = j.request(ctx, msg, patience+time.Duration(len(payload)>>20)*time.Second)
		return err
	})
}

// Say reports what the job is doing.
func (j *Job) Say(activity string) {
	payload, _ := json.Marshal(Progress{j.ID, j.worker, activity})
	if j.conn.IsConnected() {
		_ = j.conn.Publish(subject(j.Project, "progress", j.Owner), payload)
	}
}

// Blobs fetches granted files, or shared lists of them, by hash.
func (j *Job) Blobs(ctx context.Context, hashes []string) (map[string][]byte, error) {
	found := map[string][]byte{}
	for batch := range slices.Chunk(hashes, 2000) {
		payload, err := j.fetch(ctx, Want{Delegation: j.ID, Hashes: batch})
		if err = cmp.Or(err, json.Unmarshal(payload, &found)); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Source fetches the delegation's commit as a git pack, without the objects of the commits named.
func (j *Job) Source(ctx context.Context, has []string) ([]byte, error) {
	return j.fetch(ctx, Want{Delegation: j.ID, Has: has})
}

func (j *Job) fetch(ctx context.Context, want Want) (payload []byte, err error) {
	question, _ := json.Marshal(want)
	wait := patience
	err = persist(ctx, transfer, func() error {
		reply, err := j.request(ctx, &nats.Msg{Subject: subject(j.Project, "fetch", j.Owner), Data: question}, wait)
		if errors.Is(err, context.DeadlineExceeded) {
			wait *= 2 // A large repository takes long to pack.
		}
		if err != nil {
			return err
		}
		if refusal := reply.Header.Get(errorHeader); refusal != "" {
			return errors.New(refusal)
		}
		defer j.blobs.discard(reply.Header)
		payload, err = j.blobs.unwrap(ctx, reply.Header, reply.Data, math.MaxInt64)
		return err
	})
	return payload, err
}

func (j *Job) request(ctx context.Context, msg *nats.Msg, wait time.Duration) (*nats.Msg, error) {
	if !j.conn.IsConnected() {
		return nil, nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return j.conn.RequestMsgWithContext(ctx, msg)
}

func persist(ctx context.Context, limit time.Duration, try func() error) error {
	return backoff.Retry(try, backoff.WithContext(backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(50*time.Millisecond), backoff.WithMaxInterval(500*time.Millisecond), backoff.WithMaxElapsedTime(limit)), ctx))
}
