package harness

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/agent/mcp"
)

var qwen = &CLI{
	Name: "qwen", Program: "qwen",
	Marks:        []string{"QWEN_CODE"},
	Install:      "install it with `npm install -g @qwen-code/qwen-code`",
	Login:        "run `qwen` and type /auth, or set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL",
	Keys:         []string{"OPENAI_API_KEY", "DASHSCOPE_API_KEY"},
	Folder:       qwenFolder,
	Instructions: []string{"QWEN.md"},
	Servers:      func(c *Call) mcp.Servers { return c.serversIn(qwenFolder(c.Home) + "/settings.json") },
	Prepare:      prepareQwen,
}

var qwenFolder = folderOf("QWEN_HOME", ".qwen")

func prepareQwen(c *Call) (*Plan, error) {
	excluded := []string{"agent", "task", "skill"}
	if !c.WebSearch {
		excluded = append(excluded, "web_fetch", "web_search")
	}
	// Its safe mode leaves out the project's hooks, servers and instructions.
	p := newPlan("--acp", "--safe-mode", "--exclude-tools", strings.Join(excluded, ","))
	p.flag("--model", c.Model)
	p.Env = []string{"QWEN_HOME=" + c.State, "QWEN_USAGE_STATISTICS_ENABLED=false"}
	p.addVariables(c, qwenFolder(c.Home)+"/.env", func(name string) bool {
		return strings.HasPrefix(name, "OPENAI_") || strings.HasSuffix(name, "_API_KEY")
	})
	settings := object{}
	if err := c.readJSON(qwenFolder(c.Home)+"/settings.json", &settings); err != nil {
		return p, err
	}
	maps.DeleteFunc(settings, func(key string, _ json.RawMessage) bool {
		return !slices.Contains([]string{"security", "model", "modelProviders", "env"}, key)
	})
	var own struct {
		Security       struct{ Auth struct{ SelectedType string } }
		ModelProviders map[string][]struct{ BaseURL string }
	}
	p.give(c, "settings.json", encodeJSON(settings))
	p.Keys = []string{"{OPENAI,DASHSCOPE}_API_KEY", strings.ToUpper(cmp.Or(c.argument("--auth-type"), "openai")) + "_API_KEY"}
	p.signInAsNamed(encodeJSON(settings))
	_ = json.Unmarshal(encodeJSON(settings), &own) // Providers of another shape name no host.
	if c.argument("--auth-type") == "" {
		p.flag("--auth-type", cmp.Or(own.Security.Auth.SelectedType, "openai"))
	}
	p.Args = append(p.Args, c.Args...)
	urls := []string{p.getenv(c, "OPENAI_BASE_URL")}
	for _, models := range own.ModelProviders {
		for _, model := range models {
			urls = append(urls, model.BaseURL)
		}
	}
	p.Hosts = hostsOf(urls, "dashscope.aliyuncs.com")
	return p, nil
}
