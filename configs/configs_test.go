package configs_test

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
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
	// Output: 11 scopes/aidlc-bugfix.md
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
	if got := fmt.Sprint(s.Workers, s.Retries, s.Copy, s.Budget, s.Check, err); got != "1 5 [c] {0 0 9 7}true<nil>" {
		t.Fatal(got)
	}
}

func TestBadSettingsNameTheFileAndTheWayOn(t *testing.T) {
	for settings, want := range map[string]string{
		"sandbox: {mod: off}": `did you mean "sandbox.mode"`, "timeout: 30": "with its unit", "land: trunk": "use worktree or branch",
		"workers: many": "correct the value", "a: [": "correct the YAML", "protect: [../x]": "inside the project",
		"mcp: {a: {env: {A: b}}}": "either command or url", "mcp: {a: {cmd: b}}": `unknown key "cmd"`, "prices: {m: {input: 1}}": "needs input and output",
		"web_search: maybe": "true or false", "patience: 5": "with its unit", "patience: 2d": "48h", "model: opus": "harnesses: {claude",
		"prices: {m: {cached: 1}}": "needs input and output",
	} {
		_, err := load(t, "", settings)
		if !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(fmt.Sprint(err), configs.FileName) {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestAListMeansAllThatItSays(t *testing.T) {
	for written, want := range map[string]string{
		"effects: {env: 'A, B C'}":                     `["A" "B" "C"]`,
		"effects: {env: ['A, B', 'AWS_*', 'X_{Y,Z}']}": `["A" "B" "AWS_*" "X_{Y,Z}"]`,
		"protect: a/**, b/*.{js,ts}":                   `["a/**" "b/*.{js,ts}"]`,
		"protect: |\n  a/**\n  my notes.md\n":          `["a/**" "my notes.md"]`,
		"copy: ['a, b.txt']":                           `["a, b.txt"]`,
		"notify: say, all done":                        `["say" "all done"]`,
		"notify: [say, true, 5]":                       `["say" "true" "5"]`,
		"sandbox: {read: '/a, /b'}":                    `["/a" "/b"]`,
		"sandbox: {network: 'a.test, b.test:80'}":      `["a.test" "b.test:80"]`,
		"harnesses: {claude: {env: 'A=1, B=two 2'}}":   `["A=1" "B=two 2"]`,
	} {
		s, err := load(t, "", written)
		all := slices.Concat(s.Effects.Env, s.Protect, s.Copy, s.Notify, s.Sandbox.Read, s.Sandbox.Network, s.Harnesses["claude"].Env)
		if got := fmt.Sprintf("%q", all); got != want || err != nil {
			t.Errorf("%s: %s, %v", written, got, err)
		}
	}
}

func TestWhatWouldMeanLessIsRefused(t *testing.T) {
	for written, want := range map[string]string{
		"check: [make, make test]":                       "check is a list, but takes one shell command; join the commands with &&",
		"setup:\n  - npm ci":                             "setup is a list",
		"check: [{run: make}]":                           "check is a list",
		"pack: []":                                       "pack is a list",
		"sandbox: [off]":                                 "sandbox is a list",
		"protect: a/** b/**":                             "several patterns",
		"protect: ['a/*, b']":                            "several patterns",
		"protect: ['!a/**']":                             "cannot make an exception",
		"protect: [[a, b]]":                              "no plain text",
		"effects: {env: [$TOKEN]}":                       "no name of a variable",
		"effects: {env: [TOKEN=1]}":                      "no name of a variable",
		"notify: notify-send Conductor":                  "write [notify-send, Conductor]",
		"harnesses: {claude: {args: --effort high}}":     "write [--effort, high]",
		"harnesses: {claude: {env: [a token]}}":          "not one NAME=value",
		"harnesses: {claude: {env: A=1 B=2}}":            "not one NAME=value",
		"budget: {delegations: 0.5}":                     "whole number",
		"retries: true":                                  "whole number",
		"budget: {usd: .nan}":                            "write a number",
		"workers: 1\n---\ncheck: make":                   "second YAML document",
		"check: make\nCheck: make test":                  "twice",
		"check: ! grep -r TODO .":                        "put the value in quotes",
		"sandbox: {network: [open, a.test]}":             "either open or a list",
		"sandbox: {network: false}":                      "either open or a list",
		"sandbox: {network: [a.test/npm]}":               "is no host",
		"sandbox: {network: [a.test], mode: off}":        "needs namespaces",
		"sandbox: {network: [a.test], kind: landlock}":   "needs namespaces",
		"sandbox: {kind: docker}":                        "use auto or namespaces or landlock",
		"effects: {paths: ['~root/.aws']}":               "another user's home",
		"effects: {paths: ['$NO_SUCH_VARIABLE/secret']}": "NO_SUCH_VARIABLE, which is not set",
	} {
		if _, err := load(t, "", written); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", written, err)
		}
	}
}

func TestAnEmptyListOfHostsIsNotAnOpenNetwork(t *testing.T) {
	for project, closed := range map[string]bool{"": true, "sandbox: {network: Open}": false, "---\nsandbox: {network: []}\n---\n": true} {
		if s, err := load(t, "sandbox: {network: []}", project); err != nil || s.Sandbox.Closed() != closed {
			t.Errorf("%q: %v, %v", project, s.Sandbox.Network, err)
		}
	}
}

func TestGlobsNameVariables(t *testing.T) {
	effects := configs.Effects{Env: []string{"AWS_*", "TOKEN"}}
	for name, want := range map[string]bool{"AWS_PROFILE": true, "TOKEN": true, "TOKENS": false, "MY_AWS_KEY": false} {
		if effects.Names(name) != want {
			t.Error(name)
		}
	}
}

func TestSeats(t *testing.T) {
	s, err := load(t, "mcp: {Docs: {command: [npx, docs], env: {Api_Key: k}}}", `
harness: claude
effort: low
fallback: Codex, gemini
harnesses: {codex: {model: m, effort: high}}
agents:
  quality: {harness: codex, model: own, fallback: [], web_search: yes, mcp: {web: {url: "https://web.test"}}}
  design: {effort: max}
`)
	if err != nil {
		t.Fatal(err)
	}
	for agent, want := range map[string]string{
		"aidlc-quality-agent": "{[{codex own high}] [docs web] true}",
		"aidlc-design-agent":  "{[{claude  max} {codex m high} {gemini  low}] [docs] false}",
	} {
		if got := fmt.Sprint(s.SeatOf(agent)); got != want {
			t.Errorf("%s has %s", agent, got)
		}
	}
	if got := fmt.Sprint(s.Servers); got != "map[docs:{[npx docs] map[Api_Key:k]  map[] false} web:{[] map[] https://web.test map[] false}]" {
		t.Error(got)
	}
}

var builtIn = configs.BuiltIn{"claude": {ReportsDollars: true}, "codex": {}, "gemini": {}}

func TestABudgetInDollarsNamesTheHarnessesThatItCannotSee(t *testing.T) {
	for settings, want := range map[string]int{
		"harness: claude": 0, "harness: claude\nfallback: [codex, gemini]": 2, "harness: codex\nprices: {codex: {input: 1, output: 2}}": 0,
		"harness: codex\nharnesses: {codex: {model: openai/GPT-5.5}}\nprices: {gpt-5.5: {input: 1, output: 2}}": 0,
		"harness: codex\nharnesses: {codex: {model: other}}\nprices: {gpt-5.5: {input: 1, output: 2}}":          1,
		"harness: codex\nprices: {gpt-5.5: {input: 1, output: 2}}":                                              0, "harness: codex\nprices: {codx: {input: 1, output: 2}}": 1,
		"harness: claude\nfallback: [codex]\nharnesses: {claude: {model: opus-5}}\nprices: {opus-5: {input: 1, output: 2}}": 1,
	} {
		if s, err := load(t, "", "budget: {usd: 1}\n"+settings); err != nil || len(s.Warnings(builtIn)) != want {
			t.Errorf("%q gives %q, %v", settings, s.Warnings(builtIn), err)
		}
	}
}

func TestAnUnusualEffortIsWarnedOf(t *testing.T) {
	s, err := load(t, "", "harness: claude\neffort: hgih\nagents: {quality: {effort: max}}")
	if got := fmt.Sprint(s.Warnings(builtIn), err); got != `[claude may not know the effort "hgih"; did you mean "high"?] <nil>` {
		t.Error(got)
	}
}
