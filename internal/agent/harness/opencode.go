package harness

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

var opencode = &CLI{
	Name: "opencode", Program: "opencode",
	Marks:   []string{"OPENCODE"},
	Install: "install it with `npm install -g opencode-ai`",
	Login:   "run `opencode auth login`, or set your provider's key",
	Keys:    []string{"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
	Logins: func(home string) []LoginFile {
		return []LoginFile{{filepath.Join(dataHome(home), "opencode", "auth.json"), "data/opencode/auth.json"}}
	},
	Prepare: prepareOpencode,
	Read:    readOpencode,
	ReadLog: readOpencodeLog,
}

func prepareOpencode(c *Call) (args, env []string, err error) {
	args = c.withModel("--model", "run", "--format", "json", "--auto", "--pure", "--title", "conductor",
		"--dir", c.Dir, "--print-logs", "--log-level", "ERROR")
	env = []string{
		`OPENCODE_PERMISSION={"task":"deny"}`, "OPENCODE_DB=:memory:", "OPENCODE_DISABLE_PROJECT_CONFIG=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
	}
	for _, kind := range []string{"data", "config", "state", "cache"} {
		env = append(env, "XDG_"+strings.ToUpper(kind)+"_HOME="+filepath.Join(c.State, kind))
	}
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(c.Home, ".config"))
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		if err := c.copyState(filepath.Join(configHome, "opencode", name), "config/opencode/"+name); err != nil {
			return nil, nil, err
		}
	}
	return args, env, nil
}

func readOpencode(line []byte, s Session) {
	var event struct {
		Type string
		Part struct {
			Text, Tool, Reason string
			State              struct{ Input toolInput }
			Cost               float64
			Tokens             struct {
				Input, Output int
				Cache         struct{ Read, Write int }
			}
		}
		Error struct {
			Name string
			Data struct {
				Message    string
				StatusCode int
			}
		}
	}
	_ = json.Unmarshal(line, &event) // Fields of other shapes stay empty.
	part := event.Part
	switch event.Type {
	case "text", "tool_use":
		s.Doing(part.Text, part.Tool, part.State.Input.String())
	case "step_finish":
		// It reports 0 for a model whose price it does not know.
		var usd *float64
		if part.Cost > 0 {
			usd = &part.Cost
		}
		s.Count(part.Tokens.Input+part.Tokens.Cache.Read+part.Tokens.Cache.Write, part.Tokens.Output, usd)
		if part.Reason == "stop" {
			s.Finish()
		}
	case "error":
		s.Fail(event.Error.Data.StatusCode, cmp.Or(event.Error.Data.Message, event.Error.Name))
	}
}

// readOpencodeLog catches a rate limit, which opencode retries for ever without an event.
func readOpencodeLog(line []byte, s Session) {
	if _, reason, found := strings.Cut(string(line), "stream error"); found && MentionsLimit(reason) {
		s.Abort(http.StatusTooManyRequests, text.Tail(reason, 300))
	}
}
