package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Price is in dollars for a million tokens.
type Price struct {
	// Input is the price of fresh input.
	Input float64
	// Output is the price of output.
	Output float64
	// Cached is the price of cached input. Unless it is set, that of input.
	Cached *float64
	// Reasoning is the price of reasoning. Unless it is set, that of output.
	Reasoning *float64
}

// Prices are by a name in lower case.
type Prices map[string]Price

// Of returns the price under the first of some names that has one. A model may be named without its provider.
func (p Prices) Of(names ...string) (Price, bool) {
	for _, name := range names {
		name = strings.ToLower(name)
		for _, key := range []string{name, name[strings.LastIndex(name, "/")+1:]} {
			if price, listed := p[key]; listed {
				return price, true
			}
		}
	}
	return Price{}, false
}

// Dollars is the cost of some tokens, of which none is counted twice.
func (p Price) Dollars(fresh, cached, output, reasoning int) float64 {
	perMillion := float64(fresh)*p.Input + float64(cached)**cmp.Or(p.Cached, &p.Input) +
		float64(output)*p.Output + float64(reasoning)**cmp.Or(p.Reasoning, &p.Output)
	return perMillion / 1e6
}

func (s Settings) checkPrices() error {
	for name, p := range s.Prices {
		all := []float64{p.Input, p.Output, *cmp.Or(p.Cached, &p.Input), *cmp.Or(p.Reasoning, &p.Output)}
		if isFree := slices.Max(all) == 0; slices.Min(all) < 0 || !isFree && min(p.Input, p.Output) == 0 {
			return fmt.Errorf("prices.%s needs input and output, in dollars for a million tokens, such as {input: 3, cached: 0.3, output: 15}", name)
		}
	}
	return nil
}

// budgetWarnings names each harness in use whose steps a budget in dollars is known not to see.
func (s Settings) budgetWarnings(builtIn BuiltIn) (warnings []string) {
	for _, choice := range s.Choices() {
		if warning := BudgetWarning(choice.Harness); s.Budget.CountsDollars() && !s.mayCost(choice, builtIn) && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// mayCost reports whether the dollars of a choice's steps may become known.
func (s Settings) mayCost(choice Choice, builtIn BuiltIn) bool {
	own := s.Harnesses[choice.Harness]
	if len(own.Command) > 0 {
		return false
	}
	_, priced := s.Prices.Of(choice.Model, choice.Harness)

	reports := builtIn[choice.Harness].ReportsDollars && len(own.ACP) == 0
	return priced || reports || choice.Model == "" && s.pricesAnUnnamedModel()
}

// pricesAnUnnamedModel reports whether some price may be that of a model which a CLI picks by itself.
// The name of a model has a number in it, which that of a misspelt harness has not.
func (s Settings) pricesAnUnnamedModel() bool {
	for name := range s.Prices {
		named := func(c Choice) bool {
			_, priced := Prices{name: {}}.Of(c.Model, c.Harness)
			return priced
		}
		if strings.ContainsAny(name, "0123456789") && !slices.ContainsFunc(s.Choices(), named) {
			return true
		}
	}
	return false
}

// BudgetWarning says that a budget in dollars does not count a harness's steps, and what to do.
func BudgetWarning(harness string) string {
	return fmt.Sprintf("A budget in dollars cannot limit the harness %s, as far as it reports no dollars. "+
		"If it reports tokens, set prices.%[1]s in %s; otherwise only budget.delegations or budget.daily_delegations can limit it.", harness, FileName)
}
