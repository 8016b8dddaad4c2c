package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/report"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

const maxDropped = 200

// A setback is a result that is not accepted, and what that costs.
type setback struct{ history.Failed }

func (s *setback) Error() string { return s.Reason }

// invalid sends a step back to its agent with the reason.
func invalid(format string, args ...any) error {
	reason := fmt.Sprintf(format, args...)
	return &setback{history.Failed{Severity: history.Retried, Reason: reason, Note: reason}}
}

func setbackOf(failure *bus.Failure) error {
	switch failure.Cause {
	case bus.Invalid:
		return invalid("%s", failure.Message)
	case bus.Limited, bus.Unusable, bus.Interrupted:
		return &setback{history.Failed{Severity: history.Free, Reason: failure.Message}}
	}
	return &setback{history.Failed{Severity: history.Retried, Reason: failure.Message}}
}

// accept judges a result against its grant, whoever sent it. One that is no longer due is ignored.
func (c *change) accept(j *Job, result *bus.Result) error {
	t, due, err := c.stillDue(j.Place)
	switch {
	case err != nil || !due:
		return err
	case result.Failure != nil:
		err = setbackOf(result.Failure)
	case j.action == history.RunStep:
		err = c.acceptStep(j, t, result)
	case len(result.Runs) != len(j.Commands):
		err = invalid("the worker did not run every command")
	case j.action == history.RunSensors:
		j.Outcome = "done"
		c.acceptSensors(t, result.Runs)
	default:
		c.acceptCheck(j, result.Runs[0])
	}
	failed, isSetback := errors.AsType[*setback](err)
	if !isSetback {
		return err
	}
	failed.Seat, failed.Reason = j.Seat, text.Tail(failed.Reason, 8000)
	j.Outcome = "failed. " + text.Clip(failed.Reason, 300)
	draft := c.errorEntry(j.Seat+" "+j.Step, failed.Reason).Maybe("Unit", j.Unit)
	// A harness that never got to work has spent nothing of the budget.
	if j.Agent != "" && (result.Failure == nil || failed.Severity != history.Free || result.Usage.TokensOut > 0) {
		withUsage(draft, j, result)
	}
	c.note(draft, history.Fact{Unit: j.Unit, Failed: &failed.Failed})
	return nil
}

func withUsage(draft *audit.Draft, j *Job, result *bus.Result) *audit.Draft {
	draft.With(history.DelegationField, j.ID).With("Step", j.Step).With("Harness", j.Harness).Maybe("Worker", result.Worker).
		With(history.DurationField, strconv.FormatInt(result.Took.Milliseconds(), 10)).Maybe("View", result.View)
	if usage := result.Usage; usage.TokensIn > 0 || usage.TokensOut > 0 {
		draft.With(history.TokensInField, strconv.Itoa(max(usage.TokensIn, 0))).With(history.TokensOutField, strconv.Itoa(max(usage.TokensOut, 0)))
	}
	if usd := result.Usage.USD; usd != nil {
		return draft.With(history.CostField, strconv.FormatFloat(max(*usd, 0), 'f', -1, 64))
	}
	return draft.With(history.CostField, "unknown")
}

func (c *change) acceptCheck(j *Job, run bus.Run) {
	checked := &history.Checked{Tree: j.tree, Command: j.Commands[0].Run, Baseline: j.action == history.RunBaseline, Green: run.Passed, Flaky: run.Flaky}
	details := "green"
	if !run.Passed {
		details, checked.Output = "red", text.Tail(run.Output, 8000)
	} else if run.Flaky {
		details = "flaky: it failed, and then passed on the same tree"
	}
	j.Outcome = details
	c.note(c.entry(audit.HealthChecked).With("Request", checked.Command).With("Details", details).Maybe("Unit", j.Unit).With("Tree", j.tree),
		history.Fact{Unit: j.Unit, Checked: checked})
}

