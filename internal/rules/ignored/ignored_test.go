package ignored

import (
	"fmt"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for file, want := range map[string]struct {
		name   string
		source bool
	}{
		"lib/util.py":              {"lib/util.py", true},
		"src/build/rules.go":       {"src/build/rules.go", true},
		"internal/venv/v.go":       {"internal/venv/v.go", true},
		"schema.sql":               {"schema.sql", true},
		"debug.log":                {"debug.log", false},
		"web/dist/assets/index.js": {"web/dist/", false},
		"node_modules/a/index.js":  {"", false},
		"shop.egg-info/setup.py":   {"", false},
		"old.pyc":                  {"", false},
	} {
		if name, source := Name(file), LooksLikeSource(file); name != want.name || source != want.source {
			t.Errorf("%s is called %q, and is source: %t", file, name, source)
		}
	}
}

func TestReportKeepsTheTextOfSourceAlone(t *testing.T) {
	contents := map[string]string{
		"full.py": strings.Repeat("x", maxKeptSize), "huge.py": strings.Repeat("x", maxKeptSize+1), "latin.py": "caf\xe9", "run.log": "log",
	}
	files := []string{"run.log", "dist/a.js", "dist/b.js", "node_modules/x.js", "huge.py", "latin.py", "gone.py", "full.py"}
	var got []string
	for _, file := range Report(files, func(file string, _ int) ([]byte, bool) { return []byte(contents[file]), contents[file] != "" }) {
		got = append(got, fmt.Sprint(file.Path, " ", len(file.Data)))
	}
	if want := "[full.py 262144 run.log 0 dist/ 0 huge.py 0 latin.py 0 gone.py 0]"; fmt.Sprint(got) != want {
		t.Errorf("the report is %v", got)
	}
}

func TestReportHasLimits(t *testing.T) {
	var files []string
	for i := range maxNames + 1 {
		files = append(files, fmt.Sprint(i, ".py"))
	}
	report := Report(files, func(string, int) ([]byte, bool) { return []byte("text"), true })
	if len(report) != maxNames || report[maxKept-1].Data == nil || report[maxKept].Data != nil {
		t.Errorf("the report has %d files, or the text of the wrong ones", len(report))
	}
}
