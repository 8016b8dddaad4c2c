package launch

import (
	"testing"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/harness"
)

func TestErrorsAreClassified(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for message, want := range map[string]bus.Failure{
		"Not logged in. Run /login":               {Cause: bus.Unusable},
		"429 insufficient_quota":                  {Cause: bus.Unusable},
		"429, or switch to another /auth method":  {Cause: bus.Limited},
		"usage limit; try again in 2h 5m":         {Cause: bus.Limited, Until: now.Add(125 * time.Minute)},
		"You've hit your limit, resets 3am (UTC)": {Cause: bus.Limited, Until: now.Add(15 * time.Hour)},
		"connection reset":                        {Cause: bus.Crashed},
	} {
		got := (&cliError{message: message}).classify(harness.Find("claude"), now)
		if got.Cause != want.Cause || !got.Until.Equal(want.Until) {
			t.Errorf("%q gives %+v", message, *got)
		}
	}
}
