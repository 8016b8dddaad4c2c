package harness

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/agent/login"
	"github.com/conductor/conductor/internal/agent/mcp"
	"github.com/conductor/conductor/internal/base/stamp"
)

var claude = &CLI{
	Name: "claude", Program: "claude",
	Marks:              []string{"CLAUDECODE"},
	Install:            "install it with `npm install -g @anthropic-ai/claude-code`",
	Login:              "run `claude` and type /login, or set ANTHROPIC_API_KEY",
	Keys:               claudeKeys,
	Withheld:           []string{"CLAUDECODE", "CLAUDE_PROJECT_DIR"},
	ReportsDollars:     true,
	Folder:             claudeFolder,
	Instructions:       claudeInstructions,
	Servers:            claudeServers,
	Prepare:            prepareClaude,
	Read:               readClaude,
	Resume:             func(id string) []string { return []string{"--resume", id} },
	ReportsOnInterrupt: true,
	ResumesAnywhere:    true,
	Sessions:           []string{"projects"},
}

var (
	claudeKeys         = []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}
	claudeFolder       = folderOf("CLAUDE_CONFIG_DIR", ".claude")
	claudeInstructions = []string{"CLAUDE.md", "rules/**/*.md"}
)

// claudeAccount is what ~/.claude.json says.
type claudeAccount struct {
	mcp.File
	PrimaryAPIKey string
	Projects      map[string]mcp.File
}

func readClaudeAccount(c *Call) (account claudeAccount) {
	// Claude rewrites this file all the time, and starts without it.
	_ = c.readJSON(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), c.Home), ".claude.json"), &account)
	return account
}

func claudeServers(c *Call) mcp.Servers {
	account := readClaudeAccount(c)
	servers := account.Servers()
	maps.Copy(servers, account.Projects[c.Project].Servers())
	return servers
}

