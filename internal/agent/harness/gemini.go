package harness

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/agent/instructions"
	"github.com/conductor/conductor/internal/agent/login"
	"github.com/conductor/conductor/internal/agent/mcp"
	"github.com/conductor/conductor/internal/base/stamp"
)

var gemini = &CLI{
	Name: "gemini", Program: "gemini",
	Marks:        []string{"GEMINI_CLI"},
	Install:      "install it with `npm install -g @google/gemini-cli`",
	Login:        "run `gemini` and sign in, or set GEMINI_API_KEY",
	Keys:         []string{"GEMINI_API_KEY"},
	Folder:       geminiFolder,
	Instructions: []string{"GEMINI.md"},
	Servers: func(c *Call) mcp.Servers {
		return c.serversIn(append([]string{geminiFolder(c.Home) + "/settings.json"}, c.inProject(".gemini/settings.json")...)...)
	},
	Prepare:  prepareGemini,
	Read:     readGemini,
	Resume:   func(id string) []string { return []string{"--resume", id} },
	Sessions: []string{".gemini/tmp", ".gemini/projects.json"},
	ReadLog:  readGeminiLog,
}

func geminiFolder(home string) string {
	return filepath.Join(folderOf("GEMINI_CLI_HOME", "")(home), ".gemini")
}

// geminiSettings leaves it no skills of its own, and lets its file tools see the record, which git ignores.
const geminiSettings = `{
	"security": {"auth": {"selectedType": %s}},
	"general": {"maxAttempts": 2},
	"hooksConfig": {"enabled": false},
	"skills": {"enabled": false},
	"privacy": {"usageStatisticsEnabled": false},
	"context": {"fileFiltering": {"respectGitIgnore": false}},
	"modelConfigs": {"customOverrides": [%s]},
	"mcpServers": %s
}`

func prepareGemini(c *Call) (*Plan, error) {
	p := newPlan("-o", "stream-json", "--approval-mode", "yolo", "--skip-trust", "--include-directories", c.Private)
	p.Env = []string{"GEMINI_CLI_HOME=" + c.State, "GEMINI_CLI_NO_RELAUNCH=true", "NO_BROWSER=true"}
	p.unset("GEMINI_CLI_TRUST_WORKSPACE") // With it, the project's settings could turn hooks back on.
	p.Loads = []string{"GEMINI.md"}
	var own struct {
		Security struct{ Auth struct{ SelectedType string } }
		Model    struct{ Name string }
		Context  struct{ FileName instructions.Names }
	}
	if err := c.readJSON(geminiFolder(c.Home)+"/settings.json", &own); err != nil {
		return p, err
	}
	for _, name := range own.Context.FileName {
		p.Instructions = append(p.Instructions, filepath.Join(geminiFolder(c.Home), name), name)
	}
	addGeminiVariables(c, p)
	getenv := func(name string) string { return p.getenv(c, name) }
	if c.Top != c.Dir {
		p.flag("--include-directories", c.Top)
	}
	p.flag("-m", cmp.Or(c.Model, getenv("GEMINI_MODEL"), own.Model.Name))
	p.flag("--allowed-mcp-server-names", cmp.Or(strings.Join(c.Servers.Names(), ","), "none"))
	p.Args = append(p.Args, c.Args...)
	thinking, err := geminiThinking(c.Effort)
	if err != nil {
		return p, err
	}
	auth, err := payGemini(c, p, getenv, own.Security.Auth.SelectedType)
	p.give(c, ".gemini/settings.json", fmt.Appendf(nil, geminiSettings, encodeJSON(auth), thinking, encodeJSON(c.Servers.File().Entries)))
	denied := []string{"invoke_agent"}
	if !c.WebSearch {
		denied = append(denied, "google_web_search", "web_fetch")
	}
	p.give(c, ".gemini/policies/conductor.toml", fmt.Appendf(nil, "[[rule]]\ntoolName = %s\ndecision = \"deny\"\npriority = 999\n", encodeJSON(denied)))
	return p, err
}

// geminiLoginVariables are all that it takes from a project's .env. The user's own may also name a model or a URL.
var geminiLoginVariables = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_", "GOOGLE_GENAI_USE_"}

// addGeminiVariables adds what its .env files say of the login, and nothing else that they hold.
func addGeminiVariables(c *Call, p *Plan) {
	projects := c.inProject(".gemini/.env", ".env")
	for _, file := range slices.Concat(projects, []string{geminiFolder(c.Home) + "/.env", c.Home + "/.env"}) {
		prefixes := []string{"GEMINI_", "GOOGLE_", "CODE_ASSIST_"}
		if slices.Contains(projects, file) {
			prefixes = geminiLoginVariables
		}
		p.addVariables(c, file, func(name string) bool {
			begins := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
			return slices.ContainsFunc(prefixes, begins) && !begins("GEMINI_CLI_")
		})
	}
}

