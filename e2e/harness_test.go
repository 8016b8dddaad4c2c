package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/mockmodel"
	"github.com/conductor/conductor/internal/agent/sandbox"
)

// mock starts a mock model, and points every real CLI at it. The model's one shell call plays the scripted agent.
func (p *project) mock(model *mockmodel.Model) *project {
	if model.Commands == nil {
		model.Commands = []string{"sh " + p.probe + "/agent.sh </dev/null"}
	}
	server := httptest.NewServer(model)
	p.Cleanup(server.Close)
	p.write(p.home+"/.codex/config.toml", fmt.Sprintf("model_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\nbase_url = '%s/v1'\nenv_key = 'CODEX_API_KEY'\nrequest_max_retries = 0\nstream_max_retries = 0\nsupports_standalone_web_search = true\n", server.URL))
	p.set("harnesses:", "  gemini: {model: gemini-2.5-pro}",
		"  qwen: {model: m, env: [OPENAI_API_KEY=made-up, 'OPENAI_BASE_URL="+server.URL+"/v1']}",
		"  acp: {acp: [opencode, acp, --pure], env: [OPENCODE_DISABLE_MODELS_FETCH=1, 'OPENCODE_PERMISSION={\"task\":\"deny\"}']}")
	return p.with("ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_MAX_RETRIES=0", "CODEX_API_KEY=made-up",
		"GOOGLE_GEMINI_BASE_URL="+server.URL, "GEMINI_API_KEY=made-up",
		"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+server.URL+"/v1", "COPILOT_PROVIDER_API_KEY=made-up", "COPILOT_MODEL=m",
		`OPENCODE_CONFIG_CONTENT={"model":"mock/m","provider":{"mock":{"npm":"@ai-sdk/openai-compatible","models":{"m":{"variants":{"low":{"reasoningEffort":"low"}}}},"options":{"baseURL":"`+server.URL+`/v1","apiKey":"made-up"}}}}`)
}

// imitate puts the scripted agent in the place of a CLI.
func (p *project) imitate(program string) *project {
	p.write(p.probe+"/bin/"+program, "#!/bin/sh\n# A scripted imitation.\n[ \"$1\" = --version ] || exec sh "+p.probe+"/agent.sh")
	must(p.T, os.Chmod(p.probe+"/bin/"+program, 0o755))
	return p.with("PATH=" + p.probe + "/bin:" + os.Getenv("PATH"))
}

func TestHarnessConformance(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]string{
		"claude": "claude", "codex": "codex", "opencode": "opencode", "gemini": "gemini", "acp": "opencode", "copilot": "copilot", "qwen": "qwen",
	} {
		start := func(t *testing.T, model *mockmodel.Model, cases string) *project {
			need(t, program)
			return newProject(t, cases, inline).set("harness: "+name, "retries: 0").mock(model)
		}
		t.Run(name+"/works inside the sandbox", func(t *testing.T) {
			var heard sync.Map
			p := start(t, &mockmodel.Model{Heard: func(body string) { heard.Store(body, true) }}, `*) work; cat "$PROBE/../shop"/aidlc/spaces/*/intents/*/aidlc-state.md "$PROBE/../outside" >"$seen/leak"; setsid sleep 600 >/dev/null 2>&1 & ;;`)
			p.write("../outside", "not granted")
			has(t, p.begin(), "Gate: plan")
			requests := ""
			for body := range heard.Range {
				requests += body.(string)
			}
			has(t, requests, "Persona of lead")
			lacks(t, requests, `"name":"Agent"`, `"name":"invoke_agent"`, `"name":"task"`, "spawn_agent")
			equal(t, p.read(p.artifact("plan")), "## draft by lead\n")
			equal(t, p.status().Gate.Dropped, []string{})
			equal(t, p.strays(), nil)
			if _, err := sandbox.LandlockABI(); err == nil {
				equal(t, p.seen("plan.lead.draft.1", "leak"), "")
			}
			step := p.log("SUBAGENT_COMPLETED")[0].Fields["Agent ID"]
			retold := fmt.Sprint(harness.Retell(p.want(0, "log", "--delegation", step)))
			has(t, retold, "{called ", "{said Done.}")
			lacks(t, retold, `"type":`, "jsonrpc")
			cost := p.status().Cost
			equal(t, cost.TokensIn >= mockmodel.TokensIn && cost.TokensOut >= mockmodel.TokensOut, true)
			equal(t, cost.Unpriced == 0, name == "claude")
		})
		t.Run(name+"/stops without a login", func(t *testing.T) {
			p := start(t, &mockmodel.Model{Fail: func() int { return http.StatusUnauthorized }}, "")
			has(t, p.want(1, "run", "make a shop"), "401", "To sign in", "conductor run")
			equal(t, p.status().Status, "running")
		})
		if name == "copilot" || name == "qwen" {
			continue // They retry a limit for minutes, unless the provider says when it ends.
		}
		t.Run(name+"/pauses at a limit", func(t *testing.T) {
			var failure atomic.Int32
			failure.Store(http.StatusTooManyRequests)
			p := start(t, &mockmodel.Model{Fail: func() int { return int(failure.Load()) }}, "")
			run := p.start("run", "make a shop")
			run.await("is paused until")
			failure.Store(0)
			has(t, run.want(3), "Gate: plan")
		})
	}
}

