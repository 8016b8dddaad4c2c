package bus

import (
	"context"
	"crypto/rand"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	blobHeader  = "Conductor-Blob"
	errorHeader = "Conductor-Error"
	// finalHeader marks an error that asking again will not mend.
	finalHeader = "Conductor-Final"
	// maxInline is the largest payload that travels in its message.
	maxInline = 512 << 10
	// transferTimeout bounds the time to move one large payload.
	transferTimeout = 5 * time.Minute
)

// blobs moves payloads that are too large for a message through a project's object store.
type blobs struct {
	js      jetstream.JetStream
	project string
}

// wrap returns a message for a payload of any size.
func (b blobs) wrap(ctx context.Context, subject string, payload []byte) (*nats.Msg, error) {
	msg := nats.NewMsg(subject)
	if len(payload) <= maxInline {
		msg.Data = payload
		return msg, nil
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	store, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	name := rand.Text()
	msg.Header.Set(blobHeader, name)
	_, err = store.PutBytes(ctx, name, payload)
	return msg, err
}

// unwrap returns a message's payload, if it is no larger than limit.
func (b blobs) unwrap(ctx context.Context, header nats.Header, data []byte, limit int64) ([]byte, error) {
	name := header.Get(blobHeader)
	if name == "" {
		return data, nil
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	store, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	object, err := store.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	return io.ReadAll(io.LimitReader(object, limit))
}

// discard deletes a message's blob. One that is missed ages out of the store.
func (b blobs) discard(header nats.Header) {
	name := header.Get(blobHeader)
	if name == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), exchangeTimeout)
	defer cancel()
	if store, err := b.open(ctx); err == nil {
		_ = store.Delete(ctx, name)
	}
}

func (b blobs) open(ctx context.Context) (jetstream.ObjectStore, error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	return b.js.ObjectStore(ctx, bucketOf(b.project))
}

// create makes the store. A direct get would let a worker send stored bytes to any subject, so it is turned off.
func (b blobs) create(ctx context.Context, storage jetstream.StorageType, replicas int) error {
	bucket := bucketOf(b.project)
	_, err := b.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: "OBJ_" + bucket, Subjects: []string{"$O." + bucket + ".C.>", "$O." + bucket + ".M.>"},
		Storage: storage, Replicas: replicas, MaxAge: time.Hour, Discard: jetstream.DiscardNew, AllowRollup: true,
	})
	return err
}
