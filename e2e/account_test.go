package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
)

func (p *project) activities() (all []string) {
	var now status.Status
	must(p.T, json.Unmarshal([]byte(p.want(0, "status", "--json")), &now))
	for _, u := range now.Units {
		all = append(all, u.Name+" "+u.Activity)
	}
	slices.Sort(all)
	return all
}

func TestAParkedOrSpentSwarmIsNotCalledWorking(t *testing.T) {
	p := swarm(t, "{name: a}, {name: b, depends_on: [a]}, {name: c, depends_on: [b]}", `
build.a.*.draft.*) code; echo BAD >a.txt ;;
build.a.*.revise.*) exit 1 ;;`, "check: '! grep BAD a.txt'", "retries: 1", "budget: {delegations: 4}")
	p.want(3, "run")
	equal(t, p.activities(), []string{"a out of budget", "b blocked", "c blocked", "core done"})
	page := p.crawl()
	has(t, page, "1 out of budget")
	lacks(t, page, "1 working", "free slot")

	p.edit("conductor.yaml", "delegations: 4", "delegations: 40")
	p.want(3, "run")
	equal(t, p.activities(), []string{"a failed", "b stuck", "c stuck", "core done"})
	has(t, p.status().Questions[0].Text, p.units()["a"].Reason)
	lacks(t, p.units()["a"].Reason, "The check")
	p.person(0, "answer", p.status().Questions[0].ID+"=C")
	equal(t, p.activities(), []string{"a failed", "b stuck", "c stuck", "core done"})
	has(t, p.crawl(), "1 failed", "2 stuck", "a: check: red", "parked")
}

func TestACheckThatIsRedBeforeAnyBoltShowsItsFailingLinesFirst(t *testing.T) {
	p := newProject(t, graph("{name: core}, {name: a}"), graphStage, boltStage)
	p.write("main.go", "package main\n")
	p.set(`check: "echo '--- FAIL: TestEarly'; seq 3000 | sed 's/^/ok /'; exit 1"`).begin()
	has(t, p.decide("approve"), "--- FAIL: TestEarly")
	has(t, p.crawl(), `<pre class="failing" tabindex="0">--- FAIL: TestEarly`, "All that the check printed")
}

func TestThePageTellsWhatWasDecidedAndNoMore(t *testing.T) {
	h := newHosted(t, forge.GitHub, "")
	h.begin()
	h.person(0, "approve", `C:\new\notes`)
	var isBack atomic.Bool
	h.host.Intercept(func(w http.ResponseWriter, r *http.Request, forge http.Handler) {
		if strings.Contains(r.URL.Path, ".git/") && !isBack.Load() {
			http.Error(w, "down", http.StatusServiceUnavailable)
		} else {
			forge.ServeHTTP(w, r)
		}
	})
	h.person(1, "ship")
	page := h.crawl()
	has(t, page, `User Input:</span> C:\new\notes`)
	const pushed = "<strong>Pushed to origin</strong>\n"
	lacks(t, page, pushed, "<strong>shipped")

	isBack.Store(true)
	h.person(0, "ship")
	h.host.Squash(h.request().Number)
	h.person(4, "ship")
	equal(t, strings.Count(h.crawl(), pushed), 1)
}

func TestAFinishedReviewCanBeAmended(t *testing.T) {
	p := newProject(t, "", inline)
	p.want(0, "convene", "--lead", "lead", "--support", "ann", "is it sound?", "app.txt")
	intent := record.List(p.dir)[0].ID()
	p.person(0, "amend", "--intent", intent, "convene", "mind the locking")
	p.want(0, "run", "--intent", intent)
	has(t, p.seen("convene.lead.revise.1", "brief"), "mind the locking")
}

func TestAStepThatMeetsALimitIsPausedUntilATime(t *testing.T) {
	p := swarm(t, "{name: a}, {name: b, depends_on: [a]}", `build.a.*.draft.*) echo 'usage limit; try again in 3 hours'; exit 75 ;;`, "check: 'true'")
	run := p.start("run")
	run.await("is paused until")
	until(t, "the pause to show", func() bool { return slices.Contains(p.activities(), "a paused") })
	has(t, p.want(0, "status"), "has hit a limit, and is paused until "+time.Now().Format("2006-"))
}

func TestAbortingStopsTheBoltsThatStillRun(t *testing.T) {
	p := swarm(t, "{name: a}, {name: slow}", `build.a.*.draft.1) exit 1 ;;
build.slow.*.draft.1) hold never ;;`, "check: 'true'", "retries: 0", "workers: 2")
	run := p.start("run")
	p.awaitHeld("build.slow.lead.draft.1")
	run.await("a has failed, and the other work goes on")
	has(t, p.want(0, "status"), "The other Bolts do not wait")
	p.person(0, "answer", "Q2=C")
	run.await("is parked")
	equal(t, p.activities(), []string{"a failed", "core done", "slow parked"})
	has(t, p.want(3, "run"), "Gate: build")
}

func TestAStopEndsWithTheStepThatCausedIt(t *testing.T) {
	p := newProject(t, `*.ann.contribute.1) hold never ;; *.judge.*) hold fail; exit 1 ;;`, "plan mode: mob, support_agents: [ann, judge]", "then mode: inline")
	p.sh("cp /bin/sh $PROBE/sh")
	p.set("workers: 2", fmt.Sprintf("harnesses: {gone: {command: [%s/sh, %[1]s/agent.sh]}}", p.probe), "agents: {judge: {harness: gone}}")
	p.serve("serve")
	p.start("run", "make a shop")
	p.awaitHeld("plan.ann.contribute.1")
	p.awaitHeld("plan.judge.contribute.1")
	p.sh("rm $PROBE/sh; touch $PROBE/fail")
	until(t, "the stop", func() bool { return strings.Contains(p.want(0, "status"), "No new step starts") })
	p.person(0, "skip", "not needed")
	until(t, "the next gate", func() bool { return p.status().Gate != nil })
}

func TestCommentsFollowTheirFilesAndReachTheirOwnBolts(t *testing.T) {
	p := swarm(t, "{name: a}, {name: b}", `build.[ab].*.draft.*) work; seq 9 | sed "s/^/$CONDUCTOR_UNIT /" >$CONDUCTOR_UNIT.txt ;;
build.a.*.revise.*) sed 3,6d a.txt >moved.txt; rm a.txt; report '{"replies": [{"id": "C2", "text": "Gone."}]}' ;;
build.b.*.revise.*) { echo new; cat b.txt; } >c.txt; rm b.txt ;;`, "check: 'true'")
	p.want(3, "run")
	has(t, p.person(4, "answer", "Q1=B"), "That question was answered in the terminal")
	p.decide("reject", "--at", "b.txt:4-5", "--at", "a.txt:3-6", "delete these")
	has(t, p.seen("build.a.lead.revise.1", "brief"), "C2 is at a.txt:3-6")
	lacks(t, p.seen("build.b.lead.revise.1", "brief"), "C2 is at")
	equal(t, p.status().Gate.Requested.Comments[1].Reply, "Gone.")
	has(t, p.crawl(), ">c.txt:5-6<", ">moved.txt:3<")
}
