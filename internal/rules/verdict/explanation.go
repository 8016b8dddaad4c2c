package verdict

import (
	"cmp"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// judgeExplanation takes the lead's answer to a person's question, and nothing else that the step has left.
func (c Case) judgeExplanation(result *wire.Result) (Verdict, error) {
	outcome, err := c.readReport(result.Report)
	if err != nil {
		return Verdict{}, err
	}
	j, answer := c.Job, cmp.Or(outcome.Report.Answer, outcome.Report.Summary, outcome.Report.Blocked)
	if answer == "" {
		return Verdict{}, invalid("the report of %s holds no answer", j.Agent)
	}
	step := audit.Step{Stage: j.Stage, Unit: j.Unit, Agent: j.Agent, Summary: answer, Usage: usageOf(j, result)}
	return Verdict{Outcome: "answered", Writes: writes.Note(j.Stage, audit.NewStepCompleted(step), history.Fact{Unit: j.Unit, Explained: answer})}, nil
}
