package proxy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/conductor/conductor/internal/agent/reach"
	"github.com/conductor/conductor/internal/base/hosts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var greeter = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })

func start(t *testing.T, allowed ...string) (*Proxy, *url.URL) {
	list, err := hosts.ParseList(allowed)
	must(t, err)
	return startWith(t, &reach.Reach{Hosts: list})
}

func startWith(t *testing.T, allowed *reach.Reach) (*Proxy, *url.URL) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := Start(allowed, listener)
	t.Cleanup(p.Close)
	return p, &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

func get(server *httptest.Server, through *url.URL) string {
	transport := server.Client().Transport.(*http.Transport)
	transport.Proxy, transport.DisableKeepAlives = http.ProxyURL(through), true
	response, err := server.Client().Get(server.URL)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

func TestOnlyListedHostsPass(t *testing.T) {
	for name, serve := range map[string]func(http.Handler) *httptest.Server{"HTTP": httptest.NewServer, "HTTPS": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			listed, other := serve(greeter), serve(greeter)
			defer listed.Close()
			defer other.Close()
			p, address := start(t, listed.Listener.Addr().String())
			if got := get(listed, address); got != "200 OK hello" {
				t.Errorf("the listed host gives %s", got)
			}
			for range 2 {
				if got := get(other, address); !strings.Contains(got, "Forbidden") {
					t.Errorf("the other host gives %s", got)
				}
			}
			if got := p.reach.Refused(); !slices.Equal(got, []string{other.Listener.Addr().String()}) {
				t.Errorf("refused: %q", got)
			}
		})
	}
}

func TestAnOpenProxyLeadsToNoUnlistedPortOfThisMachine(t *testing.T) {
	listed, other := httptest.NewServer(greeter), httptest.NewTLSServer(greeter)
	defer listed.Close()
	defer other.Close()
	ports, err := hosts.ParsePorts([]string{listed.Listener.Addr().String()})
	must(t, err)
	p, address := startWith(t, &reach.Reach{Open: true, Ports: ports})
	if got := get(listed, address) + ", " + get(other, address); !strings.HasPrefix(got, "200 OK hello") || !strings.Contains(got, "Forbidden") {
		t.Error(got)
	}
	if host, _ := hosts.OfURL(other.URL); !slices.Equal(p.reach.Refused(), []string{"localhost:" + host.Port}) {
		t.Errorf("refused: %q", p.reach.Refused())
	}
}

func TestATunnelGoesThroughTheWorkersOwnProxy(t *testing.T) {
	server := httptest.NewTLSServer(greeter)
	defer server.Close()
	host := server.Listener.Addr().String()
	for allowedUpstream, want := range map[string]string{host: "200 OK hello", "localhost:1": "Bad Gateway"} {
		_, upstream := start(t, allowedUpstream)
		p, address := start(t, host)
		p.transport.Proxy = http.ProxyURL(upstream)
		if got := get(server, address); !strings.Contains(got, want) {
			t.Errorf("with %s allowed there: %s", allowedUpstream, got)
		}
	}
}

func TestCloseEndsATunnelThatIsOpen(t *testing.T) {
	server := httptest.NewServer(greeter)
	defer server.Close()
	host, _ := hosts.OfURL(server.URL)
	p, address := start(t, host.String())
	conn, err := (&Proxy{ctx: t.Context()}).dial(host, address)
	must(t, err)
	defer conn.Close()
	p.Close()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the tunnel is still open")
	}
}
