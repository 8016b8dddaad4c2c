package harness

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/agent/login"
	"github.com/conductor/conductor/internal/base/stamp"
)

var codex = &CLI{
	Name: "codex", Program: "codex",
	Marks:        []string{"CODEX_THREAD_ID", "CODEX_SANDBOX"},
	Install:      "install it with `npm install -g @openai/codex`",
	Login:        "run `codex login`, or set CODEX_API_KEY",
	Keys:         []string{"CODEX_API_KEY"},
	Folder:       codexFolder,
	Instructions: []string{"AGENTS.override.md", "AGENTS.md"},
	Servers:      codexServers,
	Prepare:      prepareCodex,
	Read:         readCodex,
	ReadLog:      readCodexLog,
	Journal:      "sessions/*/*/*/rollout-*.jsonl",
	Tally:        tallyCodex,
	Resume:       func(id string) []string { return []string{"resume", id, "-"} },
	Sessions:     []string{"sessions"},
}

var codexFolder = folderOf("CODEX_HOME", ".codex")

func prepareCodex(c *Call) (*Plan, error) {
	p := newPlan("exec", "--json", "--skip-git-repo-check")
	p.Env = []string{"CODEX_HOME=" + c.State}
	// Its apps and plugins are MCP servers too.
	for _, feature := range []string{"hooks", "plugins", "apps", "unbounded_connection_retries"} {
		p.flag("--disable", feature)
	}
	settings := []string{
		"approval_policy=never", "agents.enabled=false", "analytics.enabled=false", "project_doc_max_bytes=0", "skills.include_instructions=false",
	}
	if c.WebSearch {
		settings = append(settings, "web_search=live")
	} else {
		settings = append(settings, "web_search=disabled")
	}
	if c.Effort != "" {
		settings = append(settings, "model_reasoning_effort="+string(encodeJSON(c.Effort)))
	}
	p.flag("-s", "danger-full-access") // Its own sandbox cannot start inside another, and fails without a word.
	for _, setting := range settings {
		p.flag("-c", setting)
	}
	p.flag("-m", c.Model)
	p.Args = append(p.Args, c.Args...)
	config, err := giveCodexConfig(c, p)
	if err != nil {
		return p, err
	}
	return p, payCodex(c, p, config)
}

func payCodex(c *Call, p *Plan, config codexConfig) error {
	auth := codexSubscription(c.Home)
	provider, isOwn := config.Providers[config.Provider]
	p.Hosts = hostsOf([]string{provider.BaseURL, config.OpenAIBaseURL, c.getenv("OPENAI_BASE_URL")}, "api.openai.com", "chatgpt.com", "auth.openai.com")
	switch {
	case config.Provider == "amazon-bedrock":
		return p.useBedrock(c, c.getenv, provider.BaseURL)
	case isOwn && !provider.RequiresOpenAIAuth:
		p.Payer = "the provider " + config.Provider
		p.Keys = strings.Fields(provider.EnvKey)
	case c.getenv("CODEX_API_KEY") != "":
		p.Keys = []string{"CODEX_API_KEY"}
	case config.LoginStore != "" && config.LoginStore != "file" && !stamp.Of(auth.Path).Exists():
		return errors.New("codex keeps its login in the system's keyring, which no agent can reach; " +
			`set cli_auth_credentials_store = "file" in its config.toml and run ` + "`codex login`, or set CODEX_API_KEY")
	default:
		p.Login = auth
		p.Keys = append(strings.Fields(provider.EnvKey), "CODEX_ACCESS_TOKEN")
	}
	p.Keys = slices.AppendSeq(p.Keys, maps.Values(provider.HeaderVariables))
	return nil
}

func codexSubscription(home string) *login.File {
	return &login.File{
		Path: codexFolder(home) + "/auth.json", Place: "auth.json",
		Form: login.Form{
			Within: "tokens", Beside: []string{"auth_mode", "OPENAI_API_KEY"}, Access: "access_token", Refresh: "refresh_token", Renewed: "last_refresh",
			Lent: map[string]string{"auth_mode": "chatgptAuthTokens"},
		},
		Renewal: login.Renewal{
			Args: []string{
				"exec", "--skip-git-repo-check", "--ephemeral", "-s", "read-only", "-c", "analytics.enabled=false",
				"--disable", "plugins", "--disable", "apps", "--disable", "unbounded_connection_retries", "-",
			},
			Folders: []string{"CODEX_HOME"}, Hosts: []string{"auth.openai.com"},
		},
	}
}
