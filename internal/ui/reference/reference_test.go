package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/conductor/conductor/configs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	must(t, err)
	return string(data)
}

// manual lists its pages, from the top of the repository.
func manual(t *testing.T) []string {
	t.Chdir("../../..")
	files, err := filepath.Glob("docs/*.md")
	must(t, err)
	return append(files, "README.md")
}

func TestThePagesAreUpToDateAndExplainEachSetting(t *testing.T) {
	manual(t)
	all, err := pages()
	must(t, err)
	for name, content := range all {
		if read(t, "docs/"+name) != content {
			t.Errorf("docs/%s is out of date; run `go run ./internal/ui/reference`", name)
		}
	}
	for line := range strings.Lines(all["settings.md"]) {
		if strings.HasSuffix(line, "|  |\n") {
			t.Error("this setting needs a comment: " + line)
		}
	}
}

func TestTheSchemaAgreesWithTheProgram(t *testing.T) {
	cases := map[string]bool{
		"land: trunk": false, "chek: make": false, "timeout: 30": false, "check: [make, make test]": false,
		"sandbox: {kind: docker}": false, "agents: {quality: {mode: m}}": false, "mcp: {a: {cmd: b}}": false, "forge: {kind: svn}": false,
		"sandbox: {network: open, mode: required, kind: landlock}": true, "protect: a/**, b/**": true, "timeout: 1h30m": true,
		"presence: strict\nlogs: json\nland: branch": true,
	}
	examples := regexp.MustCompile("(?s)```yaml\n([a-z].*?)```")
	for _, page := range manual(t) {
		for _, example := range examples.FindAllStringSubmatch(read(t, page), -1) {
			cases[example[1]] = true
		}
	}
	schema, err := jsonschema.NewCompiler().Compile("docs/conductor.schema.json")
	must(t, err)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for settings, valid := range cases {
		project := t.TempDir()
		must(t, os.WriteFile(filepath.Join(project, configs.FileName), []byte(settings), 0o600))
		var document any
		must(t, yaml.Unmarshal([]byte(settings), &document))
		_, refusal := configs.Load(project)
		if mismatch := schema.Validate(document); (mismatch == nil) != valid || (refusal == nil) != valid {
			t.Errorf("%s\nThe schema says: %v\nThe program says: %v", settings, mismatch, refusal)
		}
	}
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	links, notInAnchors := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`), regexp.MustCompile(`[^\w \n#-]`)
	for _, page := range manual(t) {
		for _, link := range links.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" {
				headings := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(read(t, target)), ""), " ", "-")
				if !strings.Contains(headings, "#-"+link[2][1:]+"\n") {
					t.Errorf("%s: %s has no heading %s", page, target, link[2])
				}
			}
		}
	}
}
