package notice

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongWaitIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		said := make(chan string, 2)
		To(func(line string) { said <- line })
		IfSlow("a short wait")()
		defer IfSlow("git")()
		start := time.Now()
		if line := <-said; line != "Waiting for git." || time.Since(start) != patience {
			t.Errorf("after %v it says %q", time.Since(start), line)
		}
	})
}
