// Package proxy is the only way out of a step that has a network of its own. It passes on what a list of hosts allows.
package proxy

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"

	"github.com/conductor/conductor/internal/base/hosts"
)

// maxRefused is how many refused hosts are remembered.
const maxRefused = 20

// Listen listens on a TCP address inside the step's network.
type Listen func(address string) (net.Listener, error)

// Proxy serves one room.
type Proxy struct {
	// Env holds the variables that send a program through the proxy.
	Env []string

	allowed   hosts.List
	transport *http.Transport
	ctx       context.Context
	stop      context.CancelFunc
	serving   sync.WaitGroup

	mu      sync.Mutex
	refused []string
}

// Start serves until [Proxy.Close].
func Start(allowed hosts.List, listen Listen) (*Proxy, error) {
	p := &Proxy{allowed: allowed, transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	direct := p.forwardLoopback(listen)
	listener, err := listen("127.0.0.1:0")
	if err != nil {
		p.Close()
		return nil, err
	}
	server := &http.Server{Handler: p, ErrorLog: log.New(io.Discard, "", 0)}
	context.AfterFunc(p.ctx, func() { _ = server.Close() })
	p.serving.Go(func() { _ = server.Serve(listener) }) // It ends with the server.

	address := "http://" + listener.Addr().String()
	for _, pair := range [][2]string{{"HTTP_PROXY", address}, {"HTTPS_PROXY", address}, {"ALL_PROXY", ""}, {"NO_PROXY", direct}} {
		p.Env = append(p.Env, pair[0]+"="+pair[1], strings.ToLower(pair[0])+"="+pair[1])
	}
	p.Env = append(p.Env, "NODE_USE_ENV_PROXY=1")
	return p, nil
}

// forwardLoopback makes each listed port of the machine's loopback appear on the step's own, since many programs use
// no proxy for those, or speak no HTTP. It returns the names that the step's programs should reach directly.
func (p *Proxy) forwardLoopback(listen Listen) string {
	direct := []string{"localhost", "127.0.0.1", "::1"}
	forwarded := map[string]bool{}
	for _, host := range p.allowed {
		address := strings.Replace(host.String(), "localhost", "127.0.0.1", 1)
		if !host.Loopback() || forwarded[address] {
			continue
		}
		listener, err := listen(address)
		if err != nil { // It has no port, or one that only root may take.
			direct = slices.DeleteFunc(direct, func(name string) bool { return name == host.Name })
			continue
		}
		forwarded[address] = true
		context.AfterFunc(p.ctx, func() { _ = listener.Close() })
		p.serving.Go(func() { p.forward(listener, host) })
	}
	return strings.Join(direct, ",")
}

func (p *Proxy) forward(listener net.Listener, host hosts.Host) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		p.serving.Go(func() {
			defer inside.Close()
			if outside, err := dial(p.ctx, host, nil); err == nil {
				join(p.ctx, inside, inside, outside)
			}
		})
	}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := r.URL.String()
	if r.Method == http.MethodConnect {
		target = "https://" + r.URL.Host
	}
	host, valid := hosts.OfURL(target)
	switch {
	case !valid:
		http.Error(w, "This is Conductor's proxy, and the request names no host.", http.StatusBadRequest)
	case !p.allowed.Allows(host):
		p.refuse(host)
		http.Error(w, fmt.Sprintf("Conductor's sandbox refuses %s, which sandbox.network does not list.", host), http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, host)
	default:
		unchanged := func(*httputil.ProxyRequest) {}
		relay := httputil.ReverseProxy{Rewrite: unchanged, Transport: p.transport, FlushInterval: -1, ErrorHandler: unreachable}
		relay.ServeHTTP(w, r)
	}
}

func unreachable(w http.ResponseWriter, _ *http.Request, err error) {
	http.Error(w, err.Error(), http.StatusBadGateway)
}

func (p *Proxy) refuse(host hosts.Host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxRefused && !slices.Contains(p.refused, host.String()) {
		p.refused = append(p.refused, host.String())
	}
}

// Refused lists the hosts that were asked for in vain, each with its port.
func (p *Proxy) Refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.stop()
	p.serving.Wait()
	p.transport.CloseIdleConnections()
}
