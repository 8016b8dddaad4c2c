package harness

import (
	"fmt"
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
	p.Keys = []string{"KIRO_API_KEY"}
	folder := filepath.Join(dataHome(c.Home), "kiro-cli")
	if onMac {
		folder = filepath.Join(c.Home, "Library", "Application Support", "kiro-cli")
	}
	switch {
	case c.getenv("KIRO_API_KEY") != "" || !stamp.Of(folder+"/data.sqlite3").Exists():
		p.Env = []string{"XDG_DATA_HOME=" + c.State}
	case c.Grants(folder):
		p.Payer, p.Env = "your login", []string{"XDG_DATA_HOME=" + dataHome(c.Home)}
	default:
		return p, fmt.Errorf("kiro keeps its login in a database, whose refresh token cannot be kept from agents; "+
			"set KIRO_API_KEY, or give them the login with `sandbox: {write: [%q]}`", folder)
	}
	return p, nil
}
