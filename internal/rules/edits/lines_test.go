package edits

import (
	"strings"
	"testing"
)

func TestLinesThatOnlyTouchMerge(t *testing.T) {
	lines := func(letters string) string { return strings.Join(strings.Split(letters, ""), "\n") + "\n" }
	for _, c := range []struct{ base, ours, theirs, want string }{
		{"aM", "a", "aXM", "aX"},
		{"aM", "a", "aMX", "aX"},
		{"aMc", "abc", "aMX", "abX"},
		{"abc", "aXc", "aXc", "aXc"},
		{"aMc", "abc", "aXc", "aXc"},
		{"aMcN", "abc", "XYcN", "XYc"},
		{"aMNc", "abc", "aXNc", ""},
		{"aMNc", "ac", "aMXNc", ""},
		{"ac", "aMc", "aXc", ""},
	} {
		merged, clean := MergeLines(lines(c.base), lines(c.ours), lines(c.theirs))
		if clean != (c.want != "") || clean && merged != lines(c.want) {
			t.Errorf("%+v gives %q, %v", c, merged, clean)
		}
	}
	if merged, clean := MergeLines("a\nM\n", "a\nb", "a\nM\nX\n"); clean {
		t.Errorf("two lines have become one: %q", merged)
	}
}
