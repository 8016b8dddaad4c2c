// Package wire holds the messages that a conductor and its workers exchange. It knows nothing of NATS.
package wire

import (
	"time"
)

// Delegation is one job: an agent's step or, if it has Commands, a run of the check, of sensors or of a proof.
// In JSON, the fields of its parts stand side by side.
type Delegation struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Owner stands for the intent, and Project for its project, in subjects.
	Owner   string `json:"owner"`
	Project string `json:"project"`

	Stage string `json:"stage"`
	Unit  string `json:"unit,omitempty"`
	Step  string `json:"step"`

	AgentCall
	Commands []Command `json:"commands,omitempty"`

	Source
	Grant
	Preparation
	Allowance
	Confinement
}

// Version is the format of every message. Both sides must speak the same one.
const Version = 2

// Limits on what one delegation may return.
const (
	MaxFile   = 16 << 20
	MaxFiles  = 5000
	MaxResult = 128 << 20
	MaxReport = 256 << 10
)

// CheckStep is the Step of a delegation that runs the project's check.
const CheckStep = "check"

// MaxPart is how much of a large file travels in one message.
const MaxPart = 512 << 10

// NeedsNamespaces reports whether only a worker that has them, or for a Network the sandbox runtime, may take the delegation.
func (d *Delegation) NeedsNamespaces() bool { return d.Namespaces || d.Network != nil }

// Unconfined says why no worker's sandbox will do for the delegation, and what to do about it.
func (d *Delegation) Unconfined() string {
	if d.Network != nil && d.Network.Stranger != "" && !d.Namespaces {
		return "this work is from words of " + d.Network.Stranger + ", who has no write access, so its network is closed, and no worker's sandbox can do that; " +
			"get namespaces, as `conductor doctor` says, or read those words and allow the network with `sandbox: {strangers: open}` in conductor.yaml"
	}
	return "sandbox.network or sandbox.kind needs namespaces, and no worker that could take this has them; " +
		"`conductor doctor` on a worker's machine says how to get them"
}

// Network is a step's own. It leads only to the hosts of the step's harness, and to these.
type Network struct {
	Hosts []string `json:"hosts"`
	// Stranger is the author whose words have closed it. It then leads to the hosts of the worker's package tools too, and to no port of its machine.
	Stranger string `json:"stranger,omitempty"`
}

// Tag names a commit of a view's history.
type Tag struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
	// Annotation is the tagger's line and the message, if the tag has them.
	Annotation string `json:"annotation,omitempty"`
}

// Ref is a branch of a view's repository, by its full name.
type Ref struct {
	Name   string `json:"name"`
	Commit string `json:"commit,omitempty"`
	// Target is the full name of another ref, for a symbolic one.
	Target string `json:"target,omitempty"`
	// Upstream marks origin's form of the branch that the person has checked out.
	Upstream bool `json:"upstream,omitempty"`
}

// LargeFile is fetched in parts, by the Hash of its File.
type LargeFile struct {
	File File  `json:"file"`
	Size int64 `json:"size"`
}

// Task is the JSON file that an agent finds at CONDUCTOR_TASK.
type Task struct {
	Inputs   []string  `json:"inputs"`
	Outputs  []string  `json:"outputs"`
	Dissents []Dissent `json:"dissents"`
	Answers  []Answer  `json:"answers"`
	Feedback string    `json:"feedback"`
	// Questions are the agents' own, for the lead to group.
	Questions []Question `json:"questions"`
	// Said is what the person has said beside their decisions, oldest first. It binds the step.
	Said []string `json:"said"`
	// Asked is what the person has asked the lead at the stage's gates.
	Asked []Exchange `json:"asked"`
	// Findings are those that a revision must deal with, or that a reviewer has made before.
	Findings []string `json:"findings"`
	// Check is how the project's check went, for a reviewer, or for a revision if it failed.
	Check *CheckResult `json:"check,omitempty"`
	// Evidence is what Conductor has found out about the changed source, in sentences.
	Evidence []string `json:"evidence,omitempty"`
	// Proofs are those that have been offered on this work, with what became of them.
	Proofs []Proof `json:"proofs,omitempty"`
}

