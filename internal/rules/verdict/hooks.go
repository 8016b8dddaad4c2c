package verdict

import (
	"errors"
	"fmt"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// judgeHooks gives a refusal to the lead. A hook that cannot start is nothing that it could mend, and goes to the person.
func (c Case) judgeHooks(result *wire.Result) (v Verdict, err error) {
	j, run, hooked := c.Job, result.Runs[0], &history.Hooked{}
	output := text.Tail(run.Output, maxReason-500)
	switch {
	case run.NotStarted && run.Name == "hooks":
		return v, &failure{history.Failed{Severity: history.Retried, Reason: "The work could not be staged for the hooks:\n" + output}}
	case run.NotStarted:
		return v, &failure{history.Failed{Severity: history.Final, Reason: fmt.Sprintf("%s\nThe %s hook cannot start in a view. "+
			"Have setup install what it needs, or set hooks: false in %s.", output, run.Name, configs.FileName)}}
	case run.Name == "commit-msg" && !run.Passed:
		hooked.Refusal = "The repository's commit-msg hook refuses the commit message. Give one that it takes, as \"commit\" in your report. " +
			"The message was:\n" + text.Indent(j.Hooks.Message, "> ") + "\nThe hook says:\n" + output
	case !run.Passed:
		hooked.Refusal = "The repository's hooks refuse the work:\n" + output
	case len(result.Source) > 0:
		hooked.Tree, hooked.Rewritten, err = c.takeChanges(result.Source, "a hook has changed these files", "have the hook leave them alone")
		if refused, isRefusal := errors.AsType[*failure](err); isRefusal {
			hooked.Refusal = refused.Reason
		} else if err != nil {
			return v, err
		}
	}
	v.Tree = hooked.Tree
	switch {
	case hooked.Refusal != "":
		v.Outcome = "refused"
	case hooked.Tree != "":
		v.Outcome = "passed, and rewrote " + text.Count(len(result.Source), "file")
	default:
		v.Outcome = "passed"
	}
	if hooked.Refusal == "" && run.Message != j.Hooks.Message {
		hooked.Message = text.Visible(run.Message)
	}
	v.Writes = writes.Note(j.Stage, audit.NewCheckRun(j.Stage, j.Unit, "git hooks", v.Outcome, j.Tree), history.Fact{Unit: j.Unit, Hooked: hooked})
	return v, nil
}
