package verdict

import (
	"testing"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/rules/history"
)

func job() *Sent {
	return &Sent{
		Choices: []configs.Choice{{Harness: "first"}, {Harness: "second", Model: "small"}},
		Prices:  configs.Prices{"first": {Input: 1e6, Output: 2e6}, "small": {Input: 10e6, Cached: new(1e6), Output: 20e6, Reasoning: new(30e6)}},
	}
}

func TestDollars(t *testing.T) {
	tokens := wire.Usage{TokensIn: 10, TokensCached: 4, TokensOut: 3, TokensReasoning: 1}
	for want, result := range map[float64]wire.Result{
		16:  {Harness: "first", Usage: tokens},
		134: {Harness: "second", Usage: tokens},
		0.5: {Harness: "first", Usage: wire.Usage{TokensIn: 10, USD: new(0.5)}},
		2:   {Harness: "second", Usage: wire.Usage{TokensIn: 2, TokensCached: 9, TokensOut: -1}},
		20:  {Harness: "first", Usage: wire.Usage{TokensOut: 1, Model: "vendor/Small"}},
	} {
		if got := job().Dollars(&result); got == nil || *got != want {
			t.Errorf("%+v does not cost %v", result.Usage, want)
		}
	}
	for _, result := range []wire.Result{{Harness: "first"}, {Harness: "third", Usage: tokens}} {
		if got := job().Dollars(&result); got != nil {
			t.Errorf("%+v costs %v", result, *got)
		}
	}
}

func TestOnlyAFallbackStandsIn(t *testing.T) {
	if got := job().StandIn(&wire.Result{Harness: "first"}); got != nil {
		t.Errorf("the first choice is %+v", got)
	}
	if got := job().StandIn(&wire.Result{Harness: "second"}); got == nil || *got != (history.StandIn{Harness: "second", For: "first"}) {
		t.Errorf("the second choice is %+v", got)
	}
}