func (c *change) acceptStep(j *Job, t *history.Track, result *bus.Result) error {
	a := &history.Accepted{Outcome: topology.Outcome{Kind: j.step.Kind, Agent: j.Agent}, Delegation: j.ID, Files: map[string]string{}, Dropped: result.Dropped}
	if a.Unattended = c.visit.Mode == history.Autonomous; len(result.Report) > bus.MaxReport {
		return invalid("the report is larger than the limit of %d KB; shorten it", bus.MaxReport>>10)
	}
	var err error
	if a.Report, err = report.Parse(result.Report); err != nil {
		return invalid("%v", err)
	}
	if !c.visit.Conditional || a.Kind != topology.Draft {
		a.Report.Skip = ""
	}
	outputs, err := ownOutputs(j, result, a)
	if err = cmp.Or(err, c.takeCode(j, t, result.Source, a)); err != nil {
		return err
	}
	if a.Report.Blocked != "" {
		blocked := history.Failed{Severity: history.Final, Reason: j.Agent + " is blocked: " + a.Report.Blocked, Tree: a.Tree}
		return cmp.Or(c.keepWork(t, a.Tree), error(&setback{blocked}))
	}
	if err := c.judge(j, t, outputs, a); err != nil {
		return err
	}
	if len(a.Dropped) > maxDropped {
		a.Dropped = append(a.Dropped[:maxDropped], fmt.Sprintf("and %d more", len(a.Dropped)-maxDropped))
	}
	if j.Outcome = cmp.Or(a.Report.Verdict, "done"); len(a.Objections) > 0 {
		j.Outcome = text.Count(len(a.Objections), "objection")
	}
	learned := len(c.visit.Learnings)
	c.note(withUsage(c.entry(audit.SubagentCompleted).With("Agent Type", j.Agent).Maybe("Unit", j.Unit).Maybe("Message", a.Report.Summary), j, result).
		Maybe("Dropped", strings.Join(a.Dropped, ", ")), history.Fact{Unit: t.Name, Accepted: a})
	c.noteLearnings(c.visit.Learnings[learned:])
	return c.putInPlace(j, t, a)
}

// ownOutputs returns the text of the files that the step owns, and drops the rest.
func ownOutputs(j *Job, result *bus.Result, a *history.Accepted) (map[string]string, error) {
	outputs := map[string]string{}
	for _, file := range result.Files {
		content := text.Decode(file.Data)
		switch {
		case !slices.Contains(j.Task.Outputs, file.Path):
			a.Dropped = append(a.Dropped, file.Path)
		case file.Link || len(file.Data) > bus.MaxFile || !utf8.ValidString(content):
			return nil, invalid("%s is no plain UTF-8 text of at most %d MB; write it as such", file.Path, bus.MaxFile>>20)
		case !file.Deleted:
			outputs[file.Path] = content
		}
	}
	return outputs, nil
}

// judge holds a step's outputs against what its kind owes.
func (c *change) judge(j *Job, t *history.Track, outputs map[string]string, a *history.Accepted) error {
	excused := a.Report.Skip != "" || len(a.Report.Questions) > 0 && j.step.MayDefer && !a.Unattended
	switch {
	case a.Kind == topology.Review && a.Report.Verdict != topology.Ready && a.Report.Verdict != topology.NotReady:
		return invalid(`the report has no verdict; write {"verdict": "READY"} or {"verdict": "NOT-READY", "findings": [...]} to the file that CONDUCTOR_REPORT names`)
	case len(outputs) == 0 && !excused && (a.Kind == topology.Contribute || a.Kind.WritesArtifacts() && len(t.Owed) > 0):
		return invalid("there is no output: none of the step's files exists; write %s", listed(j.Task.Outputs))
	case a.Kind == topology.Contribute:
		return takeContribution(t.Contribution(j.Agent), outputs, a)
	case a.Kind.WritesArtifacts() && a.Report.Skip == "":
		return c.takeArtifacts(j, t, outputs, a)
	}
	return nil
}

func takeContribution(file string, outputs map[string]string, a *history.Accepted) error {
	data := contributions.Tidy([]byte(outputs[file]))
	if err := contributions.Check(data, a.Agent); err != nil {
		return invalid("%s: %v", file, err)
	}
	a.Files[file] = string(data)
	for _, p := range contributions.Parse(data).Positions {
		if p.Stance == contributions.Object || p.Stance == contributions.Unclear {
			a.Objections = append(a.Objections, topology.Objection{Text: p.Text, Class: p.Class, Unclear: p.Stance == contributions.Unclear})
		}
	}
	return nil
}
