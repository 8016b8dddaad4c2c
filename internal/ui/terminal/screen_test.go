package terminal

import "testing"

func TestWrapKeepsWhatGetsCopiedWhole(t *testing.T) {
	const want = "Run\n`conductor approve --gate plan-1`\nfor 請求書\n261225-a-shop"
	if got := wrap("Run `conductor approve --gate plan-1` for 請求書 261225-a-shop", 20); got != want {
		t.Fatal(got)
	}
}
