package launch

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
)

// scriptVariable makes the test program a scripted ACP agent. It has a line for each request, in order: a method and its answer.
const scriptVariable = "ACP_SCRIPT"

func playScript(script string) {
	requests := bufio.NewScanner(os.Stdin)
	for line := range strings.Lines(script) {
		method, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if !requests.Scan() || json.Unmarshal(requests.Bytes(), &request) != nil || request.Method != method {
			fmt.Fprintf(os.Stderr, "got %s, not %s", requests.Bytes(), method)
			os.Exit(1)
		}
		fmt.Fprintln(os.Stderr, requests.Text())
		if method == "session/prompt" {
			fmt.Println(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"tool_call","toolCallId":"1","title":"work"}}}`)
		}
		if answer != "" {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
		}
	}
	requests.Scan()
}

const (
	greets = `initialize "result":{"protocolVersion":1,"authMethods":[{"id":"browser","name":"Browser"},{"id":"api-key","name":"Key"}]}`
	opens  = `session/new "result":{"sessionId":"s"}`
	offers = `session/new "result":{"sessionId":"s","configOptions":[` +
		`{"type":"select","id":"m","name":"M","category":"model","currentValue":"a","options":[{"value":"a","name":"A"},{"value":"b-1","name":"Big"}]}]}`
	offersEffort = `session/set_config_option "result":{"configOptions":[` +
		`{"type":"select","id":"e","name":"E","category":"thought_level","currentValue":"low","options":[{"value":"low","name":"Low"}]}]}`
	ends       = `session/prompt "result":{"stopReason":"end_turn"}`
	needsLogin = `session/new "error":{"code":-32000,"message":"Authentication required"}`
)

func scripted(t *testing.T, lines ...string) *trial {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return newTrial(t, configs.Harness{ACP: []string{self}, Env: []string{scriptVariable + "=" + strings.Join(lines, "\n"), "GORACE=atexit_sleep_ms=0"}})
}

func TestConversations(t *testing.T) {
	for name, c := range map[string]struct {
		model, effort string
		script        []string
		cause         wire.Cause
		// shows occurs in a request, a warning or the failure.
		shows string
	}{
		"another version": {script: []string{`initialize "result":{"protocolVersion":2}`}, cause: wire.Unusable, shows: "version 2"},
		"a login by key":  {script: []string{greets, needsLogin, `authenticate "result":{}`, opens, ends}, shows: `"methodId":"api-key"`},
		"no login": {
			script: []string{greets, needsLogin, `authenticate "error":{"code":1,"message":"no"}`, `authenticate "result":{}`, needsLogin},
			cause:  wire.Unusable, shows: "To sign in",
		},
		"a model by its name": {model: "big", script: []string{greets, offers, offersEffort, ends}, shows: `"value":"b-1"`},
		"an effort": {
			model: "a", effort: "low", script: []string{greets, offers, offersEffort, offersEffort, ends}, shows: `"configId":"e"`,
		},
		"a model in the older way": {model: "b", script: []string{greets, opens, `session/set_model "result":{}`, ends}, shows: `"modelId":"b"`},
		"a model that is refused": {
			model: "c", script: []string{greets, offers, `session/set_config_option "error":{"code":-32602,"message":"no"}`},
			cause: wire.Unusable, shows: "It offers a, b-1.",
		},
		"no way to set a model": {
			model: "b", script: []string{greets, opens, `session/set_model "error":{"code":-32601,"message":"no"}`, ends}, shows: "only in CONDUCTOR_MODEL",
		},
		"an outage": {
			script: []string{greets, opens, `session/prompt "error":{"code":503,"message":"no"}`, ends}, shows: "Your work so far is in place",
		},
		"a limit beyond patience": {
			script: []string{greets, opens, `session/prompt "error":{"code":-32000,"message":"usage limit; try again in 3 days"}`}, cause: wire.Limited,
		},
		"a refusal": {script: []string{greets, opens, `session/prompt "result":{"stopReason":"refusal"}`}, cause: wire.Crashed, shows: "refusal"},
		"a death":   {script: []string{greets, opens, "another"}, cause: wire.Crashed, shows: "exit status 1"},
	} {
		t.Run(name, func(t *testing.T) {
			trial := scripted(t, c.script...)
			trial.Model, trial.Effort = c.model, c.effort
			err := trial.run(t.Context())
			if shown := fmt.Sprint(err, trial.printed()); causeOf(err) != c.cause || !strings.Contains(shown, c.shows) {
				t.Errorf("it ended with %#v:\n%s", err, shown)
			}
		})
	}
}

func TestAnAgentHearsThatItsStepIsCancelled(t *testing.T) {
	trial := scripted(t, greets, opens, "session/prompt", "session/cancel")
	ctx, cancel := context.WithCancelCause(t.Context())
	obsolete := errors.New("obsolete")
	trial.Say = func(string) { cancel(obsolete) }
	if err := trial.run(ctx); !errors.Is(err, obsolete) || !strings.Contains(trial.printed(), `"method":"session/cancel"`) {
		t.Errorf("it ended with %v:\n%s", err, trial.printed())
	}
}

func TestTokensAreCountedOnceHoweverAnAgentAddsThemUp(t *testing.T) {
	want := harness.Usage{TokensIn: 100, TokensOut: 20, TokensCached: 30, TokensReasoning: 5}
	for _, u := range []acp.Usage{{InputTokens: 100, OutputTokens: 20}, {InputTokens: 70, OutputTokens: 15}, {InputTokens: 100, OutputTokens: 15}} {
		u.TotalTokens, u.CachedReadTokens, u.ThoughtTokens = 120, new(int64(30)), new(int64(5))
		if got := usageOf(&u); got != want {
			t.Errorf("%d in and %d out come to %+v", u.InputTokens, u.OutputTokens, got)
		}
	}
}

func TestPatience(t *testing.T) {
	start, p := time.Now(), retrySchedule{limit: time.Hour}
	for _, c := range []struct {
		after, lifts      time.Duration
		progressed, waits bool
	}{
		{0, 0, true, true},
		{time.Minute, 59 * time.Minute, false, true},
		{time.Hour, 0, false, false},
		{time.Hour, 0, true, true},
		{time.Hour, 3 * time.Hour, true, false},
	} {
		now := start.Add(c.after)
		if until, waits := p.next(start.Add(c.lifts), c.progressed, now); waits != c.waits || !until.After(now) || until.Before(start.Add(c.lifts).Round(0)) {
			t.Errorf("%+v: it waits (%t) for %v", c, waits, until.Sub(now))
		}
	}
}
