package text

import (
	"slices"
	"strings"
	"testing"
)

func TestFailingLinesComeBeforeATailThatHasPassed(t *testing.T) {
	output := "a_test.go:9: only a log\n--- FAIL: TestRed\n    a_test.go:12: got 1\n" + strings.Repeat("ok  \tshop/other\n", 100)
	if got := FailingFirst(output, 200); !strings.HasPrefix(got, "--- FAIL: TestRed\na_test.go:12: got 1\n") || !strings.HasSuffix(got, "shop/other") {
		t.Errorf("got %q", got)
	}
	if got := FailingLines("# shop\nmain.go:3:1: undefined: x\n", 5); !slices.Equal(got, []string{"main.go:3:1: undefined: x"}) {
		t.Errorf("got %q", got)
	}
}
