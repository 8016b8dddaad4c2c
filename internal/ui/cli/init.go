package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/rules/detect"
	"github.com/conductor/conductor/internal/ui/hook"
	"github.com/conductor/conductor/internal/ui/terminal"
)

const settingsTemplate = `# Conductor's settings. All are optional.
%s
# The command that must pass before code is merged.
%s
# workers: 4
# timeout: 30m
# protect: ["acceptance/**"]
# budget: {delegations: 300, usd: 50}
`

func (a *app) init() *cobra.Command {
	var hosts []string
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Find the installed agent CLIs, and write " + configs.FileName,
		Example: "  conductor init\n  conductor init --hooks claude",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.installHooks(hosts); err != nil {
				return err
			}
			best := a.reportHarnesses(cmd.Context())
			return a.writeSettings(best)
		},
	}
	cmd.Flags().StringSliceVar(&hosts, "hooks", nil, "install the hooks of a chat: claude or kiro")
	return cmd
}

func (a *app) installHooks(hosts []string) error {
	for _, host := range hosts {
		written, err := hook.Install(a.project, strings.ToLower(host))
		if err != nil {
			return err
		}
		a.out.Prose(terminal.Green, "", "Installed the hooks in "+strings.Join(written, " and ")+".")
	}
	return nil
}

func (a *app) writeSettings(harnessName string) error {
	file := filepath.Join(a.project, configs.FileName)
	if stamp.Of(file).Exists() {
		a.out.Line(terminal.Plain, configs.FileName+" exists, and is left as it is.")
		return nil
	}
	found := a.detect()
	commands := setting("check", found.Check, "make test") + "\n" + setting("setup", found.Setup, "npm ci")
	content := fmt.Appendf(nil, settingsTemplate, setting("harness", harnessName, "claude"), commands)
	if err := os.WriteFile(file, content, 0o644); err != nil {
		return err
	}
	a.out.Line(terminal.Green, "Wrote "+configs.FileName+".")
	if harnessName == "" {
		a.out.Prose(terminal.Yellow, "", "Install one of these CLIs first, or see Conductor work without one in `conductor demo`.")
	} else {
		a.out.Prose(terminal.Plain, "", "Start with: conductor run \"what to build\"")
	}
	return nil
}

func setting(key, value, example string) string {
	if value == "" {
		return "# " + key + ": " + example
	}
	line, _ := yaml.Marshal(map[string]string{key: value})
	return strings.TrimSpace(string(line))
}

// detect looks at the project's top folder, which is where its build system shows.
func (a *app) detect() detect.Project {
	names, _ := fs.Glob(os.DirFS(a.project), "*")
	return detect.Scan(names, func(name string) string {
		data, _ := os.ReadFile(filepath.Join(a.project, name))
		return string(data)
	})
}

// reportHarnesses lists every known CLI, and returns the best one: the first that is installed and can pay.
func (a *app) reportHarnesses(ctx context.Context) string {
	installed := harness.Installed()
	versions := iter.Map(installed, func(c **harness.CLI) string { return (*c).Version(ctx) })
	var paying, first string
	for _, c := range harness.Known {
		at := slices.Index(installed, c)
		if at < 0 {
			a.out.Prose(terminal.Faint, "", fmt.Sprintf("%-9s not found; %s", c.Name, c.Install))
			continue
		}
		how, pays := c.Payment()
		first = cmp.Or(first, c.Name)
		if pays {
			paying = cmp.Or(paying, c.Name)
		}
		a.out.Prose(terminal.Plain, "", fmt.Sprintf("%-9s %s; %s", c.Name, versions[at], how))
	}
	return cmp.Or(paying, first)
}
