package bus

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/conductor/conductor/bus/wire"
)

// Listener opens an embedded server to workers in other processes.
type Listener struct {
	// Address is a host and a port. Port 0 picks a free one.
	Address string
	// Project is the one project that workers may serve, and Password theirs.
	Project  string
	Password string
	// Cert and Key are PEM files. Beyond loopback they are required, unless Insecure is set.
	Cert, Key string
	Insecure  bool
}

// Server is a NATS server with JetStream inside this process. It keeps all in memory.
type Server struct {
	nats     *server.Server
	store    string
	password string
}

// Embed starts a server. With a nil listener it opens no port.
func Embed(listener *Listener) (*Server, error) {
	store, err := os.MkdirTemp("", "conductor-bus-")
	if err != nil {
		return nil, err
	}
	// JetStream insists on a folder at its start, though no stream here uses it.
	defer os.RemoveAll(store)
	s := &Server{store: store, password: rand.Text()}
	options := &server.Options{
		DontListen: listener == nil, NoSigs: true, NoLog: true, DisableShortFirstPing: true,
		JetStream: true, StoreDir: store, JetStreamMaxMemory: 8 << 30, JetStreamMaxStore: 1 << 20, DisableJetStreamBanner: true,
		Users: []*server.User{{Username: "conductor", Password: s.password}},
	}
	if listener != nil {
		if err := listener.configure(options); err != nil {
			return nil, err
		}
	}
	if s.nats, err = server.NewServer(options); err != nil {
		return nil, fmt.Errorf("start the bus: %w", err)
	}
	s.nats.Start()
	if listener != nil && !s.nats.ReadyForConnections(5*time.Second) {
		s.Close()
		return nil, fmt.Errorf("the bus cannot listen on %s; choose another address", listener.Address)
	}
	return s, nil
}

func (l *Listener) configure(options *server.Options) error {
	// Binding first gives the system's own reason, which the server would only log.
	probe, err := net.Listen("tcp", l.Address)
	if err != nil {
		return fmt.Errorf("%w; give --listen a free address, such as 127.0.0.1:4222", err)
	}
	address, _ := probe.Addr().(*net.TCPAddr)
	_ = probe.Close()
	options.Host, _, _ = net.SplitHostPort(l.Address)
	options.Port = address.Port
	switch {
	case l.Password == "":
		return errors.New("a listening bus needs a password for its workers")
	case l.Cert != "":
		if options.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: l.Cert, KeyFile: l.Key}); err != nil {
			return fmt.Errorf("bus.cert and bus.key: %w", err)
		}
	case !address.IP.IsLoopback() && !l.Insecure:
		return fmt.Errorf("%s is beyond loopback, where the bus needs TLS; "+
			"set bus.cert and bus.key or, on a network that you trust, bus.insecure: true", l.Address)
	}
	worker := &server.User{Username: "worker", Password: l.Password, Permissions: workerPermissions(wire.Token(l.Project))}
	options.Users = append(options.Users, worker)
	return nil
}

// Port is the port that the server listens on.
func (s *Server) Port() int {
	address, _ := s.nats.Addr().(*net.TCPAddr)
	return address.Port
}

// Dial says how to reach the server from this process, with a conductor's rights.
func (s *Server) Dial() Dial { return Dial{embedded: s} }

// Close stops the server.
func (s *Server) Close() {
	// Shutdown would wait 50 ms to warn the clients that pull from a stream. Without a port, none is left.
	if s.nats.Addr() == nil {
		_ = s.nats.DisableJetStream()
	}
	s.nats.Shutdown()
	_ = os.RemoveAll(s.store)
}
