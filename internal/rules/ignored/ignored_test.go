package ignored

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhatBecomesOfAnIgnoredFile(t *testing.T) {
	for file, want := range map[string]struct {
		name   string
		source bool
	}{
		"web/src/lib/api.ts":        {"web/src/lib/api.ts", true},
		"internal/build/plan.go":    {"internal/build/plan.go", true},
		"config/local.yaml":         {"config/local.yaml", true},
		"debug.log":                 {"debug.log", false},
		"web/dist/assets/app.js":    {"web/dist/", false},
		"node_modules/x/src/a.js":   {"", false},
		"src/shop.egg-info/top.txt": {"", false},
		"src/a.pyc":                 {"", false},
	} {
		if Name(file) != want.name || LooksLikeSource(file) != want.source {
			t.Errorf("%s is named %q, and looks like source: %t", file, Name(file), LooksLikeSource(file))
		}
	}
}

func TestReportKeepsSourceFirstAndStaysSmall(t *testing.T) {
	files := []string{"dist/a.js", "dist/b.js", "node_modules/a.js", "big.go", "binary.go", "limit.go"}
	for i := range 300 {
		files = append(files, fmt.Sprintf("lib/%d.go", i))
	}
	contents := map[string]string{"big.go": strings.Repeat("x", maxKeptSize+1), "limit.go": strings.Repeat("x", maxKeptSize), "binary.go": "\xff"}
	report := Report(files, func(file string, _ int) ([]byte, bool) { return []byte(cmp.Or(contents[file], "text")), true })
	var withoutText []string
	for _, file := range report[maxKept:] {
		withoutText = append(withoutText, file.Path+string(file.Data))
	}
	if len(report) != maxNames || report[0].Path != "limit.go" || string(report[maxKept-1].Data) != "text" {
		t.Errorf("it has %d files, from %s on", len(report), report[0].Path)
	}
	if want := []string{"dist/", "big.go", "binary.go", "lib/49.go"}; !slices.Equal(withoutText[:4], want) {
		t.Errorf("these are only named: %q", withoutText[:4])
	}
}
