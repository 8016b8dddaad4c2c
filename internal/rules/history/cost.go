package history

import (
	"fmt"
	"math"
	"strconv"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
)

// Cost sums delegations.
type Cost struct {
	Delegations int `json:"delegations"`
	// TokensIn is the sum of the fresh and the cached tokens.
	TokensIn int `json:"tokens_in"`
	// TokensOut includes those of reasoning.
	TokensOut       int     `json:"tokens_out"`
	USD             float64 `json:"usd"`
	TokensFresh     int     `json:"tokens_fresh,omitempty"`
	TokensCached    int     `json:"tokens_cached,omitempty"`
	TokensReasoning int     `json:"tokens_reasoning,omitempty"`
	// Unpriced counts the delegations whose harness reported no dollars.
	Unpriced int `json:"unpriced"`
}

// HasCost reports whether an entry ends a delegation.
func HasCost(e audit.Entry) bool {
	return (e.Event == audit.SubagentCompleted || e.Event == audit.ErrorLogged) && e.Ours() && e.Get(audit.DelegationField) != ""
}

// CostOf reads the cost of the delegation that an entry names.
func CostOf(e audit.Entry) Cost {
	cost := Cost{Delegations: 1, Unpriced: 1}
	if tokens := e.Get(audit.TokensInField); tokens != "" {
		cost.TokensIn, _ = strconv.Atoi(tokens)
		cost.TokensOut, _ = strconv.Atoi(e.Get(audit.TokensOutField))
		cost.TokensCached, _ = strconv.Atoi(e.Get(audit.TokensCachedField))
		cost.TokensReasoning, _ = strconv.Atoi(e.Get(audit.TokensReasoningField))
		cost.TokensFresh = cost.TokensIn - cost.TokensCached
	}
	if usd := e.Get(audit.CostField); usd != "" && usd != "unknown" {
		cost.USD, _ = strconv.ParseFloat(usd, 64)
		cost.Unpriced = 0
	}
	return cost
}

// Add adds another sum to this one.
func (c *Cost) Add(other Cost) {
	c.Delegations += other.Delegations
	c.TokensIn += other.TokensIn
	c.TokensOut += other.TokensOut
	c.TokensFresh += other.TokensFresh
	c.TokensCached += other.TokensCached
	c.TokensReasoning += other.TokensReasoning
	c.USD += other.USD
	c.Unpriced += other.Unpriced
}

// Allowance is how many more delegations fit into a budget. A limit of zero is none.
func (c Cost) Allowance(delegations int, usd float64) int {
	switch {
	case usd > 0 && c.USD >= usd:
		return 0
	case delegations > 0:
		return max(delegations-c.Delegations, 0)
	}
	return math.MaxInt
}

// String never shows an unknown cost as zero.
func (c Cost) String() string {
	sum := text.Count(c.Delegations, "delegation")
	if c.TokensIn+c.TokensOut > 0 {
		sum += fmt.Sprintf(", %d tokens in%s, %d out%s", c.TokensIn, part(c.TokensCached, "cached"), c.TokensOut, part(c.TokensReasoning, "reasoning"))
	}
	dollars := fmt.Sprintf("$%.2f", c.USD)
	if c.USD < 0.1 {
		dollars = fmt.Sprintf("$%.4f", c.USD)
	}
	switch c.Unpriced {
	case c.Delegations:
		return sum + ", cost unknown"
	case 0:
		return sum + ", " + dollars
	}
	return fmt.Sprintf("%s, %s plus %d of unknown cost", sum, dollars, c.Unpriced)
}

func part(tokens int, kind string) string {
	if tokens == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d %s)", tokens, kind)
}

// Brief is the dollars or, if any are unknown, the number of calls too.
func (c Cost) Brief() string {
	dollars, calls := fmt.Sprintf("$%.2f", c.USD), text.Count(c.Delegations, "call")
	switch c.Unpriced {
	case c.Delegations:
		return calls
	case 0:
		return dollars
	}
	return calls + ", over " + dollars
}
