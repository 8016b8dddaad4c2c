package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/conductor/conductor/internal/base/hosts"
)

var gemini = &CLI{
	Name: "gemini", Program: "gemini",
	Marks:   []string{"GEMINI_CLI"},
	Install: "install it with `npm install -g @google/gemini-cli`",
	Login:   "run `gemini` and sign in, or set GEMINI_API_KEY",
	Keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
	Logins:  geminiLogins,
	Prepare: prepareGemini,
	Hosts:   geminiHosts,
	Cloud: func(c *Call) []string {
		if geminiAuth(c) == "vertex-ai" {
			return googleVariables
		}
		return nil
	},
	Read: readGemini,
}

const (
	geminiSettings = `{"security":{"auth":{"selectedType":%q}},"general":{"maxAttempts":2},` +
		`"hooksConfig":{"enabled":false},"privacy":{"usageStatisticsEnabled":false}}`
	noSubagents = "[[rule]]\ntoolName = \"invoke_agent\"\ndecision = \"deny\"\npriority = 999\n"
)

func geminiLogins(home string) (logins []LoginFile) {
	home = cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)
	for _, name := range []string{".gemini/oauth_creds.json", ".gemini/gemini-credentials.json"} {
		logins = append(logins, LoginFile{filepath.Join(home, name), name})
	}
	return logins
}

func prepareGemini(c *Call) (args, env []string, err error) {
	if err := c.writeState(".gemini/settings.json", fmt.Appendf(nil, geminiSettings, geminiAuth(c))); err != nil {
		return nil, nil, err
	}
	if err := c.writeState(".gemini/policies/conductor.toml", []byte(noSubagents)); err != nil {
		return nil, nil, err
	}
	args = c.withModel("-m", "-o", "stream-json", "--approval-mode", "yolo", "--skip-trust",
		"--include-directories", filepath.Dir(c.State))
	if c.OwnSandbox {
		args = append(args, "--sandbox")
	}
	env = []string{"GEMINI_CLI_HOME=" + c.State, "GEMINI_CLI_NO_RELAUNCH=true", "NO_BROWSER=true"}
	return args, env, nil
}

// geminiAuth picks the way to sign in.
func geminiAuth(c *Call) string {
	_, err := os.Lstat(geminiLogins(c.Home)[0].Path)
	mayHaveLogin := err == nil || onMac
	switch {
	case c.getenv("GOOGLE_GENAI_USE_VERTEXAI") != "":
		return "vertex-ai"
	case c.getenv("GEMINI_API_KEY") != "" || !mayHaveLogin:
		return "gemini-api-key"
	}
	return "oauth-personal"
}

func geminiHosts(c *Call) hosts.List {
	switch geminiAuth(c) {
	case "vertex-ai":
		return hostsOf([]string{c.getenv("GOOGLE_VERTEX_BASE_URL")}, vertexHosts(c.getenv("GOOGLE_CLOUD_LOCATION"))...)
	case "gemini-api-key":
		return hostsOf([]string{c.getenv("GOOGLE_GEMINI_BASE_URL")}, "generativelanguage.googleapis.com")
	}
	return hostsOf(nil, "cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com")
}

func readGemini(line []byte, s Session) {
	var event struct {
		Type, Role, Content, Status string
		Tool                        string `json:"tool_name"`
		Parameters                  toolInput
		Error                       struct{ Message string }
		Stats                       struct {
			In  int `json:"input_tokens"`
			Out int `json:"output_tokens"`
		}
	}
	_ = json.Unmarshal(line, &event) // Fields of other shapes stay empty.
	switch {
	case event.Type == "tool_use" || event.Role == "assistant":
		s.Doing(event.Content, event.Tool, event.Parameters.String())
	case event.Type == "result":
		s.Count(event.Stats.In, event.Stats.Out, nil)
		if event.Status == "error" {
			s.Fail(0, event.Error.Message)
		}
		s.Finish()
	}
}
