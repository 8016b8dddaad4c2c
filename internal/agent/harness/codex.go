package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/conductor/conductor/internal/base/hosts"
)

var codex = &CLI{
	Name: "codex", Program: "codex",
	Marks:   []string{"CODEX_THREAD_ID", "CODEX_SANDBOX"},
	Install: "install it with `npm install -g @openai/codex`",
	Login:   "run `codex login`, or set CODEX_API_KEY",
	Keys:    []string{"CODEX_API_KEY"},
	Logins: func(home string) []LoginFile {
		return []LoginFile{{filepath.Join(codexHome(home), "auth.json"), "auth.json"}}
	},
	Prepare: prepareCodex,
	Hosts: func(c *Call) hosts.List {
		urls := append(c.baseURLs("", "config.toml"), c.getenv("OPENAI_BASE_URL"))
		return hostsOf(urls, "api.openai.com", "chatgpt.com", "auth.openai.com")
	},
	Read: readCodex,
}

func codexHome(home string) string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
}

func prepareCodex(c *Call) (args, env []string, err error) {
	// Its own sandbox cannot start inside Landlock, and fails without a word.
	confinement := []string{"-s", "danger-full-access"}
	if c.OwnSandbox {
		confinement = []string{"-s", "workspace-write", "--add-dir", filepath.Dir(c.State)}
	}
	args = []string{
		"exec", "--json", "--skip-git-repo-check", "--ephemeral", "-c", "approval_policy=never", "-c", "agents.enabled=false",
		"-c", "analytics.enabled=false", "--disable", "hooks", "--disable", "plugins", "--disable", "unbounded_connection_retries",
	}
	args = append(args, confinement...)
	args = c.withModel("-m", args...)
	args = append(args, "-") // The brief comes on standard input.
	if onMac {
		return args, nil, nil
	}
	return args, []string{"CODEX_HOME=" + c.State}, c.copyState(filepath.Join(codexHome(c.Home), "config.toml"), "config.toml")
}

func readCodex(line []byte, s Session) {
	var event struct {
		Type  string
		Item  struct{ Text, Command string }
		Error struct{ Message string }
		Usage struct {
			In  int `json:"input_tokens"`
			Out int `json:"output_tokens"`
		}
	}
	_ = json.Unmarshal(line, &event) // Fields of other shapes stay empty.
	switch event.Type {
	case "item.started", "item.completed":
		s.Doing(event.Item.Command, event.Item.Text)
	case "turn.completed":
		s.Count(event.Usage.In, event.Usage.Out, nil)
		s.Finish()
	case "turn.failed":
		s.Fail(0, event.Error.Message)
	}
}
