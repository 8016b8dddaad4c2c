package harness

import "path/filepath"

var kiro = &CLI{
	Name: "kiro", Program: "kiro-cli",
	Install: "install Kiro's CLI",
	Login:   "run `kiro-cli login`, or set KIRO_API_KEY",
	Keys:    []string{"KIRO_API_KEY"},
	Logins: func(home string) []LoginFile {
		return []LoginFile{{filepath.Join(dataHome(home), "kiro-cli", "data.sqlite3"), "kiro-cli/data.sqlite3"}}
	},
	Prepare: func(c *Call) (args, env []string, err error) {
		if !onMac {
			env = []string{"XDG_DATA_HOME=" + c.State}
		}
		return c.withModel("--model", "acp"), env, nil
	},
}
