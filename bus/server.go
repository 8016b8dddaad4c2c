package bus

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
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
		return fmt.Errorf("%s is beyond loopback, where the bus needs TLS; set bus.cert and bus.key or, on a network that you trust, bus.insecure: true", l.Address)
	}
	options.Users = append(options.Users, &server.User{Username: "worker", Password: l.Password, Permissions: workerPermissions(Token(l.Project))})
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
	// Shutdown would wait 50 ms to warn those who pull from a stream, and without a port nobody is left to.
	if s.nats.Addr() == nil {
		_ = s.nats.DisableJetStream()
	}
	s.nats.Shutdown()
	_ = os.RemoveAll(s.store)
}

// Dial says how to reach a bus.
type Dial struct {
	// URL names one server, or several with commas between them.
	URL string
	// Creds is a NATS credentials file. CA, Cert and Key are PEM files.
	Creds, CA, Cert, Key string

	embedded *Server
}

func (d Dial) connect(more ...nats.Option) (*nats.Conn, jetstream.JetStream, error) {
	options := append([]nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(200 * time.Millisecond), nats.ReconnectJitter(50*time.Millisecond, 50*time.Millisecond),
		nats.PingInterval(5 * time.Second), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, more...)
	if d.embedded != nil {
		options = append(options, nats.InProcessServer(d.embedded.nats), nats.UserInfo("conductor", d.embedded.password))
	}
	if d.Creds != "" {
		options = append(options, nats.UserCredentials(d.Creds))
	}
	if d.CA != "" {
		options = append(options, nats.RootCAs(d.CA))
	}
	if d.Cert != "" {
		options = append(options, nats.ClientCert(d.Cert, d.Key))
	}
	conn, err := nats.Connect(d.URL, options...)
	if err != nil {
		return nil, nil, fmt.Errorf("connect to the bus at %s: %w; check the URL, the credentials and that the bus is up", credentials.ReplaceAllString(d.URL, ""), err)
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(patience))
	return conn, js, err
}

var credentials = regexp.MustCompile(`[^/,]*@`)

// patience bounds one exchange with the server.
const patience = 3 * time.Second
