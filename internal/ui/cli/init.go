package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/record"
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
# Steps get no credentials and none of this machine's ports, but for those listed.
# sandbox: {env: [TEST_API_KEY], ports: [5432]}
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
			settings, _ := configs.Load(a.project) // Other commands report a mistake in them.
			best := a.reportHarnesses(cmd.Context(), settings)
			a.offerMermaid()
			a.mentionFirstVersion()
			return a.writeSettings(cmd.Context(), best)
		},
	}
	cmd.Flags().StringSliceVar(&hosts, "hooks", nil, "install the hooks of a chat: claude or kiro")
	return cmd
}

func (a *app) mentionFirstVersion() {
	if advice := record.FirstVersionAdvice(a.project); advice != "" {
		a.out.Prose(terminal.Plain, "", advice)
	}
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

func (a *app) writeSettings(ctx context.Context, harnessName string) error {
	file := filepath.Join(a.project, configs.FileName)
	if stamp.Of(file).Exists() {
		a.out.Line(terminal.Plain, configs.FileName+" exists, and is left as it is.")
		return nil
	}
	found := a.detect(ctx)
	commands := setting("check", found.Check, "make test") + "\n" + setting("setup", found.Setup, "npm ci")
	if found.Copy != nil {
		commands += "\ncopy: " + flowList(found.Copy)
	}
	content := fmt.Appendf(nil, settingsTemplate, setting("harness", harnessName, "claude"), commands)
	if err := os.WriteFile(file, content, 0o644); err != nil {
		return err
	}
	a.out.Line(terminal.Green, "Wrote "+configs.FileName+".")
	if found.Copy != nil {
		a.out.Prose(terminal.Plain, "", "Git ignores "+text.List(found.Copy)+", which the check may need, so agents get it by copy.")
	}
	if found.Check != "" {
		a.out.Prose(terminal.Plain, "", "The check is `"+found.Check+"`. Try it as an agent would: conductor doctor --check")
	}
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

func flowList(items []string) string {
	var list yaml.Node
	_ = list.Encode(items) // Strings always can be.
	list.Style = yaml.FlowStyle
	line, _ := yaml.Marshal(&list)
	return strings.TrimSpace(string(line))
}

// detect looks at the project's top folders, which is where its build system shows.
func (a *app) detect(ctx context.Context) detect.Project {
	members := workspace.DefaultRepos(a.project)
	var names []string
	for _, folder := range append([]string{"."}, members...) {
		found, _ := doublestar.Glob(os.DirFS(filepath.Join(a.project, folder)), "{*,*/*}")
		for _, name := range found {
			names = append(names, filepath.Join(folder, name))
		}
	}
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(a.project, name))
		return string(data)
	}
	hasPytest := func() bool { return exec.CommandContext(ctx, "python3", "-c", "import pytest").Run() == nil }
	var ignored []string
	for _, folder := range append([]string{"."}, members...) {
		ignored = append(ignored, ignoredAtTop(a.project, folder)...)
	}
	return detect.Across(members, names, read).InCheckout(names, read, hasPytest).WithoutIgnored(ignored)
}

// ignoredAtTop lists the files right in a folder of the project that git ignores. Outside a repository there are none.
func ignoredAtTop(project, folder string) []string {
	files, _ := git.Repo{Dir: filepath.Join(project, folder)}.Paths(nil,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", ":(glob)*")
	for i, file := range files {
		files[i] = filepath.Join(folder, file)
	}
	return files
}
