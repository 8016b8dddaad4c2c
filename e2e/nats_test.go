package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

// nodeVariable makes the test binary a NATS server, so that a test can kill it like any other process.
const nodeVariable = "E2E_NATS_CONFIG"

func serveNode(config string) {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		log.Fatal(err)
	}
	node, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	node.Start()
	node.WaitForShutdown()
}

// A cluster is three JetStream servers.
type cluster struct {
	p         *project
	dir, url  string
	env       []string
	addresses []string
	nodes     []*child
}

func newCluster(p *project, secured bool) *cluster {
	c := &cluster{p: p, dir: p.TempDir(), nodes: make([]*child, 3)}
	routes, security := []string{freePort(p.T), freePort(p.T), freePort(p.T)}, ""
	if secured {
		security = c.secure()
	}
	for i := range c.nodes {
		c.addresses = append(c.addresses, freePort(p.T))
		p.write(fmt.Sprintf("%s/%d.conf", c.dir, i), fmt.Sprintf("server_name: n%d\nlisten: %s\njetstream {store_dir: %q}\ncluster {name: test, no_advertise: true, listen: %s, routes: [nats://%s]}\n%s",
			i, c.addresses[i], fmt.Sprint(c.dir, "/", i), routes[i], strings.Join(routes, ", nats://"), security))
		c.restart(i)
	}
	c.url = "nats://" + strings.Join(c.addresses, ",nats://")
	c.env = append(c.env, "CONDUCTOR_NATS="+c.url)
	return c
}

func (c *cluster) restart(i int) {
	if c.nodes[i] != nil {
		c.nodes[i].kill()
	}
	self, _ := os.Executable()
	c.nodes[i] = c.p.with(fmt.Sprintf("%s=%s/%d.conf", nodeVariable, c.dir, i)).command(self).start()
	until(c.p.T, "a NATS node", func() bool {
		conn, err := net.Dial("tcp", c.addresses[i])
		return err == nil && conn.Close() == nil
	})
}

// secure makes a certificate and a credentials file, and returns the server's settings that demand them.
func (c *cluster) secure() string {
	t := c.p.T
	https := httptest.NewTLSServer(nil)
	https.Close()
	key, err := x509.MarshalPKCS8PrivateKey(https.TLS.Certificates[0].PrivateKey)
	must(t, err)
	c.p.write(c.dir+"/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	c.p.write(c.dir+"/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: https.Certificate().Raw})))
	pair := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		keys, err := nkeys.CreatePair(kind)
		must(t, err)
		public, _ := keys.PublicKey()
		return keys, public
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		must(t, err)
		return token
	}
	operator, operatorID := pair(nkeys.PrefixByteOperator)
	_, systemID := pair(nkeys.PrefixByteAccount)
	account, accountID := pair(nkeys.PrefixByteAccount)
	user, userID := pair(nkeys.PrefixByteUser)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	seed, _ := user.Seed()
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	must(t, err)
	c.p.write(c.dir+"/user.creds", string(creds))
	c.env = []string{"CONDUCTOR_BUS_CREDS=" + c.dir + "/user.creds", "CONDUCTOR_BUS_CA=" + c.dir + "/cert.pem"}
	return fmt.Sprintf("tls {cert_file: '%s/cert.pem', key_file: '%[1]s/key.pem'}\noperator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[3]s: %s, %s: %s}\n",
		c.dir, sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator))
}

// A cable relays connections on loopback, and can be cut.
type cable struct {
	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

func (w *cable) relay(t *testing.T, target string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			w.mu.Lock()
			if far, err := net.Dial("tcp", target); err != nil {
				_ = near.Close()
			} else {
				w.conns = append(w.conns, near, far)
				go pour(near, far)
				go pour(far, near)
			}
			cut := w.cut
			w.mu.Unlock()
			if cut {
				_ = near.Close()
			}
		}
	}()
	return listener.Addr().String()
}

func (w *cable) set(cut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		_ = conn.Close()
	}
	w.cut, w.conns = cut, nil
}