// Proof is a point that comes with a command.
type Proof struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	Text  string `json:"text"`
	Run   string `json:"run"`
	// State is fails, fixed, not-reproduced or did-not-run.
	State string   `json:"state"`
	Files []string `json:"files"`
	// Output is the end of what its latest run that did not pass has printed.
	Output string `json:"output"`
}

// Question is an agent's question that no person has answered.
type Question struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	Text  string `json:"text"`
}

// Exchange is a person's question, with the lead's answer.
type Exchange struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// CheckResult is how the project's check went on the source that a step gets.
type CheckResult struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	// Output is the end of what a check that failed has printed.
	Output string `json:"output"`
}

// Dissent is an objection that the step must answer.
type Dissent struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	Text  string `json:"text"`
}

// Answer is what a person said to a question of this stage.
type Answer struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Command is a shell command: the project's check, a sensor, or that of a proof.
type Command struct {
	Name    string        `json:"name"`
	Run     string        `json:"run"`
	Env     []string      `json:"env,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// Again runs a command that fails a second time, to tell a flaky one.
	Again bool `json:"again,omitempty"`
	// NamesTests has the worker read which tests the command has run. TestReport, if set, is a glob of the JUnit or TAP files that say so.
	NamesTests bool   `json:"names_tests,omitempty"`
	TestReport string `json:"test_report,omitempty"`
	// OutputLimit is how many bytes of the output's end are returned, if that is to be more than a person would read.
	OutputLimit int `json:"output_limit,omitempty"`
}

// Run is how a command ended.
type Run struct {
	Name   string        `json:"name"`
	Passed bool          `json:"passed"`
	Flaky  bool          `json:"flaky,omitempty"`
	Output string        `json:"output,omitempty"`
	Took   time.Duration `json:"took"`
	// TimedOut is true if the command was stopped at its time limit, and NotStarted if the setup failed before it.
	TimedOut   bool `json:"timed_out,omitempty"`
	NotStarted bool `json:"not_started,omitempty"`
	// ExitCode is that of a command which has failed by itself.
	ExitCode int `json:"exit_code,omitempty"`
	// Changed are the files of the source that the command of a proof has changed.
	Changed []string `json:"changed,omitempty"`
	// Message is that of the commit, as its hooks have left it.
	Message string `json:"message,omitempty"`
	// Tests is nil unless the command was to name its tests, and a known runner has.
	Tests *Tests `json:"tests,omitempty"`
}

// FetchRequest asks the conductor for something that a delegation grants: files by hash, or else its source as a git pack.
type FetchRequest struct {
	Delegation string   `json:"delegation"`
	Hashes     []string `json:"hashes,omitempty"`
	// Has lists commits that the pack can leave out.
	Has []string `json:"has,omitempty"`
	// OnlyBase asks for the pack of the source's base, without the work.
	OnlyBase bool `json:"only_base,omitempty"`

	// Large asks for up to [MaxPart] bytes of a large file, from Offset on.
	Large  string `json:"large,omitempty"`
	Offset int64  `json:"offset,omitempty"`
}

// Progress says what a running delegation is doing.
type Progress struct {
	ID       string `json:"id"`
	Worker   string `json:"worker"`
	Activity string `json:"activity,omitempty"`
	// Output is what the delegation's program has printed since the last such message. It comes with no activity.
	Output string `json:"output,omitempty"`
	// Pause is the limit or the outage that the delegation has begun to wait out.
	Pause *Failure `json:"pause,omitempty"`
	// Cancelled is the last word of a delegation that has been stopped. Spent is set if its agent had begun.
	Cancelled bool   `json:"cancelled,omitempty"`
	Spent     *Usage `json:"spent,omitempty"`
}
