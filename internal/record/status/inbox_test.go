package status

import (
	"strings"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
)

func TestARowSaysMuchInFewWords(t *testing.T) {
	now := time.Now()
	draft := Row{
		Status: Waiting, Gate: "build-1", Draft: true, PullRequest: &pull.Ref{Number: 11, State: pull.Open}, Began: now.Add(-7 * time.Hour),
		Size: code.Size{Files: 2, Added: 19}, Evidence: "check green", Cost: history.Cost{Delegations: 2, USD: 0.42},
	}
	failed := Row{Status: Waiting, WaitingFor: ForQuestions, Began: now, Cost: history.Cost{Delegations: 3, Unpriced: 3}}
	for got, want := range map[string]string{
		strings.Join(draft.Facts(now), "; "):                   "2 files +19 -0; check green; draft pull request 11; $0.42; 7 hours old",
		strings.Join(failed.Facts(now), "; "):                  "3 calls; 0 minutes old",
		Tally([]Row{draft, failed, draft, {State: "stopped"}}): "4 tickets: 2 to review on the forge, 1 with a question, 1 stopped",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
