package notice

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongWaitIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said []string
		To(func(line string) { said = append(said, line) })
		for what, wait := range map[string]time.Duration{"a short one": patience - 1, "a long one": 3 * patience} {
			done := IfSlow(what)
			time.Sleep(wait)
			synctest.Wait()
			done()
		}
		if !slices.Equal(said, []string{"Waiting for a long one."}) {
			t.Errorf("it said %q", said)
		}
	})
}
