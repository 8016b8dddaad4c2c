package engine

import (
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
)

// Inquiry names one question of a person's to the lead.
type Inquiry struct {
	stage        string
	visit, index int
}

// Inquire records a question about the work at the open gate, or about one unit of it. Whoever runs the agents has it answered.
// A question decides nothing, so it needs no proof of a person and spends no turn.
func (e *Engine) Inquire(gateID, unit, question string) (asked Inquiry, err error) {
	question = secret.Redact(strings.TrimSpace(question))
	if question == "" {
		return asked, refusal.Misuse("say what you want to know: %s", next.Ask.With(`"why …?"`))
	}
	if e.environment.inAgent {
		return asked, refusal.New("an agent cannot call another; put the question in your report")
	}
	err = e.changeStage(func(c *change) error {
		if err := c.findGate(Decision{Gate: gateID}); err != nil {
			return err
		}
		g, err := c.gate().Narrow(unit)
		if err != nil {
			return err
		}
		if budget := e.settings.Budget; c.tx.Ledger.Cost.Allowance(budget.Delegations, budget.USD) == 0 {
			return refusal.New("the budget is spent (%s), and an answer takes one call; raise budget in %s", c.tx.Ledger.Cost, configs.FileName)
		}
		if record.IsDaySpent(e.Project, e.settings.Budget) {
			return refusal.New("the daily budget is spent, and an answer takes one call; raise budget in %s, or ask later", configs.FileName)
		}
		asked = Inquiry{stage: c.row.Slug, visit: c.visit.Number, index: len(c.visit.Exchanges)}
		return c.apply(g.Inquire(question, source.Identity(e.Project)))
	})
	return asked, err
}

// Explanation returns an inquiry with its answer, if it has one yet. It refuses if none can come any more.
func (e *Engine) Explanation(asked Inquiry) (exchange history.Exchange, err error) {
	err = e.Read(func(r *record.Record) error {
		v, err := r.Visit(asked.stage)
		if err != nil {
			return err
		}
		if v.Number == asked.visit && asked.index < len(v.Exchanges) {
			exchange = v.Exchanges[asked.index]
		}
		if row, _ := r.State.Current(); exchange.Pending() && (row.Slug != asked.stage || v.Explanation() == nil) {
			return refusal.New("the gate has closed before the lead could answer; %s says where the work stands", next.Status)
		}
		return nil
	})
	return exchange, err
}

// LimitToGate keeps [Engine.Advance] from all work but that of an open gate: answers to the person's questions, and its check.
func (e *Engine) LimitToGate() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.keptToGate = true
}
