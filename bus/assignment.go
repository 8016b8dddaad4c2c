package bus

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/conductor/conductor/bus/wire"
)

// An Assignment is a delegation in a worker's hands.
type Assignment struct {
	wire.Delegation
	// Slot is unique among the jobs that run on this worker.
	Slot int

	conn   *nats.Conn
	blobs  blobs
	worker string
	msg    jetstream.Msg
	cancel context.CancelFunc
}

// deliver repeats a result until the conductor has it on disk, however long the conductor is away.
// One for which the server has no room gives way to a failure that says so.
func (j *Assignment) deliver(ctx context.Context, result wire.Result) {
	standIn := wire.Result{Version: wire.Version, ID: j.ID, Worker: j.worker, Usage: result.Usage, Took: result.Took, Harness: result.Harness}
	if err := j.send(ctx, result); errors.Is(err, ErrNoRoom) {
		standIn.Failure = &wire.Failure{Cause: wire.Unusable, OfBus: true, Message: "the result of this step could not be sent: " + err.Error()}
		_ = j.send(ctx, standIn)
	}
}

func (j *Assignment) send(ctx context.Context, result wire.Result) error {
	payload := result.Encode()
	megabytes := len(payload) >> 20
	wait := exchangeTimeout + time.Duration(megabytes)*time.Second
	return retry(ctx, 0, func() error {
		msg, err := j.blobs.wrap(ctx, subject(j.Project, "result", j.Owner), payload)
		if errors.Is(err, ErrNoRoom) {
			return backoff.Permanent(err)
		} else if err != nil {
			return err
		}
		defer j.blobs.discard(msg.Header)
		_, err = j.request(ctx, msg, wait)
		return err
	})
}

// Say reports what the job is doing.
func (j *Assignment) Say(activity string) {
	j.report(wire.Progress{ID: j.ID, Worker: j.worker, Activity: activity})
}

// Print passes on what the job's program has printed, for a person who follows it.
func (j *Assignment) Print(output string) {
	const longestEscape = len(`\u0000`)
	for part := range slices.Chunk([]rune(output), j.blobs.messageSize()/longestEscape) {
		j.report(wire.Progress{ID: j.ID, Worker: j.worker, Output: string(part)})
	}
}

// Paused reports that the job keeps its work, and waits for a fault to pass.
func (j *Assignment) Paused(by *wire.Failure) {
	j.report(wire.Progress{ID: j.ID, Worker: j.worker, Activity: "paused until " + by.Until.Format(time.DateTime), Pause: by})
}

// Stopped reports that the job has ended since it was cancelled. spent is nil if its agent had not begun.
func (j *Assignment) Stopped(spent *wire.Usage) {
	j.report(wire.Progress{ID: j.ID, Worker: j.worker, Cancelled: true, Spent: spent})
}

func (j *Assignment) report(progress wire.Progress) {
	payload, _ := json.Marshal(progress)
	if j.conn.IsConnected() {
		_ = j.conn.Publish(subject(j.Project, "progress", j.Owner), payload)
	}
}

// Blobs fetches granted files, or shared lists of them, by hash.
func (j *Assignment) Blobs(ctx context.Context, hashes []string) (map[string][]byte, error) {
	found := map[string][]byte{}
	const quotedHash = 2*sha256.Size + len(`"",`)
	for batch := range slices.Chunk(hashes, min(j.blobs.messageSize()/quotedHash, 2000)) {
		payload, err := j.fetch(ctx, wire.FetchRequest{Delegation: j.ID, Hashes: batch})
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(payload, &found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Source fetches the delegation's commit as a git pack, without the objects of the commits named.
func (j *Assignment) Source(ctx context.Context, has []string) ([]byte, error) {
	return j.fetch(ctx, wire.FetchRequest{Delegation: j.ID, Has: has})
}

// BasePack returns the pack of the source's base, without the work.
func (j *Assignment) BasePack(ctx context.Context) ([]byte, error) {
	return j.fetch(ctx, wire.FetchRequest{Delegation: j.ID, OnlyBase: true})
}

// Part fetches up to [wire.MaxPart] bytes of a [wire.LargeFile], from an offset on.
func (j *Assignment) Part(ctx context.Context, hash string, offset int64) ([]byte, error) {
	return j.fetch(ctx, wire.FetchRequest{Delegation: j.ID, Large: hash, Offset: offset})
}

func (j *Assignment) fetch(ctx context.Context, want wire.FetchRequest) (payload []byte, err error) {
	question, _ := json.Marshal(want)
	wait := exchangeTimeout
	err = retry(ctx, transferTimeout, func() error {
		reply, err := j.request(ctx, &nats.Msg{Subject: subject(j.Project, "fetch", j.Owner), Data: question}, wait)
		if errors.Is(err, context.DeadlineExceeded) {
			wait *= 2 // A large repository takes long to pack.
		}
		if err != nil {
			return err
		}
		if refusal := reply.Header.Get(errorHeader); refusal != "" {
			if reply.Header.Get(finalHeader) != "" {
				return backoff.Permanent(errors.New(refusal))
			}
			return errors.New(refusal)
		}
		defer j.blobs.discard(reply.Header)
		payload, err = j.blobs.unwrap(ctx, reply.Header, reply.Data, math.MaxInt64)
		return err
	})
	return payload, err
}

func (j *Assignment) request(ctx context.Context, msg *nats.Msg, wait time.Duration) (*nats.Msg, error) {
	if !j.conn.IsConnected() {
		return nil, nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return j.conn.RequestMsgWithContext(ctx, msg)
}

// retry calls try until it succeeds, ctx ends, or the limit has passed. A limit of 0 is none.
func retry(ctx context.Context, limit time.Duration, try func() error) error {
	policy := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(50*time.Millisecond),
		backoff.WithMaxInterval(500*time.Millisecond),
		backoff.WithMaxElapsedTime(limit),
	)
	return backoff.Retry(try, backoff.WithContext(policy, ctx))
}
