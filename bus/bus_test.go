package bus_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A pair is a conductor's line and one worker with one slot, which connects over loopback.
type pair struct {
	*bus.Session
	dispatcher *bus.Dispatcher
	drain      chan struct{}
	stopped    chan struct{} // Closed when the worker has returned.
}

func connect(t *testing.T, serve func(wire.FetchRequest) ([]byte, error), handle bus.Handler) pair {
	server, err := bus.Embed(&bus.Listener{Address: "127.0.0.1:0", Project: "shop", Password: "secret"})
	must(t, err)
	t.Cleanup(server.Close)
	return connectTo(t, server.Dial(), bus.Dial{URL: fmt.Sprint("nats://worker:secret@127.0.0.1:", server.Port())}, serve, handle)
}

func connectTo(t *testing.T, asConductor, asWorker bus.Dial, serve func(wire.FetchRequest) ([]byte, error), handle bus.Handler) pair {
	dispatcher, err := bus.Dispatch(t.Context(), asConductor, "shop", time.Minute)
	must(t, err)
	t.Cleanup(dispatcher.Close)
	line, err := dispatcher.Open(t.Context(), "refunds", serve)
	must(t, err)
	t.Cleanup(line.Close)

	receiver, err := bus.Receive(asWorker, wire.Worker{Name: "one", Slots: 1}, handle)
	must(t, err)
	p := pair{Session: line, dispatcher: dispatcher, drain: make(chan struct{}), stopped: make(chan struct{})}
	go func() {
		defer close(p.stopped)
		if err := receiver.Run(t.Context(), p.drain); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-p.stopped })
	for len(dispatcher.Workers()) == 0 {
		<-line.Changed
	}
	return p
}

func TestLargePayloadsTravelBothWays(t *testing.T) {
	pack := bytes.Repeat([]byte("pack"), 200<<10)
	serve := func(wire.FetchRequest) ([]byte, error) { return pack, nil }
	p := connect(t, serve, func(ctx context.Context, job *bus.Assignment) wire.Result {
		source, err := job.Source(ctx, nil)
		if err != nil {
			t.Error(err)
		}
		return wire.Result{Report: source}
	})
	must(t, p.Send(t.Context(), wire.Delegation{ID: "d1"}))
	result := <-p.Results
	result.Ack()
	if !bytes.Equal(result.Report, pack) {
		t.Errorf("%d bytes came back of %d", len(result.Report), len(pack))
	}
}

func TestCancelStopsTheJobAndFreesItsRoom(t *testing.T) {
	cancelled := make(chan struct{})
	p := connect(t, nil, func(ctx context.Context, job *bus.Assignment) wire.Result {
		if job.ID == "slow" {
			<-ctx.Done()
			close(cancelled)
		}
		return wire.Result{}
	})
	must(t, p.Send(t.Context(), wire.Delegation{ID: "slow"}))
	<-p.Progress
	if err := p.Send(t.Context(), wire.Delegation{ID: "next"}); !errors.Is(err, bus.ErrBusy) {
		t.Fatalf("with the only slot taken: %v", err)
	}
	p.Cancel("slow")
	<-cancelled
	must(t, p.Send(t.Context(), wire.Delegation{ID: "next"}))
	if result := <-p.Results; result.ID != "next" {
		t.Errorf("the result is that of %s", result.ID)
	}
}

func TestADrainingWorkerDeliversBeforeItStops(t *testing.T) {
	finish := make(chan struct{})
	p := connect(t, nil, func(context.Context, *bus.Assignment) wire.Result {
		<-finish
		return wire.Result{}
	})
	must(t, p.Send(t.Context(), wire.Delegation{ID: "d1"}))
	<-p.Progress
	p.drain <- struct{}{}
	close(finish)
	select {
	case result := <-p.Results:
		result.Ack()
	case <-p.stopped:
		t.Fatal("the worker stopped with a result in hand")
	}
	<-p.stopped
}

func TestADelegationThatIsSlowOnItsWayStillRuns(t *testing.T) {
	server, err := bus.Embed(&bus.Listener{Address: "127.0.0.1:0", Project: "shop", Password: "secret"})
	must(t, err)
	t.Cleanup(server.Close)
	link := slowLink{address: fmt.Sprint("127.0.0.1:", server.Port()), slow: []byte("tardy")}
	asWorker := bus.Dial{URL: "nats://worker:secret@" + link.listen(t)}
	p := connectTo(t, server.Dial(), asWorker, nil, func(context.Context, *bus.Assignment) wire.Result { return wire.Result{} })
	must(t, p.Send(t.Context(), wire.Delegation{ID: "tardy"}))
	select {
	case result := <-p.Results:
		result.Ack()
	case <-time.After(30 * time.Second):
		t.Fatal("the delegation waits for its lease to end")
	}
}

// A slowLink holds up what a server sends with some text in it, for longer than a worker asks the server to wait.
type slowLink struct {
	address string
	slow    []byte
	worker  net.Conn
}

func (l slowLink) listen(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server, err := net.Dial("tcp", l.address)
	must(t, err)
	go func() {
		defer server.Close()
		defer listener.Close()
		if l.worker, err = listener.Accept(); err == nil {
			defer l.worker.Close()
			go func() { _, _ = io.Copy(l, server) }()
			_, _ = io.Copy(server, l.worker)
		}
	}()
	return listener.Addr().String()
}

func (l slowLink) Write(data []byte) (int, error) {
	if bytes.Contains(data, l.slow) {
		time.Sleep(1100 * time.Millisecond)
	}
	return l.worker.Write(data)
}