// payGemini picks the way to sign in, unless the user's settings have.
func payGemini(c *Call, p *Plan, getenv func(string) string, selected string) (auth string, err error) {
	const byVertex, byKey, byLogin = "vertex-ai", "gemini-api-key", "oauth-personal"
	subscription, vault := geminiSubscription(c.Home), geminiFolder(c.Home)+"/"+geminiVault
	hasLogin, hasVault := subscription.Exists(), stamp.Of(vault).Exists()
	switch {
	case selected == byLogin && (hasLogin || hasVault), selected != byLogin && selected != "":
		auth = selected
	case getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		auth = byVertex
	case getenv("GEMINI_API_KEY") == "" && hasLogin:
		auth = byLogin
	default:
		auth = byKey
	}
	switch auth {
	case byVertex:
		if getenv("GOOGLE_API_KEY") != "" {
			p.Payer = "Vertex, by the key in GOOGLE_API_KEY,"
		}
		return auth, p.useVertex(c, getenv, getenv("GOOGLE_CLOUD_LOCATION"), getenv("GOOGLE_VERTEX_BASE_URL"))
	case byKey:
		p.Keys = []string{"GEMINI_API_KEY", "GEMINI_CLI_CUSTOM_HEADERS", "GOOGLE_GEMINI_BASE_URL"}
		p.Hosts = hostsOf([]string{getenv("GOOGLE_GEMINI_BASE_URL")}, "generativelanguage.googleapis.com")
		if getenv("GEMINI_API_KEY") == "" && getenv("GOOGLE_API_KEY") != "" && !hasVault {
			err = errors.New("gemini takes GOOGLE_API_KEY only for Vertex; set GOOGLE_GENAI_USE_VERTEXAI=true, or put the key in GEMINI_API_KEY")
		}
	default:
		p.Login = subscription
		p.Payer = "your login"
		p.Hosts = hostsOf(nil, "cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com")
	}
	if needsVault := auth == byKey && getenv("GEMINI_API_KEY") == "" || auth != byKey && !hasLogin; hasVault && needsVault {
		return auth, giveGeminiVault(c, p, vault)
	}
	return auth, err
}

// geminiVault is encrypted with a key that any program of the user's can work out.
const geminiVault = "gemini-credentials.json"

func giveGeminiVault(c *Call, p *Plan, vault string) error {
	if !c.Grants(vault) {
		return fmt.Errorf("gemini keeps its login in %s, which may hold a refresh token; set GEMINI_API_KEY, or give agents that file by adding it to sandbox.read", vault)
	}
	content, err := c.read(vault)
	p.Payer = "your login"
	p.give(c, ".gemini/"+geminiVault, content)
	return err
}

func geminiSubscription(home string) *login.File {
	return &login.File{
		Path: geminiFolder(home) + "/oauth_creds.json", Place: ".gemini/oauth_creds.json",
		Form: login.Form{Access: "access_token", Refresh: "refresh_token", Expires: "expiry_date"},
		Renewal: login.Renewal{
			Args: []string{"--skip-trust", "-o", "json"}, Env: []string{"GEMINI_CLI_NO_RELAUNCH=true", "NO_BROWSER=true"}, Folders: []string{"GEMINI_CLI_HOME"},
			Files: map[string]string{".gemini/settings.json": fmt.Sprintf(geminiSettings, `"oauth-personal"`, "", "{}")},
			Hosts: []string{"oauth2.googleapis.com"},
		},
	}
}

// geminiBudgets are the tokens of thought that stand for each effort with the models that know no levels.
var geminiBudgets = map[string]int{"minimal": 512, "low": 1024, "medium": 8192, "high": 24576}

// geminiThinking returns the overrides that give its chat models an effort.
func geminiThinking(effort string) (string, error) {
	const override = `{"match": {"model": %q}, "modelConfig": {"generateContentConfig": {"thinkingConfig": {%s}}}}`
	budget, known := geminiBudgets[strings.ToLower(effort)]
	switch {
	case effort == "":
		return "", nil
	case !known:
		return "", fmt.Errorf("gemini knows no effort %q; set harnesses.gemini.effort to minimal, low, medium or high", effort)
	}
	return fmt.Sprintf(override+","+override, "chat-base-2.5", `"thinkingBudget": `+strconv.Itoa(budget),
		"chat-base-3", `"thinkingLevel": `+strconv.Quote(strings.ToUpper(effort))), nil
}