func prepareClaude(c *Call) (*Plan, error) {
	// The project's own settings would bring its hooks and servers.
	p := newPlan("-p", "--output-format", "stream-json", "--verbose", "--setting-sources", "user", "--strict-mcp-config")
	p.flag("--mcp-config", p.give(c, "mcp.json", c.Servers.File().JSON()))
	p.flag("--model", c.Model)
	p.flag("--effort", c.Effort)
	if c.BudgetUSD > 0 {
		p.flag("--max-budget-usd", strconv.FormatFloat(c.BudgetUSD, 'f', -1, 64))
	}
	allowClaude(c, p)
	p.Args = append(p.Args, c.Args...)
	p.Env = append(p.Env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_MAX_RETRIES="+cmp.Or(c.getenv("CLAUDE_CODE_MAX_RETRIES"), "2"))

	settings, err := readClaudeSettings(c)
	if err != nil {
		return p, err
	}
	settings.NoHooks = true
	err = payClaude(c, p, &settings)
	p.give(c, "settings.json", encodeJSON(settings))
	p.Env = append(p.Env, "CLAUDE_CONFIG_DIR="+c.State)
	return p, err
}

// allowClaude names the tools, which drops those that start subagents, and says where they may write.
func allowClaude(c *Call, p *Plan) {
	tools := []string{"Bash", "Read", "Glob", "Grep"}
	if c.WebSearch {
		tools = append(tools, "WebSearch", "WebFetch")
	}
	p.flag("--tools", strings.Join(append(tools, "Edit", "Write"), ","))
	for _, name := range c.Servers.Names() {
		tools = append(tools, "mcp__"+name)
	}
	mode := "dontAsk"
	if c.Confined { // In any other mode it refuses to write such files as a git hook, and as root it takes this one only in a sandbox.
		mode = "bypassPermissions"
		p.Env = append(p.Env, "IS_SANDBOX=1")
	} else {
		tools = append(tools, "Edit", "Write")
	}
	p.Args = slices.Concat(p.Args, []string{"--allowedTools"}, tools, []string{"--permission-mode", mode})
}

// payClaude brings the login that Claude would use in the user's shell.
func payClaude(c *Call, p *Plan, settings *claudeSettings) (err error) {
	getenv := func(name string) string { // Its settings win.
		return cmp.Or(strings.Trim(string(settings.Env[name]), `"`), c.getenv(name))
	}
	p.Hosts = hostsOf([]string{getenv("ANTHROPIC_BASE_URL")}, "api.anthropic.com", "platform.claude.com")
	p.unset(claudeLoginFolder)
	key := slices.IndexFunc(claudeKeys, func(name string) bool { return getenv(name) != "" })
	switch account := readClaudeAccount(c); {
	case isOn(getenv("CLAUDE_CODE_USE_BEDROCK")):
		err = p.useBedrock(c, getenv, getenv("ANTHROPIC_BEDROCK_BASE_URL"))
	case isOn(getenv("CLAUDE_CODE_USE_VERTEX")):
		err = p.useVertex(c, getenv, cmp.Or(getenv("CLOUD_ML_REGION"), "us-east5"), getenv("ANTHROPIC_VERTEX_BASE_URL"))
	case isOn(getenv("CLAUDE_CODE_USE_FOUNDRY")):
		p.Keys = []string{"AZURE_CLIENT_*", "ANTHROPIC_FOUNDRY_*"}
		p.Hosts = hostsOf([]string{getenv("ANTHROPIC_FOUNDRY_BASE_URL")}, getenv("ANTHROPIC_FOUNDRY_RESOURCE")+".services.ai.azure.com")
	case key >= 0:
		p.Payer = "the key in " + claudeKeys[key]
	case settings.APIKeyHelper != "":
		p.Payer = "the key from your apiKeyHelper"
	case account.PrimaryAPIKey != "":
		p.Payer = "your Console key"
		p.give(c, ".claude.json", encodeJSON(map[string]string{"primaryApiKey": account.PrimaryAPIKey}))
	default:
		p.Login = claudeSubscription(c.Home)
	}
	byCloud := p.Keys != nil
	p.Keys = append(p.Keys, "ANTHROPIC_{AUTH_TOKEN,CUSTOM_HEADERS,*BASE_URL}", "CLAUDE_CODE_CLIENT_KEY*")
	if !byCloud {
		p.Keys = append(p.Keys, claudeKeys...)
	}
	if byCloud && settings.refusal != nil {
		return settings.refusal
	}
	if settings.APIKeyHelper != "" && !byCloud && !settings.helperOfProject {
		settings.APIKeyHelper = p.fetch(c, Secret{File: "key", Command: []string{"/bin/sh", "-c", settings.APIKeyHelper}, Source: "apiKeyHelper"})
	}
	for _, name := range p.dropped {
		delete(settings.Env, name)
	}
	return err
}

// claudeLoginFolder moves its login apart from its settings.
const claudeLoginFolder = "CLAUDE_SECURESTORAGE_CONFIG_DIR"

func claudeSubscription(home string) *login.File {
	file := &login.File{
		Path: filepath.Join(cmp.Or(os.Getenv(claudeLoginFolder), claudeFolder(home)), ".credentials.json"), Place: ".credentials.json",
		Form: login.Form{Within: "claudeAiOauth", Access: "accessToken", Refresh: "refreshToken", Expires: "expiresAt"},
		Renewal: login.Renewal{
			Args: []string{"-p", "--tools", "", "--setting-sources", "", "--strict-mcp-config", "--no-session-persistence"},
			Env:  []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0"}, Folders: []string{"CLAUDE_CONFIG_DIR"},
			Hosts: []string{"platform.claude.com"},
		},
	}
	if onMac && !stamp.Of(file.Path).Exists() { // The Keychain knows a login by the folder of its settings.
		file.Keychain = []string{"security", "find-generic-password", "-w", "-s", "Claude Code-credentials"}
		file.Renewal.Folders = nil
	}
	return file
}

func isOn(value string) bool {
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}
