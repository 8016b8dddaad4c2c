package stats

import (
	"testing"

	"github.com/conductor/conductor/internal/rules/history"
)

func TestLikelyCost(t *testing.T) {
	e := Experience{}
	if got := e.Likely("build", 2); got != 0 {
		t.Errorf("with no experience: %v", got)
	}
	e.Add("build", history.Cost{Delegations: 2, USD: 1})
	e.Add("build", history.Cost{Delegations: 6, USD: 3})
	e.Add("build", history.Cost{Delegations: 9, USD: 1, Unpriced: 8})
	if known, other := e.Likely("build", 2), e.Likely("plan", 3); known != 2 || other != 1.5 {
		t.Errorf("a known stage costs %v, and another %v", known, other)
	}
}
