package stats

import (
	"fmt"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// Experience is what the completed stages of earlier intents have cost, by their slugs.
type Experience map[string][]history.Cost

// Add takes in one completed stage, unless some of its cost is unknown.
func (e Experience) Add(slug string, cost history.Cost) {
	if cost.Delegations > 0 && cost.Unpriced == 0 {
		e[slug] = append(e[slug], cost)
	}
}

// Likely is a stage's mean cost in dollars, revisions included. For one that has never run, it is that of so many calls of any stage.
// It is 0 if nothing is known.
func (e Experience) Likely(slug string, calls int) float64 {
	if own := e[slug]; own != nil {
		return sum(own).USD / float64(len(own))
	}
	var all history.Cost
	for _, costs := range e {
		all.Add(sum(costs))
	}
	return all.USD / float64(max(all.Delegations, 1)) * float64(calls)
}

// Effort is the least that a plan takes, and its likely cost in dollars, which is 0 if that is unknown.
type Effort struct {
	Calls, Gates int
	USD          float64
}

// Effort sums a plan up.
func (e Experience) Effort(plan []lifecycle.Planned) (effort Effort) {
	for _, stage := range plan {
		effort.Calls += stage.Delegations
		effort.Gates++
		effort.USD += e.Likely(stage.Slug, stage.Delegations)
	}
	return effort
}

func (e Effort) String() string {
	words := text.Count(e.Calls, "call") + ", " + text.Count(e.Gates, "gate")
	if e.USD > 0 {
		words += fmt.Sprintf(", about $%.2f", e.USD)
	}
	return words
}

func sum(costs []history.Cost) (total history.Cost) {
	for _, cost := range costs {
		total.Add(cost)
	}
	return total
}
