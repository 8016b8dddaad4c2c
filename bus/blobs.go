package bus

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/conductor/conductor/bus/wire"
)

const (
	blobHeader  = "Conductor-Blob"
	errorHeader = "Conductor-Error"
	// finalHeader marks an error that asking again will not mend.
	finalHeader = "Conductor-Final"
	// maxInline is the largest payload that travels in its message.
	maxInline = wire.MaxPart
	chunkSize = 128 << 10
	// roomPatience is how long a full store is given to be emptied of other payloads.
	roomPatience = 3 * time.Second
	// transferTimeout bounds the time to move one large payload.
	transferTimeout = 5 * time.Minute
)

// blobs moves payloads that are too large for a message through a project's object store.
type blobs struct {
	js      jetstream.JetStream
	project string
}

// ErrNoRoom means that the server or the account has no storage left for a payload.
var ErrNoRoom = errors.New("the bus has no room")

func namingFullness(err error, size int) error {
	if !hasCode(err, codeAccountFull, codeNoResources, codeStoreFailed) {
		return err
	}
	return fmt.Errorf("%w for %.1f MB (%w); raise the JetStream storage of its account", ErrNoRoom, float64(size)/(1<<20), err)
}

// messageSize is the largest payload that this server takes in one message.
func (b blobs) messageSize() int {
	const headers = 1 << 10
	return int(min(max(b.js.Conn().MaxPayload()-headers, headers), maxInline))
}

// wrap returns a message for a payload of any size.
func (b blobs) wrap(ctx context.Context, subject string, payload []byte) (*nats.Msg, error) {
	msg := nats.NewMsg(subject)
	if len(payload) <= b.messageSize() {
		msg.Data = payload
		return msg, nil
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	store, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	object := jetstream.ObjectMeta{Name: rand.Text(), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(b.messageSize(), chunkSize))}}
	msg.Header.Set(blobHeader, object.Name)
	return msg, retry(ctx, roomPatience, func() error {
		_, err := store.Put(ctx, object, bytes.NewReader(payload))
		if err = namingFullness(err, len(payload)); err != nil && !errors.Is(err, ErrNoRoom) {
			return backoff.Permanent(err) // Whoever wants it sent knows how long to try.
		}
		return err
	})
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
	info, err := object.Info()
	if err != nil {
		return nil, err
	}
	const mostOnTrust = 2 * wire.MaxResult // The sender has named the size.
	payload := bytes.NewBuffer(make([]byte, 0, min(info.Size, mostOnTrust)+bytes.MinRead))
	_, err = payload.ReadFrom(io.LimitReader(object, limit))
	return payload.Bytes(), err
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
