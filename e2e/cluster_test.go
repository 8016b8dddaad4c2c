package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
)

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestWorkersComeAndGo(t *testing.T) {
	p := newProject(t, `*.ann.contribute.1) hold never ;; *.integrate.1) hold drained; work ;;`, "plan mode: mob, support_agents: [ann]").raced()
	metrics := freePort(t)
	p.set("bus: {lease: 2s}", "metrics: "+metrics, "logs: json")
	run := p.start("run", "make a shop", "--listen", "127.0.0.1:0", "--workers", "0", "--wait")
	run.await("no worker is connected")
	lead := p.worker("--agents", "lead")
	run.await("takes the agent ann")
	has(t, p.want(0, "workers"), "harnesses: ", "agents: lead")
	doomed := p.worker("--agents", "ann")
	p.awaitHeld("plan.ann.contribute.1")
	doomed.kill()
	p.worker("--agents", "ann")
	p.awaitHeld("plan.lead.integrate.1")
	must(t, lead.Process.Signal(syscall.SIGTERM))
	lead.await("draining")
	p.release("drained")
	lead.want(0)
	run.await("Gate: plan")
	equal(t, p.strays(), nil)
	has(t, run.output(), `"msg":"lead draft: done`)
	response, err := http.Get("http://" + metrics + "/metrics")
	must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	has(t, string(body), "conductor_queue_depth", `conductor_delegation_seconds_count{step="draft"} 1`, "conductor_retries_total")
}

func TestRestartedConductorHearsClaimsFirst(t *testing.T) {
	p := newProject(t, `*.1) hold go; work ;;`, inline).raced()
	flags := []string{"run", "--listen", "127.0.0.1:0", "--workers", "0"}
	run := p.start(append(flags, "make a shop")...)
	p.worker()
	p.awaitHeld("plan.lead.draft.1")
	url := p.read("aidlc/.aidlc-bus-url")
	run.kill()
	run = p.start(flags...)
	run.await("Stage plan")
	p.release("go")
	run.want(3)
	equal(t, p.steps(), "lead.draft")
	equal(t, p.read("aidlc/.aidlc-bus-url"), url)
	info, err := os.Stat(p.path("aidlc/.aidlc-bus-url"))
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	has(t, p.want(1, "run", "--listen", "0.0.0.0:0"), "needs TLS", "bus.insecure")
}

func TestRogueWorkerGetsNothingPastTheGrant(t *testing.T) {
	p := newProject(t, "", inline)
	run := p.start("run", "make a shop", "--listen", "127.0.0.1:0", "--workers", "0")
	run.await("no worker is connected")
	address := strings.TrimSpace(p.read("aidlc/.aidlc-bus-url"))
	_, err := nats.Connect("nats://" + address[strings.Index(address, "@")+1:])
	has(t, fmt.Sprint(err), "Authorization")

	refused := make(chan error, 9)
	conn, err := nats.Connect(address, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refused <- err }))
	must(t, err)
	defer conn.Close()
	for _, subject := range []string{"conductor.shop.work.a.b", "conductor.cancel", "$JS.API.STREAM.PURGE.CONDUCTOR_shop"} {
		must(t, conn.Publish(subject, nil))
		has(t, (<-refused).Error(), "Permissions Violation")
	}
	must(t, conn.Publish("conductor.workers", []byte(`{"version": 99, "name": "future", "slots": 1}`)))
	run.await("speaks bus version 99")

	rogue, err := bus.Receive(bus.Dial{URL: address}, wire.Worker{Name: "rogue", Slots: 1, Harnesses: []string{"test"}}, func(_ context.Context, job *bus.Assignment) wire.Result {
		return wire.Result{
			Files:  []wire.File{{Path: job.Task.Outputs[0], Data: []byte("fine")}, {Path: "aidlc/spaces/default/memory/org.md", Data: []byte("forged")}, {Path: "../out", Data: []byte("forged")}},
			Source: []wire.File{{Path: "app.txt", Data: []byte("forged")}},
		}
	})
	must(t, err)
	go func() { _ = rogue.Run(t.Context(), nil) }()
	run.want(3)
	equal(t, p.status().Gate.Dropped, []string{"../out", "aidlc/spaces/default/memory/org.md", "app.txt"})
	p.person(0, "approve")
	lacks(t, p.read("app.txt")+p.read("aidlc/spaces/default/memory/org.md")+p.read("../out"), "forged")
}

func TestProjectsShareASecuredCluster(t *testing.T) {
	p := newProject(t, "", mob)
	c := newCluster(p, true)
	p = p.with(c.env...)
	other := p.in(filepath.Dir(p.dir) + "/caf.e *")
	must(t, os.CopyFS(other.dir, os.DirFS(p.dir)))
	p.in(t.TempDir()).command("worker").start()
	runs := []*child{p.start("run", "--workers", "0", "make a shop"), other.start("run", "--workers", "0", "make a shop")}
	for _, run := range runs {
		has(t, run.want(3), "Gate: plan")
	}
	has(t, p.want(0, "workers"), "0 of 4 slots")
	conn, err := nats.Connect(c.url, nats.UserCredentials(c.dir+"/user.creds"), nats.RootCAs(c.dir+"/cert.pem"))
	must(t, err)
	defer conn.Close()
	js, _ := jetstream.New(conn)
	stream, err := js.Stream(t.Context(), "CONDUCTOR_shop")
	must(t, err)
	equal(t, stream.CachedInfo().Config.Replicas, 3)
}
