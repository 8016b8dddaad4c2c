package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/agent/mockmodel"
)

// outage refuses every request for a while, from the first one that follows a tool call.
func outage(lasts time.Duration, refusal mockmodel.Refusal) func(*http.Request, int) *mockmodel.Refusal {
	ends := sync.OnceValue(func() time.Time { return time.Now().Add(lasts) })
	return func(_ *http.Request, calls int) *mockmodel.Refusal {
		if calls > 0 && time.Now().Before(ends()) {
			return &refusal
		}
		return nil
	}
}

// The CLIs sit out their minute side by side.
func TestAnOutageInMidStepLosesNothing(t *testing.T) {
	t.Parallel()
	runs := map[string]*child{}
	for _, name := range []string{"claude", "codex", "opencode", "gemini", "acp", "copilot", "qwen"} {
		need(t, strings.Replace(name, "acp", "opencode", 1))
		p := makeProject(t, `*) work; cat half.txt >>"$out" ;;`, inline).set("harness: "+name, "retries: 0")
		runs[name] = p.mock(&mockmodel.Model{
			Commands: []string{"echo first half >>half.txt; echo paid >>" + p.probe + "/paid", "sh " + p.probe + "/agent.sh </dev/null"},
			Refuse:   outage(time.Minute, mockmodel.Refusal{Status: http.StatusServiceUnavailable}),
		}).start("run", "make a shop")
	}
	for name, run := range runs {
		t.Run(name, func(t *testing.T) {
			p := *run.p
			p.T, run.p = t, &p
			said := run.want(3)
			has(t, said, "Gate: plan")
			lacks(t, said, "draft: failed")
			equal(t, p.read(p.artifact("plan")), "## draft by lead\nfirst half\n")
			equal(t, p.read(p.probe+"/paid"), "paid\n")
			cost := p.status().Cost
			equal(t, cost.Delegations, 1)
			if name != "acp" && name != "copilot" && name != "qwen" { // Those retry for long by themselves, and count few tokens or none.
				has(t, said, "is paused until", "keeps its work")
				equal(t, []int{cost.TokensIn, cost.TokensOut}, []int{3 * mockmodel.TokensIn, 3 * mockmodel.TokensOut})
			}
		})
	}
}

func TestErrorsOfRealCLIs(t *testing.T) {
	t.Parallel()
	day := time.Now().UTC().AddDate(0, 0, 3).Truncate(24 * time.Hour)
	lifts := "is paused until " + day.Format(time.DateTime)
	openAI := func(status int, kind, rest string) mockmodel.Refusal {
		return mockmodel.Refusal{Status: status, Body: fmt.Sprintf(`{"error":{"type":%q,"code":%[1]q,%s}}`, kind, rest)}
	}
	noQuota := openAI(429, "insufficient_quota", `"message":"You exceeded your current quota, please check your plan and billing details."`)
	for name, c := range map[string]struct {
		refusal mockmodel.Refusal
		// said is the CLI's, and then Conductor's.
		said, then string
	}{
		"codex has no quota":    {noQuota, "Quota exceeded", "Add credit"},
		"opencode has no quota": {noQuota, "exceeded your current quota", "Add credit"},
		"codex needs a plan":    {openAI(429, "usage_not_included", `"message":"no"`), "upgrade to Plus", "Add credit"},
		"codex names a date":    {openAI(429, "usage_limit_reached", fmt.Sprintf(`"resets_at":%d`, day.Unix())), "again at", lifts},
		"codex is at capacity":  {openAI(503, "server_is_overloaded", `"message":"no"`), "at capacity", "is paused until"},
		"codex is in demand":    {mockmodel.Refusal{Status: 500}, "high demand", "is paused until"},
		"gemini is in demand":   {mockmodel.Refusal{Status: 503, Message: "This model is experiencing high demand."}, "high demand", "is paused until"},
		"gemini has no model":   {mockmodel.Refusal{Status: 404}, "mock failure 404", "harnesses.gemini.model"},
		"copilot is limited":    {mockmodel.Refusal{Status: 429, Header: http.Header{"Retry-After": {"1"}}}, "mock failure 429", "is paused until"},
		"claude has no model":   {mockmodel.Refusal{Status: 404, Type: "not_found_error"}, "issue with the selected model", "harnesses.claude.model"},
		"claude has no credit":  {mockmodel.Refusal{Status: 400, Message: "Your credit balance is too low"}, "Credit balance", "Add credit"},
		"claude names a date": {
			mockmodel.Refusal{Status: 400, Message: "You have reached your limits. You will regain access on " + day.Format(time.DateOnly) + " at 00:00 UTC."},
			"regain access", lifts,
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := strings.Fields(name)[0]
			need(t, program)
			p := newProject(t, "", inline).set("harness: "+program, "retries: 0").with("TZ=UTC")
			run := p.mock(&mockmodel.Model{Refuse: func(*http.Request, int) *mockmodel.Refusal { return &c.refusal }}).start("run", "make a shop")
			if strings.Contains(c.then, "paused") {
				run.await("said:")
				run.interrupt()
			} else {
				has(t, run.want(1), "no retry was spent")
			}
			has(t, strings.Join(strings.Fields(run.output()), " "), c.said, c.then)
			equal(t, p.status().Status, "running")
		})
	}
}

