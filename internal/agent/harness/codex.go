package harness

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"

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
	// Its own sandbox cannot start inside Landlock. Wherever it cannot, it fails without a word.
	mode := "danger-full-access"
	if c.Sandbox == OwnSandbox {
		mode, p.Probe = "workspace-write", []string{"codex", "sandbox", "--", "true"}
		settings = append(settings, "sandbox_workspace_write.exclude_slash_tmp=true",
			"sandbox_workspace_write.writable_roots="+string(encodeJSON([]string{c.Top, c.Private})))
	}
	p.flag("-s", mode)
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
	auth := login.File{Path: codexFolder(c.Home) + "/auth.json", Link: "auth.json", Parse: codexTokens}
	provider, isOwn := config.Providers[config.Provider]
	p.Hosts = hostsOf([]string{provider.BaseURL, config.OpenAIBaseURL, c.getenv("OPENAI_BASE_URL")}, "api.openai.com", "chatgpt.com", "auth.openai.com")
	switch {
	case config.Provider == "amazon-bedrock":
		return p.useBedrock(c, c.getenv, provider.BaseURL)
	case isOwn && !provider.RequiresOpenAIAuth:
		p.Payer, p.Cloud = "the provider "+config.Provider, strings.Fields(provider.EnvKey)
	case c.getenv("CODEX_API_KEY") != "":
	case config.LoginStore != "" && config.LoginStore != "file" && !stamp.Of(auth.Path).Exists():
		return errors.New("codex keeps its login in the system's keyring, which no agent can reach; " +
			`set cli_auth_credentials_store = "file" in its config.toml and run ` + "`codex login`, or set CODEX_API_KEY")
	default:
		auth.Spends = onlyToken
	}
	p.Logins = []login.File{auth}
	return nil
}

func codexTokens(content []byte) login.Tokens {
	var file struct {
		Key    string `json:"OPENAI_API_KEY"`
		Tokens struct {
			Access  string `json:"access_token"`
			Refresh string `json:"refresh_token"`
		}
		Refreshed time.Time `json:"last_refresh"`
	}
	_ = json.Unmarshal(content, &file) // A file of another shape holds no token.
	token := login.Token{Secret: cmp.Or(file.Tokens.Refresh, file.Key), Expires: expiryOfJWT(file.Tokens.Access)}
	if token.Expires.IsZero() && !file.Refreshed.IsZero() {
		token.Expires = file.Refreshed.AddDate(0, 0, 8) // That is when it refreshes a token that names no end.
	}
	return login.Tokens{onlyToken: token}
}

// expiryOfJWT is zero for a token that is none.
func expiryOfJWT(token string) time.Time {
	var claims struct{ Exp int64 }
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	return fromMillis(claims.Exp * 1000)
}
