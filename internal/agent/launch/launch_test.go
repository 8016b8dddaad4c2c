package launch

import (
	"errors"
	"io"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func run(t *testing.T, definition configs.Harness) (said []string, err error) {
	dir := t.TempDir()
	agent := &Agent{
		Harness:    "script",
		Definition: definition,
		Brief:      "the brief\n",
		State:      dir + "/state",
		Home:       dir,
		Dir:        dir,
		Output:     io.Discard,
		Say:        func(activity string) { said = append(said, activity) },
	}
	if _, err := agent.Prepare(); err != nil {
		return nil, err
	}
	_, err = agent.Run(t.Context(), &process.Local{Mark: dir}, nil)
	return said, err
}

func shell(script string) []string { return []string{"/bin/sh", "-c", script} }

func TestACommandGetsTheBrief(t *testing.T) {
	said, err := run(t, configs.Harness{Command: shell(`read -r brief; echo "$brief"`)})
	if err != nil || !slices.Equal(said, []string{"the brief"}) {
		t.Errorf("it said %q, and ended with %v", said, err)
	}
}

// acpAgent answers the three requests of a turn, the last with the fields given.
func acpAgent(last string) []string {
	return shell(`answer() {
		read -r request
		id=${request#*'"id":'}
		echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},$1}"
	}
	answer '"result":{"protocolVersion":1}'
	answer '"result":{"sessionId":"one"}'
	answer '` + last + `'
	read -r end || true`)
}

func TestHowAnAgentEndsDecidesTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		definition configs.Harness
		want       bus.Cause
	}{
		"undefined":          {configs.Harness{}, bus.Unusable},
		"missing":            {configs.Harness{Command: []string{"./missing"}}, bus.Unusable},
		"command fails":      {configs.Harness{Command: shell("exit 1")}, bus.Crashed},
		"command is limited": {configs.Harness{Command: shell("exit 75")}, bus.Limited},
		"ACP finishes":       {configs.Harness{ACP: acpAgent(`"result":{"stopReason":"end_turn"}`)}, ""},
		"ACP is limited":     {configs.Harness{ACP: acpAgent(`"error":{"code":1,"message":"rate limit"}`)}, bus.Limited},
		"ACP dies":           {configs.Harness{ACP: shell("exit 1")}, bus.Crashed},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := run(t, c.definition)
			if c.want == "" && err == nil {
				return
			}
			if failure, failed := errors.AsType[*bus.Failure](err); !failed || failure.Cause != c.want {
				t.Errorf("it ended with %#v", err)
			}
		})
	}
}