func TestWhatAFailedStepHasUsedIsCounted(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		p := newProject(t, "", inline).set("harness: "+v.name, "retries: 0")
		p = p.mock(&mockmodel.Model{Refuse: outage(time.Hour, mockmodel.Refusal{Status: http.StatusPaymentRequired})})
		has(t, p.want(1, "run", "make a shop"), "Add credit")
		equal(t, p.status().Cost.TokensIn, mockmodel.TokensIn)
	})
}

func TestAnOutageThatLastsNeedsAPerson(t *testing.T) {
	need(t, "claude")
	p := newProject(t, "", inline).set("harness: claude", "patience: 1s").mock(&mockmodel.Model{Fail: func() int { return http.StatusBadGateway }})
	has(t, p.want(1, "run", "make a shop"), "cannot reach its model", "raise patience", "no retry was spent")
}

func TestAPauseIsNeitherWorkNorSilenceAndItsServiceComesBack(t *testing.T) {
	p := newProject(t, `*.1) echo '{"type":"assistant","message":{"content":[{"name":"Bash"}]}}'; echo kept >half.txt
echo '{"type":"result","is_error":true,"api_error_status":429,"result":"try again in 6s"}' ;;
*) code; kill -0 "$(cat "$TMPDIR/service")" && cat half.txt >>"$out"; echo '{"type":"result"}' ;;`, coding)
	p.set("harness: claude", "retries: 0", "timeout: 5s", "silence: 5s", "check: 'true'", `setup: sleep 600 >/dev/null 2>&1 & echo $! >"$TMPDIR/service"`)
	has(t, p.imitate("claude").begin(), "keeps its work", "Gate: build")
	has(t, p.read(p.artifact("build")), "kept")
	has(t, p.seen("build.lead.draft.2", "brief"), "Persona of lead", "Your work so far is in place")
}

func TestASwarmFinishesOnItsFallback(t *testing.T) {
	need(t, "claude")
	need(t, "codex")
	p := swarm(t, "{name: api, depends_on: [core]}, {name: web, depends_on: [core]}", "", "check: 'true'")
	weekly := &mockmodel.Refusal{Status: http.StatusBadRequest, Message: "You will regain access on 2099-01-01 at 00:00 UTC."}
	p = p.set("harness: claude", "fallback: [codex]").mock(&mockmodel.Model{Refuse: func(r *http.Request, _ int) *mockmodel.Refusal {
		if strings.HasSuffix(r.URL.Path, "/messages") {
			return weekly
		}
		return nil
	}})
	has(t, p.want(3, "run"), "claude has hit a limit", "Gate: build", "The fallback codex stood in for claude")
	s := p.status()
	equal(t, len(s.Questions), 0)
	equal(t, len(s.Gate.Fallbacks), 4)
	has(t, p.branchIsSound("true"), "api", "web")
}

func TestAFallbackTakesTheStepsOfAnUnusableHarness(t *testing.T) {
	p := newProject(t, "", reviewed).set("agents: {lead: {harness: absent, fallback: [broken, test]}}",
		"harnesses: {absent: {command: [no-such-program]}, broken: {command: [./missing]}}")
	has(t, p.begin(), "absent is unusable", "by the fallback test", "The fallback test stood in for absent")
	equal(t, p.log("SUBAGENT_COMPLETED")[0].Fields["Harness"], "test")
	equal(t, len(p.status().Gate.Fallbacks), 1)
}
