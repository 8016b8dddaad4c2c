package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func (p *project) serveQuietly() *child {
	server := p.start("serve", "--http", "127.0.0.1:0")
	server.await("sign in")
	until(p.T, "the server's claim", func() bool { return p.exists("aidlc/.aidlc-workers.json") })
	return server
}

func TestServeFollowsTheBudgetAndThePack(t *testing.T) {
	p := newProject(t, `plan.*.draft.1) hold raised; work ;;`, mob, second).set("budget: {delegations: 1}", "listen: 127.0.0.1:0").raced()
	p.serveQuietly()
	until(t, "the server's own worker", func() bool { return regexp.MustCompile(`0 of \d slots`).MatchString(p.want(0, "workers")) })
	url := p.read("aidlc/.aidlc-bus-url")
	has(t, p.want(4, "run", "--harness", "test", "make a shop"), "leave out --harness")
	run := p.start("run", "make a shop")
	p.awaitHeld("plan.lead.draft.1")
	p.edit("conductor.yaml", "delegations: 1", "delegations: 50")
	p.release("raised")
	has(t, run.want(3), "Gate: plan")
	p.write("pack/stages/any/then.md", p.read("pack/stages/any/then.md")+"\nMind the gap.\n")
	has(t, p.decide("approve"), "Gate: then")
	has(t, p.seen("then.lead.draft.1", "brief"), "Mind the gap.")
	has(t, p.want(0, "convene", "--mode", "inline", "--lead", "lead", "is it sound?"), "Result")
	equal(t, p.read("aidlc/.aidlc-bus-url"), url)
}

func TestOtherTerminalsSeeEveryIntent(t *testing.T) {
	p := newProject(t, `*.1) hold never ;; *.3) echo try again in 3h; exit 75 ;;`, inline).raced()
	p.serveQuietly()
	first := p.start("run", "first")
	first.await("started as")
	p.awaitHeld("plan.lead.draft.1")
	p.want(3, "run", "second")
	p.want(0, "cancel", startedAs(first))
	first.await("is paused until")
	p.start("watch").await("is paused until")
}

func TestAWorkerKeepsNeitherSecretsNorSkippedWork(t *testing.T) {
	p := newProject(t, `*) echo "[$DEPLOY_KEY]" >"$seen/key"; hold never ;;`, inline).set("effects: {env: [DEPLOY_KEY]}")
	flags := []string{"--listen", "127.0.0.1:0", "--workers", "0"}
	run := p.start(append([]string{"run", "make a shop"}, flags...)...)
	p.with("DEPLOY_KEY=secret").worker()
	p.awaitHeld("plan.lead.draft.1")
	equal(t, p.seen("plan.lead.draft.1", "key"), "[]\n")
	run.kill()
	p.person(0, "skip", "not needed")
	until(t, "the agent's end", func() bool {
		p.want(0, append([]string{"run"}, flags...)...)
		return p.strays() == nil
	})
}

func TestOneMessageDecidesForOneIntent(t *testing.T) {
	p := newProject(t, "", inline)
	p.want(3, "run", "first")
	p.hook(0, "record-human-turn", "{}")
	p.want(3, "run", "second")
	p.hook(0, "record-human-turn", "{}")
	p.want(0, "approve")
	has(t, p.want(4, "approve", "--intent", "first"), "conductor run --intent")
	p.want(3, "run", "--intent", "first")
	p.hook(0, "record-human-turn", "{}")
	p.want(0, "approve")
}

func TestAServerStopsTheStepOfALastStageThatWasSkipped(t *testing.T) {
	p := newProject(t, `*) hold never ;;`, inline).set("listen: 127.0.0.1:0", "workers: 0")
	run := p.start("run", "make a shop")
	p.worker()
	p.awaitHeld("plan.lead.draft.1")
	run.kill()
	p.person(0, "skip", "not needed")
	p.serveQuietly()
	until(t, "the agent's end", func() bool { return p.strays() == nil })
}

func TestAWorkerThatMissedACancellationIsToldAgain(t *testing.T) {
	p := newProject(t, `plan.*) hold never ;;`, inline, second).set("bus: {lease: 10m}")
	address, link := freePort(t), &cable{}
	run := p.start("run", "make a shop", "--wait", "--workers", "0", "--listen", address)
	run.await("Stage plan")
	url := strings.Replace(strings.TrimSpace(p.read("aidlc/.aidlc-bus-url")), address, link.relay(t, address), 1)
	p.in(p.home).command("worker", "--nats", url).start()
	p.awaitHeld("plan.lead.draft.1")
	until(t, "a heartbeat that names the step", func() bool { return strings.Contains(p.want(0, "workers"), " 1 of ") })
	link.set(true)
	p.person(0, "skip", "not needed")
	until(t, "the next step to be shown", func() bool { return strings.Contains(p.read(p.record()+"/.aidlc-local/live.json"), `"Stage":"then"`) })
	link.set(false)
	run.await("Gate: then")
	until(t, "the agent's end", func() bool { return p.strays() == nil })
}

func TestAServerKeepsNoProcessForAnIntentThatWaits(t *testing.T) {
	p := newProject(t, "", inline, second)
	server := p.serveQuietly()
	for _, request := range []string{"first", "second", "third"} {
		p.want(3, "run", request)
	}
	const guard = 1 // It ends the agents if the server is killed.
	until(t, "the end of each git", func() bool {
		return len(strings.Fields(p.sh(fmt.Sprintf("cat /proc/%d/task/*/children 2>/dev/null || :", server.Process.Pid)))) == guard
	})
	p.person(0, "approve", "--intent", "second")
	has(t, p.want(3, "run", "--intent", "second"), "Gate: then")
}
