package configs_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/conductor/conductor/configs"
)

func ExampleSettings_For() {
	settings := configs.Defaults()
	settings.Harness = "claude"
	settings.Agents = map[string]configs.Agent{"quality": {Harness: "codex", Model: "some-model"}}
	fmt.Println(settings.For("aidlc-quality-agent"))
	// Output: codex some-model
}

func ExamplePack() {
	scopes, _ := fs.Glob(configs.Pack(), "scopes/*.md")
	fmt.Println(len(scopes), scopes[0])
	// Output: 9 scopes/aidlc-bugfix.md
}

func load(t *testing.T, user, project string) (configs.Settings, error) {
	home, dir := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	config, _ := os.UserConfigDir()
	if err := os.MkdirAll(config+"/conductor", 0o755); err != nil {
		t.Fatal(err)
	}
	for folder, content := range map[string]string{config + "/conductor": user, dir: project} {
		if err := os.WriteFile(folder+"/conductor.yaml", []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return configs.Load(dir)
}

func TestEachSourceWinsOverTheOneBefore(t *testing.T) {
	t.Setenv("CONDUCTOR_BUDGET_USD", "7")
	user := "```yaml\nworkers:\u00a01\nretries: 1\ncopy:\n\t- a\n\t- b\n```\n"
	project := "\ufeffRetries: 5\r\ncheck: true\r\ncopy: [c]\r\nbudget: {usd: 1, delegations: 9}\r\n"
	s, err := load(t, user, project)
	if got := fmt.Sprint(s.Workers, s.Retries, s.Copy, s.Budget, s.Check, err); got != "1 5 [c] {9 7}true<nil>" {
		t.Fatal(got)
	}
}

func TestBadSettingsNameTheFileAndTheWayOn(t *testing.T) {
	for settings, want := range map[string]string{
		"sandbox: {mod: off}": `did you mean "sandbox.mode"`, "timeout: 30": "with its unit", "land: pr": "use worktree or branch",
		"workers: many": "correct the value", "a: [": "correct the YAML", "protect: [../x]": "inside the project",
	} {
		_, err := load(t, "", settings)
		if !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(fmt.Sprint(err), configs.FileName) {
			t.Errorf("%s: %v", settings, err)
		}
	}
}
