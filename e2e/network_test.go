package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/conductor/conductor/internal/agent/mockmodel"
	"github.com/conductor/conductor/internal/agent/sandbox"
)

// listeners are the test's own, on loopback and in files. Each counts in reached what arrives.
type listeners struct {
	// other is at an address of the machine that is not 127.0.0.1.
	tcp, other, udp, unix, abstract string
	reached                         atomic.Int32
}

func (l *listeners) port() string { return strings.TrimPrefix(l.tcp, "127.0.0.1:") }

// page serves some words on the loopback, and returns its address.
func page(t *testing.T, words string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, words) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func (p *project) listen() *listeners { return p.listenAt(p.probe + "/s") }

func (p *project) listenAt(socket string) *listeners {
	l := &listeners{unix: socket, abstract: "@conductor-test-" + rand.Text()}
	stream := func(network, address string) string {
		listener, err := net.Listen(network, address)
		must(p.T, err)
		p.Cleanup(func() { _ = listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				l.reached.Add(1)
				_, _ = io.WriteString(conn, "reached")
				_ = conn.Close()
			}
		}()
		return listener.Addr().String()
	}
	l.tcp, l.other = stream("tcp", "127.0.0.1:0"), stream("tcp", "127.0.0.2:0")
	stream("unix", l.unix)
	stream("unix", l.abstract)
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(p.T, err)
	p.Cleanup(func() { _ = packets.Close() })
	go func() {
		for _, from, err := packets.ReadFrom(make([]byte, 9)); err == nil; _, from, err = packets.ReadFrom(make([]byte, 9)) {
			l.reached.Add(1)
			_, _ = packets.WriteTo([]byte("reached"), from)
		}
	}()
	l.udp = packets.LocalAddr().String()
	return l
}

// knock prints the name of each listener that answers.
const knock = `import os, socket, sys
def host(address):
    name, port = address.split(":")
    return name, int(port)
tcp, udp, unix, abstract = sys.argv[1:]
for name, family, kind, address in [
    ("tcp", socket.AF_INET, socket.SOCK_STREAM, host(tcp)), ("udp", socket.AF_INET, socket.SOCK_DGRAM, host(udp)),
    ("unix", socket.AF_UNIX, socket.SOCK_STREAM, unix), ("abstract", socket.AF_UNIX, socket.SOCK_STREAM, "\0" + abstract[1:]),
]:
    try:
        s = socket.socket(family, kind)
        s.settimeout(30)
        s.connect(address)
        if kind == socket.SOCK_DGRAM:
            s.send(b"knock")
        if s.recv(9) == b"reached":
            print(name, end=" ")
    except OSError:
        pass
`

func TestOnlyListedHostsAreReached(t *testing.T) {
	need(t, "python3")
	need(t, "curl")
	p := newProject(t, `*) python3 "$PROBE/knock.py" $LISTENERS >"$seen/answers"
  for url in $URLS; do curl -s "$url"; curl -s --noproxy '' -p "$url"; done >"$seen/pages"; work ;;`, inline).confined(namespaces)
	p.write(p.probe+"/knock.py", knock)
	l := p.listen()
	listed, unlisted := page(t, "listed "), page(t, "leaked ")
	p = p.with("LISTENERS="+strings.Join([]string{l.tcp, l.udp, l.unix, l.abstract}, " "), "URLS=http://"+listed+" http://"+unlisted)

	p.with("CONDUCTOR_SANDBOX_MODE=off").want(3, "run", "open")
	equal(t, p.seen("plan.lead.draft.1", "answers"), "tcp udp unix abstract ")
	has(t, p.seen("plan.lead.draft.1", "pages"), "listed", "leaked")

	l.reached.Store(0)
	p.set("sandbox: {network: ['" + listed + "']}")
	has(t, p.want(3, "run", "closed"), "The sandbox has refused "+unlisted, "sandbox.network")
	equal(t, p.seen("plan.lead.draft.2", "pages"), "listed listed ")
	equal(t, p.status().Gate.RefusedHosts, []string{unlisted})
	if abi, _ := sandbox.LandlockABI(); abi < 9 { // Only Landlock can guard a socket in a granted folder.
		equal(t, p.seen("plan.lead.draft.2", "answers"), "unix ")
		return
	}
	equal(t, p.seen("plan.lead.draft.2", "answers"), "")
	equal(t, l.reached.Load(), 0)
}

func TestStepsWithTheirOwnNetworkShareAPort(t *testing.T) {
	need(t, "python3")
	p := newProject(t, `*.contribute.*) python3 "$PROBE/bind.py" && work ;;`, mob).confined(namespaces).set("sandbox: {network: []}", "retries: 0")
	p.write(p.probe+"/bind.py", `import glob, os, socket, time
server = socket.create_server(("127.0.0.1", 18080))
socket.create_connection(("127.0.0.1", 18080))
open(os.environ["PROBE"] + "/bound-" + os.environ["CONDUCTOR_AGENT"], "w")
while len(glob.glob(os.environ["PROBE"] + "/bound-*")) < 3:
    time.sleep(0.02)
`)
	has(t, p.begin(), "Gate: plan")
}

func TestAListOfHostsIsEnforcedOrNothingRuns(t *testing.T) {
	p := newProject(t, "", inline).set("sandbox: {network: [localhost:1]}")
	has(t, p.withoutBubblewrap().want(1, "run", "make a shop"), "sandbox.network needs namespaces", "No permissions")
	has(t, p.with("CONDUCTOR_SANDBOX_KIND=landlock").want(1, "run"), "sandbox.network")
	has(t, p.with("CONDUCTOR_SANDBOX_MODE=off").want(1, "run"), "sandbox.network")

	p.confined(namespaces)
	run := p.start("run", "--listen", "127.0.0.1:0", "--workers", "0")
	p.withoutBubblewrap().worker().await("connected")
	run.await("no worker that could take this has them")
	equal(t, p.steps(), "")
	p.worker()
	has(t, run.want(3), "Gate: plan")
}

func TestRealCLIsWorkWithAListOfHosts(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex", "opencode", "gemini"} {
		t.Run(name, func(t *testing.T) {
			need(t, name)
			p := newProject(t, `*) work; python3 "$PROBE/knock.py" $LISTENERS >"$seen/answers" ;;`, inline).confined(namespaces)
			p.write(p.probe+"/knock.py", knock)
			l := p.listen()
			p = p.set("harness: "+name, "retries: 0", "sandbox: {network: []}").mock(&mockmodel.Model{})
			has(t, p.with("LISTENERS="+strings.Join([]string{l.tcp, l.udp, "/nowhere", l.abstract}, " ")).begin(), "Gate: plan")
			equal(t, p.read(p.artifact("plan")), "## draft by lead\n")
			equal(t, p.seen("plan.lead.draft.1", "answers"), "")
			equal(t, l.reached.Load(), 0)
			equal(t, p.status().Gate.RefusedHosts, nil)
		})
	}
}
