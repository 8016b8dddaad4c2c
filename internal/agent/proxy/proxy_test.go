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
	"syscall"
	"testing"

	"go.uber.org/goleak"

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

// start returns a proxy with no network of its own, in which a listed port is therefore taken.
func start(t *testing.T, allowed ...string) (*Proxy, *url.URL) {
	list, err := hosts.ParseList(allowed)
	must(t, err)
	p, err := Start(list, func(address string) (net.Listener, error) {
		if !strings.HasSuffix(address, ":0") {
			return nil, syscall.EADDRINUSE
		}
		return net.Listen("tcp", address)
	})
	must(t, err)
	t.Cleanup(p.Close)
	address, err := url.Parse(strings.TrimPrefix(p.Env[0], "HTTP_PROXY="))
	must(t, err)
	return p, address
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
			if got := p.Refused(); !slices.Equal(got, []string{other.Listener.Addr().String()}) {
				t.Errorf("refused: %q", got)
			}
		})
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
	conn, err := dial(t.Context(), host, address)
	must(t, err)
	defer conn.Close()
	p.Close()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the tunnel is still open")
	}
}
