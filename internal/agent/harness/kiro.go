package harness

import (
	"path/filepath"

	"github.com/conductor/conductor/internal/agent/mcp"
	"github.com/conductor/conductor/internal/base/stamp"
)

var kiro = &CLI{
	Name: "kiro", Program: "kiro-cli",
	Install:      "install Kiro's CLI",
	Login:        "run `kiro-cli login`, or set KIRO_API_KEY",
	Keys:         []string{"KIRO_API_KEY"},
	Folder:       func(home string) string { return filepath.Join(home, ".kiro") },
	Instructions: []string{"steering/**/*.md"},
	Servers: func(c *Call) mcp.Servers {
		return c.serversIn(append([]string{c.Home + "/.kiro/settings/mcp.json"}, c.inProject(".kiro/settings/mcp.json")...)...)
	},
	Prepare: prepareKiro,
}

func prepareKiro(c *Call) (*Plan, error) {
	p := newPlan("acp")
	p.flag("--model", c.Model)
	p.flag("--effort", c.Effort)
	p.Args = append(p.Args, c.Args...)
	p.ChoosesByFlags = true
	p.Loads = []string{"AGENTS.md", ".kiro/steering/**"}
	// Its login is a database, which is written through a journal beside it, and so can be neither linked nor copied.
	if folder := filepath.Join(dataHome(c.Home), "kiro-cli"); c.getenv("KIRO_API_KEY") == "" && stamp.Of(folder+"/data.sqlite3").Exists() {
		p.Payer, p.Write, p.Env = "your login", []string{folder}, []string{"XDG_DATA_HOME=" + dataHome(c.Home)}
	} else if !onMac {
		p.Env = []string{"XDG_DATA_HOME=" + c.State}
	}
	return p, nil
}
