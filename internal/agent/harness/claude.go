package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/hosts"
)

var claude = &CLI{
	Name: "claude", Program: "claude",
	Marks:    []string{"CLAUDECODE"},
	Install:  "install it with `npm install -g @anthropic-ai/claude-code`",
	Login:    "run `claude` and type /login, or set ANTHROPIC_API_KEY",
	Keys:     []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
	Withheld: []string{"CLAUDECODE", "CLAUDE_PROJECT_DIR"},
	Logins: func(home string) []LoginFile {
		return []LoginFile{{filepath.Join(claudeHome(home), ".credentials.json"), ".credentials.json"}}
	},
	Prepare: prepareClaude,
	Hosts:   claudeHosts,
	Cloud:   claudeCloud,
	Read:    readClaude,
}

func claudeHome(home string) string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
}

func prepareClaude(c *Call) (args, env []string, err error) {
	// Naming the tools drops those that start subagents. The project's own settings would bring its hooks and servers.
	const tools = "Bash,Read,Edit,Write,Glob,Grep"
	args = c.withModel("--model", "-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk",
		"--allowedTools", tools, "--tools", tools, "--setting-sources", "user", "--strict-mcp-config", "--no-session-persistence")
	env = []string{
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_MAX_RETRIES=" + cmp.Or(c.getenv("CLAUDE_CODE_MAX_RETRIES"), "2"),
	}
	if onMac {
		settings := fmt.Sprintf(`{"disableAllHooks":true,"sandbox":{"enabled":%t}}`, c.OwnSandbox)
		return append(args, "--settings", settings), env, nil
	}
	env = append(env, "CLAUDE_CONFIG_DIR="+c.State)
	return args, env, c.writeState("settings.json", claudeModelSettings(c.Home))
}

// claudeModelSettings keeps, of the user's settings, only those that say how to reach a model.
func claudeModelSettings(home string) []byte {
	var settings struct {
		Env          json.RawMessage `json:"env,omitempty"`
		APIKeyHelper string          `json:"apiKeyHelper,omitempty"`
		Model        string          `json:"model,omitempty"`
	}
	data, _ := os.ReadFile(filepath.Join(claudeHome(home), "settings.json"))
	_ = json.Unmarshal(data, &settings)
	data, _ = json.Marshal(settings)
	return data
}

// claudeVariable looks a variable up as Claude does: its own settings win.
func claudeVariable(c *Call, name string) string {
	var settings struct{ Env map[string]string }
	_ = json.Unmarshal(claudeModelSettings(c.Home), &settings) // Values of other shapes stay empty.
	return cmp.Or(settings.Env[name], c.getenv(name))
}

func claudeHosts(c *Call) hosts.List {
	get := func(name string) string { return claudeVariable(c, name) }
	switch {
	case isOn(get("CLAUDE_CODE_USE_BEDROCK")):
		region := cmp.Or(get("AWS_REGION"), "us-east-1") + ".amazonaws.com"
		return hostsOf([]string{get("ANTHROPIC_BEDROCK_BASE_URL")}, "bedrock-runtime."+region, "bedrock."+region, "sts."+region)
	case isOn(get("CLAUDE_CODE_USE_VERTEX")):
		return hostsOf([]string{get("ANTHROPIC_VERTEX_BASE_URL")}, vertexHosts(cmp.Or(get("CLOUD_ML_REGION"), "us-east5"))...)
	}
	return hostsOf([]string{get("ANTHROPIC_BASE_URL")}, "api.anthropic.com", "platform.claude.com")
}

func claudeCloud(c *Call) []string {
	switch {
	case isOn(claudeVariable(c, "CLAUDE_CODE_USE_BEDROCK")):
		return []string{"AWS_"}
	case isOn(claudeVariable(c, "CLAUDE_CODE_USE_VERTEX")):
		return googleVariables
	case isOn(claudeVariable(c, "CLAUDE_CODE_USE_FOUNDRY")):
		return []string{"AZURE_CLIENT_"}
	}
	return nil
}

func readClaude(line []byte, s Session) {
	var event struct {
		Type, Subtype, Result string
		Errors                []string
		IsError               bool `json:"is_error"`
		Status                int  `json:"api_error_status"`

		Cost  *float64 `json:"total_cost_usd"`
		Usage struct {
			In      int `json:"input_tokens"`
			Written int `json:"cache_creation_input_tokens"`
			Cached  int `json:"cache_read_input_tokens"`
			Out     int `json:"output_tokens"`
		}
		Limit struct {
			Status   string
			ResetsAt int64
		} `json:"rate_limit_info"`
		Message struct {
			Content []struct {
				Text, Name string
				Input      toolInput
			}
		}
	}
	_ = json.Unmarshal(line, &event) // Fields of other shapes stay empty.
	switch {
	case event.Type == "assistant":
		for _, block := range event.Message.Content {
			s.Doing(block.Text, block.Name, block.Input.String())
		}
	case event.Limit.Status == "rejected":
		s.LiftsAt(time.Unix(event.Limit.ResetsAt, 0))
	case event.Type == "result":
		s.Count(event.Usage.In+event.Usage.Written+event.Usage.Cached, event.Usage.Out, event.Cost)
		if event.IsError {
			s.Fail(event.Status, cmp.Or(event.Result, strings.Join(event.Errors, "; "), event.Subtype))
		}
		s.Finish()
	}
}
