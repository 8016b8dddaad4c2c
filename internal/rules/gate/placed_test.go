package gate

import (
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/rules/history"
)

func TestACommentFollowsItsLine(t *testing.T) {
	lines := func(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
	for _, c := range []struct {
		about, now, code string
		line, want       int
	}{
		{"lines came before it", "x y a b c d", "c", 3, 5},
		{"it was rewritten", "x a b C d", "c", 3, 4},
		{"it was removed", "a b d", "c", 3, 3},
		{"it was moved", "b c d a", "a", 1, 4},
		{"the end was cut off", "a", "d", 4, 1},
		{"its number was that of another version", "x a b c d", "c", 9, 4},
		{"it is still removed", "a b c d", "z", -2, -2},
		{"it has come back", "a b z c d", "z", -2, 3},
	} {
		if got := follow(history.LineComment{Line: c.line, Code: c.code}, lines("a b c d"), lines(c.now)); got != c.want {
			t.Errorf("%s: it is at %d, want %d", c.about, got, c.want)
		}
	}
}
