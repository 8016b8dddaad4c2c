package launch

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/secret"
)

func TestMain(m *testing.M) {
	if script := os.Getenv(scriptVariable); script != "" {
		playScript(script)
		return
	}
	goleak.VerifyTestMain(m)
}

// A trial is an agent that never really waits, with all that it prints and warns of.
type trial struct {
	*Agent
	usage wire.Usage
	mu    sync.Mutex
	text  strings.Builder
}

func newTrial(t *testing.T, definition configs.Harness) *trial {
	dir := t.TempDir()
	trial, redactor := &trial{}, &secret.Redactor{}
	trial.Agent = &Agent{
		Harness: "script", Definition: definition, Brief: "the brief\n", Logins: dir + "/logins", Patience: time.Hour,
		Call:     harness.Call{State: dir + "/state", Home: dir, Dir: dir},
		Pause:    func(context.Context, *wire.Failure) error { return nil },
		Redactor: redactor, Learn: redactor.Learn,
		Output: trial, Say: func(string) {}, Warn: func(warning string) { _, _ = trial.Write([]byte(warning)) },
	}
	return trial
}

func (t *trial) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *trial) printed() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func (t *trial) run(ctx context.Context) (err error) {
	defer t.Close()
	if _, err := t.Prepare(); err != nil {
		return err
	}
	if err := t.SignIn(ctx); err != nil {
		return err
	}
	t.usage, err = t.Run(ctx, &process.Local{Mark: t.Dir}, nil)
	return err
}

func causeOf(err error) wire.Cause {
	if failure, failed := errors.AsType[*wire.Failure](err); failed {
		return failure.Cause
	} else if err != nil {
		return "no failure"
	}
	return ""
}

func shell(script string) []string { return []string{"/bin/sh", "-c", script} }

func TestACommandGetsTheBriefAndItsChoices(t *testing.T) {
	trial := newTrial(t, configs.Harness{Command: shell(`read -r brief; echo "$brief $CONDUCTOR_EFFORT"; /bin/cat "$CONDUCTOR_MCP"`)})
	trial.Effort, trial.MCP, trial.Defined = "low", []string{"docs"}, map[string]configs.Server{"docs": {URL: "https://docs.test"}, "other": {URL: "x"}}
	const want = "the brief low\n" + `{"mcpServers":{"docs":{"type":"http","url":"https://docs.test"}}}`
	if err := trial.run(t.Context()); err != nil || trial.printed() != want {
		t.Errorf("it printed %q, and ended with %v", trial.printed(), err)
	}
}

func TestHowACommandEndsDecidesTheCause(t *testing.T) {
	for want, commands := range map[wire.Cause][][]string{
		wire.Unusable: {nil, {"./missing"}}, wire.Crashed: {shell("exit 1")}, wire.Limited: {shell("exit 75")},
	} {
		for _, command := range commands {
			if err := newTrial(t, configs.Harness{Command: command}).run(t.Context()); causeOf(err) != want {
				t.Errorf("%q ended with %#v", command, err)
			}
		}
	}
}

// imitation is a scripted stand-in for a known CLI.
func imitation(t *testing.T, name, script string) *trial {
	trial := newTrial(t, configs.Harness{})
	trial.Harness = name
	if err := os.WriteFile(trial.Dir+"/"+name, []byte("#!/bin/sh\nPATH=/bin:/usr/bin\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", trial.Dir)
	t.Setenv("CODEX_HOME", "")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	return trial
}

func TestCostsThatGoOnAfterAResumeAreCountedOnce(t *testing.T) {
	trial := imitation(t, "claude", `echo '{"subtype":"init","session_id":"one"}'
case "$*" in
*"--resume one") echo '{"type":"result","total_cost_usd":3,"modelUsage":{"m":{"inputTokens":300}}}' ;;
*) echo '{"type":"assistant","message":{"content":[{"name":"Bash"}]}}'
   echo '{"type":"result","is_error":true,"api_error_status":529,"total_cost_usd":1,"modelUsage":{"m":{"inputTokens":100}}}' ;;
esac`)
	if err := trial.run(t.Context()); err != nil || trial.usage.TokensIn != 300 || *trial.usage.USD != 3 {
		t.Errorf("it used %+v, and ended with %v", trial.usage, err)
	}
}

func TestAnAgentGoesOnWithTheTokenThatAnotherHasGot(t *testing.T) {
	trial := imitation(t, "codex", `grep -q won "$CODEX_HOME/auth.json" && echo '{"type":"turn.completed"}' && exit
echo '{"tokens":{"access_token":"won"}}' >.codex/auth.json
echo '{"type":"turn.failed","error":{"message":"Your access token could not be refreshed"}}'`)
	err := errors.Join(os.Mkdir(trial.Home+"/.codex", 0o700), os.WriteFile(trial.Home+"/.codex/auth.json", []byte(`{"tokens":{"access_token":"old"}}`), 0o600))
	if err = errors.Join(err, trial.run(t.Context())); err != nil {
		t.Error(err)
	}
}

func TestAProgramGetsOnlyTheCredentialsThatItSignsInWith(t *testing.T) {
	credentials := []string{"CODEX_API_KEY=codex's", "ANTHROPIC_API_KEY=claude's", "OWN_KEY=own"}
	const script = `echo "[$CODEX_API_KEY$ANTHROPIC_API_KEY$OWN_KEY]" >&2; echo '{"type":"turn.completed"}'`
	for want, trial := range map[string]*trial{
		"[codex's]": imitation(t, "codex", script),
		"[own]":     newTrial(t, configs.Harness{Command: shell(script), Env: []string{"OWN_KEY"}}),
		"[]":        newTrial(t, configs.Harness{Command: shell(script)}),
	} {
		trial.Credentials = credentials
		if err := trial.run(t.Context()); err != nil || !strings.Contains(trial.printed(), want) {
			t.Errorf("it printed %q, and ended with %v", trial.printed(), err)
		}
	}
}
