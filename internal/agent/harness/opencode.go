package harness

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/conductor/conductor/internal/base/hosts"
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
	Hosts:   opencodeHosts,
	Cloud:   opencodeCloud,
	Read:    readOpencode,
	ReadLog: readOpencodeLog,
}

var opencodeSettings = []string{"opencode.json", "opencode.jsonc"}

func opencodeHome(home string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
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
	for _, name := range opencodeSettings {
		if err := c.copyState(filepath.Join(opencodeHome(c.Home), name), "config/opencode/"+name); err != nil {
			return nil, nil, err
		}
	}
	// Unless it finds them installed, it downloads a library for the plugins that --pure keeps it from loading.
	const installed = `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`
	return args, env, cmp.Or(c.writeState("config/opencode/node_modules/.keep", nil), c.writeState("config/opencode/package-lock.json", []byte(installed)))
}

// opencodeProviders are the hosts of its better-known providers. Any other needs a baseURL, or a place in sandbox.network.
var opencodeProviders = map[string][]string{
	"anthropic": {"api.anthropic.com"}, "openai": {"api.openai.com", "chatgpt.com", "auth.openai.com"},
	"google": {"generativelanguage.googleapis.com"}, "openrouter": {"openrouter.ai"}, "opencode": {"opencode.ai"},
	"github-copilot": {"api.githubcopilot.com"},
}

var opencodeModel = regexp.MustCompile(`"model"\s*:\s*"([^"]+)"`)

func opencodeProvider(c *Call) string {
	settings := c.getenv("OPENCODE_CONFIG_CONTENT")
	for _, name := range opencodeSettings {
		data, _ := os.ReadFile(filepath.Join(opencodeHome(c.Home), name))
		settings += string(data)
	}
	model := c.Model
	if match := opencodeModel.FindStringSubmatch(settings); model == "" && match != nil {
		model = match[1]
	}
	provider, _, _ := strings.Cut(model, "/")
	return provider
}

func opencodeHosts(c *Call) hosts.List {
	urls := c.baseURLs(c.getenv("OPENCODE_CONFIG_CONTENT"), "config/opencode/opencode.json", "config/opencode/opencode.jsonc")
	return append(hostsOf(urls), hostsOf(nil, opencodeProviders[opencodeProvider(c)]...)...)
}

func opencodeCloud(c *Call) []string {
	return map[string][]string{
		"amazon-bedrock": {"AWS_"}, "google-vertex": googleVariables, "github-copilot": {"GITHUB_TOKEN"},
	}[opencodeProvider(c)]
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
