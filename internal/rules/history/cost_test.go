package history

import (
	"math"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/format/audit"
)

func TestCostsAddUpAndAnUnknownOneIsNeverZero(t *testing.T) {
	var l Ledger
	for _, step := range []struct {
		usage audit.Usage
		want  string
	}{
		{audit.Usage{}, "1 delegation, cost unknown"},
		{audit.Usage{TokensIn: 7, TokensOut: 7, USD: new(0.0123)}, "2 delegations, 7 tokens in, 7 out, $0.0123 plus 1 of unknown cost"},
		{audit.Usage{TokensIn: 3, TokensOut: 1, USD: new(1.0)}, "3 delegations, 10 tokens in, 8 out, $1.01 plus 1 of unknown cost"},
	} {
		step.usage.Delegation = "id"
		entry, err := audit.NewStepCompleted(audit.Step{Stage: "plan", Usage: step.usage}).Seal(time.Time{}, "shard", audit.Origin)
		if err != nil {
			t.Fatal(err)
		}
		l.Note(entry)
		if got := l.Cost.String(); got != step.want || l.Stage("plan").Cost != l.Cost {
			t.Errorf("the intent has cost %s, and the stage %s; want %s", got, l.Stage("plan").Cost, step.want)
		}
	}
	if got := (Cost{Delegations: 1, USD: 0.1}).String(); got != "1 delegation, $0.10" {
		t.Errorf("a known cost reads %q", got)
	}
}

func TestAllowance(t *testing.T) {
	spent := Cost{Delegations: 3, USD: 2}
	for _, c := range []struct {
		delegations int
		usd         float64
		want        int
	}{{0, 0, math.MaxInt}, {5, 0, 2}, {2, 0, 0}, {5, 2, 0}, {5, 2.5, 2}, {0, 2.5, math.MaxInt}} {
		if got := spent.Allowance(c.delegations, c.usd); got != c.want {
			t.Errorf("%+v allows %d", c, got)
		}
	}
}
