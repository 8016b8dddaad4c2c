// Package verdict judges what a worker returns against what its job was granted, whoever sent it.
// A result is accepted, or it is a failure with a cost.
package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/hosts"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
	"github.com/conductor/conductor/topology"
)

// maxReason is how much of a failing program's output is kept.
const maxReason = 8000

// maxRefused is how many refused hosts one visit names.
const maxRefused = 40

// A Sent is a delegation that has gone to a worker, with what the conductor must remember to judge its result.
type Sent struct {
	wire.Delegation
	// Key, Actor and Action are those of the move that the job makes.
	Key, Actor string
	Action     history.Action
	// Turn is the agent's step, if the job is one.
	Turn topology.Step
	// Proof is the one that the job runs, if it is such a job.
	Proof topology.Proof
	// Tree is the source, and Given the artifacts, as the agent gets them.
	Tree  code.Tree
	Given map[string]string
	// Edits are the person's changes that were found when the job was made.
	Edits []edits.Edit
	// Reads are the fingerprints of the inputs.
	Reads map[string]string
	// Reserved are the folders and files that no step's source may change, and Copied the paths that it got from outside git.
	Reserved []string
	Copied   map[string]bool
	// Choices are the harnesses that may take an agent's step, its own first. Prices are for those that report no dollars.
	Choices []configs.Choice
	Prices  configs.Prices
}

// Git is the little that judging needs of the repository. It stores objects, and moves nothing.
type Git interface {
	// IsForeign reports whether a path lies in a repository that the intent does not work in.
	IsForeign(tree code.Tree, file string) bool
	// IgnoredAdditions returns those of the changed files that a tree lacks, and that git would then ignore.
	IgnoredAdditions(tree code.Tree, files []wire.File) ([]string, error)
	// Store returns a tree with some files changed. It fails with [code.ErrBlocked] for a path that cannot exist.
	Store(tree code.Tree, files []wire.File) (code.Tree, error)
	Has(tree code.Tree, path string) bool
	history.Source
}

// Case is a job that is still due, in its place.
type Case struct {
	Job   *Sent
	Visit *history.Visit
	// Track is nil for the check of the existing code.
	Track  *history.Track
	Folder layout.Folder
	// Git is nil if the visit has no source.
	Git Git
	// MergeText merges two versions of a text. With union, a conflict keeps the lines of both.
	MergeText func(base, ours, theirs string, union bool) (merged string, clean bool, err error)
	// CheckFormat returns an error for an artifact, given by its file name, that the conductor could not read.
	CheckFormat func(name, content string) error
	Now         time.Time
}

// Verdict is what became of a result.
type Verdict struct {
	// Outcome says so in a few words.
	Outcome string
	Writes  writes.List
	// Accepted is set for an agent's step that counts, and Sensed for a run of sensors, which is not among the writes.
	Accepted *history.Accepted
	Sensed   *history.Sensed
	// Tree is new source to keep, even that of a blocked agent.
	Tree code.Tree
}

// Judge returns an error only if the conductor itself has failed.
func (c Case) Judge(result *wire.Result) (Verdict, error) {
	v, err := c.judge(result)
	if failed, isFailure := errors.AsType[*failure](err); isFailure {
		v = c.failedVerdict(failed.Failed, result)
		err = nil
	}
	all := c.noteRefusals(result.Refused)
	all.Add(v.Writes)
	v.Writes = all
	return v, err
}

// noteRefusals records the hosts that the visit does not know to be refused. An agent chooses their names, so each must be one.
func (c Case) noteRefusals(named []string) writes.List {
	var refused []string
	for _, name := range text.SortedSet(named) {
		host, valid := hosts.OfURL("https://" + name)
		if valid && !slices.Contains(c.Visit.Refused, host.String()) && len(c.Visit.Refused)+len(refused) < maxRefused {
			refused = append(refused, host.String())
		}
	}
	if refused == nil {
		return writes.List{}
	}
	j := c.Job
	return writes.Note(j.Stage, audit.NewHostsRefused(j.Stage, j.Unit, j.Actor+" "+j.Step, refused), history.Fact{Unit: j.Unit, Refused: refused})
}

func (c Case) judge(result *wire.Result) (Verdict, error) {
	switch {
	case result.Failure != nil:
		return Verdict{}, failureOf(result.Failure)
	case c.Job.Turn.Kind == topology.Explain:
		return c.judgeExplanation(result)
	case c.Job.Action == history.RunStep:
		return c.judgeStep(result)
	case len(result.Runs) != len(c.Job.Commands):
		return Verdict{}, invalid("the worker did not run every command")
	case c.Job.Action == history.RunSensors:
		return Verdict{Outcome: "done", Sensed: c.sensedBy(result.Runs)}, nil
	case c.Job.Action == history.RunCrossCheck, c.Job.Action == history.RunAttemptCheck:
		return c.judgeCrossCheck(result.Runs[0]), nil
	case c.Job.Action == history.RunHooks:
		return c.judgeHooks(result)
	case c.Job.Action == history.RunProof:
		return c.judgeProof(result.Runs[0]), nil
	case c.Job.Action == history.RunOldLint:
		return c.judgeOldLint(result.Runs), nil
	}
	return c.judgeCheck(result)
}

// A failure is a result that is not accepted, and what that costs.
type failure struct{ history.Failed }

func (f *failure) Error() string { return f.Reason }

// invalid sends a step back to its agent with the reason.
func invalid(format string, args ...any) error {
	reason := fmt.Sprintf(format, args...)
	return &failure{history.Failed{Severity: history.Retried, Reason: reason, Note: reason}}
}

func failureOf(reported *wire.Failure) error {
	switch reported.Cause {
	case wire.Invalid:
		return invalid("%s", reported.Message)
	case wire.Limited, wire.Unusable, wire.Interrupted:
		return &failure{history.Failed{Severity: history.Free, Reason: reported.Message}}
	}
	return &failure{history.Failed{Severity: history.Retried, Reason: reported.Message}}
}

func (c Case) failedVerdict(failedVerdict history.Failed, result *wire.Result) Verdict {
	j := c.Job
	failedVerdict.Actor, failedVerdict.Reason = j.Actor, text.Tail(failedVerdict.Reason, maxReason)
	// A harness that never got to work has spent nothing of the budget.
	neverWorked := result.Failure != nil && failedVerdict.Severity == history.Free && result.Usage.TokensOut <= 0
	var usage *audit.Usage
	if j.Agent != "" && !neverWorked {
		usage = new(usageOf(j, result))
	}
	entry := audit.NewJobFailed(j.Stage, j.Unit, cmp.Or(j.Agent, j.Actor)+" "+j.Step, failedVerdict.Reason, usage)
	return Verdict{
		Outcome: "failed. " + text.Clip(failedVerdict.Reason, 300),
		Writes:  writes.Note(j.Stage, entry, history.Fact{Unit: j.Unit, Failed: &failedVerdict}),
		Tree:    failedVerdict.Tree,
	}
}