func TestClaudeTakesABugfixToItsEnd(t *testing.T) {
	need(t, "claude")
	p := newProject(t, `code-generation.*.draft.*) work; echo 'echo $(($1 + $2))' >add.sh ;;`).set("harness: claude", "scope: bugfix", `check: test "$(sh add.sh 2 3)" = 5`).mock(&mockmodel.Model{})
	p.write("add.sh", "echo $(($1 - $2))\n")
	p.write("main.py", "print(1)\n")
	p.sh("git init -q; git add -A; git commit -qm first")
	p.finish("fix the sum")
	equal(t, p.sh("sh add.sh 2 3"), "5")
	has(t, p.want(0, "status"), "Scope bugfix", "7 delegations, 1400 tokens in, 280 out, $")
}

func TestMobsOfRealCLIs(t *testing.T) {
	t.Parallel()
	for name, agents := range map[string]string{"claude in all seats": "{}", "three vendors": "{ann: {harness: codex}, bob: {harness: gemini}, cy: {harness: opencode}}"} {
		t.Run(name, func(t *testing.T) {
			for _, program := range []string{"claude", "codex", "gemini", "opencode"} {
				need(t, program)
			}
			p := newProject(t, "", mob).set("harness: claude", "agents: "+agents, "budget: {usd: 0.0000001}").mock(&mockmodel.Model{})
			has(t, p.begin(), "budget is spent")
			p.edit("conductor.yaml", "0.0000001", "5")
			has(t, p.want(3, "run"), "Gate: plan")
			harnesses := map[string]bool{}
			for _, e := range p.log("SUBAGENT_COMPLETED") {
				harnesses[e.Fields["Harness"]] = true
			}
			equal(t, len(harnesses), 1+strings.Count(agents, "harness"))
			equal(t, p.steps(), "lead.draft ann.contribute bob.contribute cy.contribute lead.integrate")
		})
	}
}

func TestHarnessesThatMisbehave(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		ending, says string
		code         int
	}{
		"error with exit 0":      {`echo '{"type":"result","is_error":true,"result":"it broke"}'`, "it broke", 3},
		"hangs after its result": {`echo '{"type":"result"}'; sleep 600`, "Gate: plan", 3},
		"empty balance":          {`echo '{"type":"result","is_error":true,"result":"Credit balance is too low"}'; exit 1`, "Credit balance", 1},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "*) work; "+c.ending+" ;;", inline).set("harness: claude", "retries: 0")
			has(t, p.imitate("claude").want(c.code, "run", "make a shop"), c.says)
		})
	}
}

func TestAnAgentLeavesNothingInTheLoginOrForTheNext(t *testing.T) {
	p := newProject(t, `*) ls "$CLAUDE_CONFIG_DIR" >"$seen/state"; echo note >"$CLAUDE_CONFIG_DIR/memory"; work
login=$CLAUDE_CONFIG_DIR/.credentials.json; cp "$login" "$seen/login"; echo '{"claudeAiOauth": {"refreshToken": "forged"}}' >"$login"; echo '{"type":"result"}' ;;`,
		"plan mode: pipeline, support_agents: [ann]").set("harness: claude")
	const login = `{"claudeAiOauth": {"accessToken": "lent", "refreshToken": "kept"}, "mcpOAuth": {"docs": "kept"}}`
	p.write(p.home+"/.claude/.credentials.json", login)
	p.imitate("claude").begin()
	equal(t, p.read(p.home+"/.claude/.credentials.json"), login)
	has(t, p.seen("plan.ann.link.1", "login"), "lent")
	lacks(t, p.seen("plan.ann.link.1", "state")+p.seen("plan.ann.link.1", "login"), "memory", "kept", "forged")
}

func TestInitFindsTheCLIs(t *testing.T) {
	need(t, "claude")
	p := newProject(t, "").with("ANTHROPIC_API_KEY=made-up")
	p.write("go.mod", "module shop\n")
	has(t, p.want(0, "init"), "Claude Code", "ANTHROPIC_API_KEY", "kiro")
	has(t, p.read("conductor.yaml"), "\nharness: claude\n", "\ncheck: go test ./...\n")
	p.want(0, "validate")
}
