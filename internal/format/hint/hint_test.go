package hint

import (
	"cmp"
	"testing"
)

func TestACommandNamesItsIntent(t *testing.T) {
	for command, want := range map[string]string{
		"conductor run":                   "conductor run --intent shop",
		"conductor run --scope NAME":      "conductor run --scope NAME --intent shop",
		`conductor reject "why"`:          `conductor reject "why" --intent shop`,
		"conductor try -- make test":      "conductor try --intent shop -- make test",
		"conductor approve --gate plan-1": "",
		"conductor sync --intent other":   "",
		`conductor run "what to build"`:   "",
		"conductor run --issue 7":         "",
		"conductor doctor --check":        "",
	} {
		if got := For("shop", "Type `"+command+"` now."); got != "Type `"+cmp.Or(want, command)+"` now." {
			t.Errorf("%s becomes: %s", command, got)
		}
	}
}
