package history

import (
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

// FactVersion is the format of the facts in a stage's steps folder. In format 1 each had a file of its own, and no patches.
const FactVersion = 2

// RulesVersion numbers the rules by which facts are folded. A visit keeps those that it began with.
// Raise it with any change that would make recorded facts mean something else, and keep the old rule for old visits.
// From version 2, a red check of the existing code no longer counts once the check is another.
const RulesVersion = 2

// Fact is one thing that happened in a stage, in more detail than an audit entry holds. One of its parts is set.
type Fact struct {
	// ID is first, so that a fact is found without reading all others.
	ID      string `json:"id,omitempty"`
	Version int    `json:"version"`
	Unit    string `json:"unit,omitempty"`

	Entered *Entered `json:"entered,omitempty"`
	Begun   *Begun   `json:"begun,omitempty"`
	// Configured is the policy from here on.
	Configured *Policy `json:"configured,omitempty"`
	// Replanned are all the units of a graph that has changed.
	Replanned []*TrackPlan       `json:"replanned,omitempty"`
	Started   bool               `json:"started,omitempty"`
	Accepted  *Accepted          `json:"accepted,omitempty"`
	Failed    *Failed            `json:"failed,omitempty"`
	Asked     *decision.Question `json:"asked,omitempty"`
	Answered  *Answered          `json:"answered,omitempty"`
	// Deferred is the key of a question that nobody was asked.
	Deferred string `json:"deferred,omitempty"`
	// Acting is the key of an act that is about to be sent, and must never be sent again.
	Acting   string    `json:"acting,omitempty"`
	Rebased  *Rebased  `json:"rebased,omitempty"`
	MergedIn *MergedIn `json:"took_in,omitempty"`
	CaughtUp *CaughtUp `json:"caught_up,omitempty"`
	// Edited is a person's own change to the work at a gate.
	Edited  *Edited  `json:"edited,omitempty"`
	Checked *Checked `json:"checked,omitempty"`
	// Coupled and CheckedCar are the facts of the merge train. The tree of a car is never changed by its setup.
	Coupled    *Coupled `json:"coupled,omitempty"`
	CheckedCar *Checked `json:"checked_car,omitempty"`
	Hooked     *Hooked  `json:"hooked,omitempty"`
	// Reworded is the person's own message for the unit's commit.
	Reworded string  `json:"reworded,omitempty"`
	Sensed   *Sensed `json:"sensed,omitempty"`
	// CrossChecked is the check on a mix of the old and the new code.
	CrossChecked *Checked           `json:"cross_checked,omitempty"`
	Examined     *Examined          `json:"examined,omitempty"`
	OldLint      *OldLint           `json:"old_lint,omitempty"`
	Told         *Told              `json:"told,omitempty"`
	Proved       *topology.ProofRun `json:"proved,omitempty"`
	Joined       *Joined            `json:"joined,omitempty"`
	// Attempted, ExaminedAttempts, Ranked and Chosen are the facts of a contest, in their order.
	Attempted        *Attempted               `json:"attempted,omitempty"`
	ExaminedAttempts map[int]*ExaminedAttempt `json:"examined_attempts,omitzero"`
	Ranked           bool                     `json:"ranked,omitempty"`
	Chosen           *Chosen                  `json:"chosen,omitempty"`
	// Refused are hosts that a job has asked for, and that its network did not lead to.
	Refused []string `json:"refused,omitempty"`
	// Restored are artifacts that were put back as they were approved.
	Restored map[string]string `json:"restored,omitempty"`
	Halted   bool              `json:"halted,omitempty"`
	Finished *Finished         `json:"finished,omitempty"`
	Revised  *Revised          `json:"revised,omitempty"`
	Opened   *Opened           `json:"opened,omitempty"`
	Approved *Approved         `json:"approved,omitempty"`
	// Inquired is a person's question at the open gate, and Explained the lead's answer to the first that has none.
	Inquired  string `json:"inquired,omitempty"`
	Explained string `json:"explained,omitempty"`
}

// Entry is the way into a stage.
type Entry string

// The ways in.
const (
	Fresh Entry = ""
	// Keep takes the artifacts that exist to the gate.
	Keep Entry = "keep"
	// Amend revises approved artifacts.
	Amend Entry = "amend"
	// Resume carries on with a visit that an amendment set aside.
	Resume Entry = "resume"
)

// Redo is what the audit calls a Fresh visit that is not the stage's first.
const Redo = "redo"

// Entered says why a stage is visited again.
type Entered struct {
	How      Entry    `json:"how"`
	Feedback string   `json:"feedback,omitempty"`
	Units    []string `json:"units,omitempty"`
	// ByPerson is true if the feedback is a person's own.
	ByPerson bool `json:"by_person,omitempty"`
	// WasApproved is true if the stage had been completed before.
	WasApproved bool `json:"was_approved,omitempty"`
	// Round is set if the amendment comes from a pull request.
	Round *ReviewRound `json:"round,omitempty"`
	// Legacies come from the stage's last visit, by unit.
	Legacies map[string]Carryover `json:"legacies,omitempty"`
}

// Begun fixes all that a visit depends on, so that a later change to the pack cannot change its past.
type Begun struct {
	// Rules is the RulesVersion. The first release wrote none, and its rules are version 1.
	Rules       int            `json:"rules,omitempty"`
	Cast        topology.Stage `json:"cast"`
	Dir         string         `json:"dir"`
	Conditional bool           `json:"conditional,omitempty"`
	PerUnit     bool           `json:"per_unit,omitempty"`
	// MustChange and MayChange say whether source is an output.
	MustChange bool   `json:"must_change,omitempty"`
	MayChange  bool   `json:"may_change,omitempty"`
	Skeleton   string `json:"skeleton,omitempty"`
	Autonomy   string `json:"autonomy,omitempty"`
	// AtGate is true if the original had already opened the gate.
	AtGate bool `json:"at_gate,omitempty"`
	// Existing is true if there was code before this intent wrote any.
	Existing bool `json:"existing,omitempty"`
	StartingTrees
	// Reviewed is the change that a convened ensemble is to review.
	Reviewed code.Change `json:"reviewed,omitzero"`
	// Lost are the completed stages of whose landed code the checkout has nothing.
	Lost []string `json:"lost,omitempty"`
	// FirstPolicy is nil in the visits of the first release, which recorded none.
	FirstPolicy *Policy      `json:"policy,omitempty"`
	Plans       []*TrackPlan `json:"tracks"`
}

// TrackPlan is the work of one unit, or of a whole stage that has none.
type TrackPlan struct {
	swarm.Unit
	Dir string `json:"dir"`
	// Owed and Optional are file names in Dir.
	Owed     []string `json:"owed,omitempty"`
	Optional []string `json:"optional,omitempty"`
	// Reads are the hashes of the inputs, by path.
	Reads map[string]string `json:"reads,omitempty"`
	// LeftOut is the reason for which the original has skipped the unit.
	LeftOut string `json:"left_out,omitempty"`
	// Adopted is true if the work was done before this visit. Files and Review are then what was found.
	Adopted bool              `json:"adopted,omitempty"`
	Files   map[string]string `json:"files,omitempty"`
	Review  *topology.Report  `json:"review,omitempty"`
}

// Accepted is a step's result.
type Accepted struct {
	topology.Outcome
	Delegation string `json:"delegation"`
	// StandIn is set if a fallback has done the step.
	StandIn *StandIn `json:"stand_in,omitempty"`
	// Files holds the text of each file that the step changed, by path.
	Files map[string]string `json:"files,omitempty"`
	// Patches stand in for the Files that are large, and of which an earlier fact has most.
	Patches map[string]edits.Patch `json:"patches,omitempty"`
	// Edits are the person's own changes that the step found.
	Edits []edits.Edit `json:"edits,omitempty"`
	// Overruled is what the step has changed of those edits on the person's later word, and PutBack what it might not change.
	Overruled []edits.Loss `json:"overruled,omitempty"`
	PutBack   []edits.Loss `json:"put_back,omitempty"`
	// Reads are the hashes of the inputs, if they differ from those of the track's last step.
	Reads   map[string]string `json:"reads,omitempty"`
	Tree    code.Tree         `json:"tree,omitempty"`
	Dropped []string          `json:"dropped,omitempty"`
	// Ignored are the new files, or their folders, that an ignore rule has kept out of the tree.
	Ignored []string `json:"ignored,omitempty"`
	// Unignored are the ignored files of earlier steps that the tree now holds.
	Unignored []string `json:"unignored,omitempty"`
	// Stranded is work that the agent has left in its view's stash, or on a side branch.
	Stranded []Stranded `json:"stranded,omitempty"`
}

// Stranded is work that an agent has left out of its result.
type Stranded struct {
	// Place is where it was in the view's repository, such as "stash@{0}". Patch is the file of the record that holds it.
	Place string   `json:"place"`
	Files []string `json:"files"`
	Patch string   `json:"patch,omitempty"`
}

func (s Stranded) String() string {
	words := "An agent has left changes to " + text.Clip(text.List(s.Files), 500) + " in " + s.Place + " of its view. They were not checked, and will not land."
	if s.Patch != "" {
		words += " The patch is in " + s.Patch + "."
	}
	return words
}

// StandIn is a harness that has done a step for another.
type StandIn struct {
	Harness string `json:"harness"`
	For     string `json:"for"`
}

// EditsArtifacts reports whether the step has worked on the stage's artifacts.
func (a *Accepted) EditsArtifacts() bool { return a.Kind.WritesArtifacts() && a.Report.Skip == "" }

// Severity is what a failure costs.
type Severity string

// The severities.
const (
	// Retried spends one retry.
	Retried Severity = "retried"
	// Free spends none, since the agent was not at fault.
	Free Severity = "free"
	// Final goes to a person at once.
	Final Severity = "final"
)

// Failed is a delegation that gave no result.
type Failed struct {
	// Actor is the agent, or the name of a job that no agent runs.
	Actor    string   `json:"seat"`
	Severity Severity `json:"severity"`
	Reason   string   `json:"reason"`
	// Note is what the next attempt is told.
	Note string `json:"note,omitempty"`
	// Cancelled is true if a person has stopped the step, whose next attempt then starts afresh.
	Cancelled bool `json:"cancelled,omitempty"`
	// Tree is the source that a blocked agent left.
	Tree code.Tree `json:"tree,omitempty"`
}

// Answered is a person's answer.
type Answered struct {
	ID string `json:"id"`
	topology.Answer
	// Edited is what the person had changed by hand before they answered.
	Edited []edits.Edit `json:"edited,omitempty"`
}

// Rebased moves a track's source onto the branch's tip.
type Rebased struct {
	From code.Tree `json:"base"`
	To   code.Tree `json:"tree"`
	Conflicts
}

// Conflicts are the files of a merge that somebody must resolve.
type Conflicts struct {
	// Marked hold both sides between markers. Unmarked conflict in a way that markers cannot show.
	Marked   []string `json:"conflicts,omitempty"`
	Unmarked []string `json:"unmarked,omitempty"`
}

// MergedIn brings in changes that no agent of this visit made. What is empty stays as it is.
type MergedIn struct {
	Trees
	// Commits is true if the change was committed on the intent's branch.
	Commits bool `json:"commits,omitempty"`
	// OthersLanded is positive if the change is what other intents have landed. Met names their landings, as in [StartingTrees].
	OthersLanded int      `json:"others_landed,omitempty"`
	Met          []string `json:"met,omitempty"`
	// Withdraws is true if the open gate no longer shows what would land.
	Withdraws bool `json:"withdraws,omitempty"`
	// Work is the new source of the fact's unit.
	Work *code.Change `json:"track,omitempty"`
	// Repair is the person's commit on that unit's own branch, which the source holds from here on.
	Repair string `json:"repair,omitempty"`
	// AfterWait is true when the person's changes were merged before a retry, or after an amendment.
	AfterWait bool `json:"repairs,omitempty"`
}

// Checked is the referee's word on one tree.
type Checked struct {
	Tree     code.Tree `json:"tree"`
	Command  string    `json:"command,omitempty"`
	Baseline bool      `json:"baseline,omitempty"`
	Green    bool      `json:"green"`
	Flaky    bool      `json:"flaky,omitempty"`
	Output   string    `json:"output,omitempty"`
	// BySetup are the files of the source that the setup has changed. Tree then holds those changes, and is the work from here on.
	BySetup []string `json:"by_setup,omitempty"`
	// Delegation is set for a red check, whose transcript has more of its output.
	Delegation string `json:"delegation,omitempty"`
	// Protected are the files that the work should not have changed. Restored is the work without those changes.
	Protected []string  `json:"protected,omitempty"`
	Restored  code.Tree `json:"restored,omitempty"`
	// Tests are those that have run. PassedPatch stands in for a long list of passing ones, as [Visit.SetTests] says.
	Tests       *wire.Tests  `json:"tests,omitempty"`
	PassedPatch *edits.Patch `json:"passed_patch,omitempty"`
	// Seconds is how long the run took. NotStarted is true if it failed before the command began.
	Seconds    float64 `json:"seconds,omitempty"`
	TimedOut   bool    `json:"timed_out,omitempty"`
	NotStarted bool    `json:"not_started,omitempty"`
}

// Sensed is what sensors found.
type Sensed struct {
	Readings []sensor.Reading `json:"readings,omitempty"`
	// Commands marks the run of the sensors that need a worker.
	Commands bool `json:"commands,omitempty"`
	// Lint holds the findings of each sensor that looks at all of the source, and has failed.
	Lint map[string][]evidence.Flag `json:"lint,omitempty"`
}

// Finished ends a track's work, and merges its source if that changed.
type Finished struct {
	Stat string `json:"stat,omitempty"`
	// Tests are the existing tests, and the files that define the check, that the source changes.
	Tests []string `json:"tests,omitempty"`
	// Files are all that it changes. The first release named none.
	Files []FileChange `json:"files,omitempty"`
	// LeftOn is the track's own branch, if that has commits of a person's that are not part of the work.
	LeftOn string `json:"left_on,omitempty"`
}

// FileChange is one path of the source. Was and Is tell its versions apart, and are empty where it does not exist.
type FileChange struct {
	Path string `json:"path"`
	Was  string `json:"was,omitempty"`
	Is   string `json:"is,omitempty"`
}

// Revised sends work back.
type Revised struct {
	Units    []string `json:"units"`
	Feedback string   `json:"feedback"`
	// Comments and Words are the parts of a person's feedback, if that has any comment on a line.
	Comments []LineComment `json:"comments,omitempty"`
	Words    string        `json:"words,omitempty"`
	// Kind and Agent name the step that owes a guard its evidence. Without them the lead revises.
	Kind  topology.Kind `json:"kind,omitempty"`
	Agent string        `json:"agent,omitempty"`
	Guard bool          `json:"guard,omitempty"`
	// Attempt is set if the person has switched the one unit to that attempt of its contest.
	Attempt int `json:"attempt,omitempty"`
	// Edited is what the person had changed by hand before they sent the work back.
	Edited []edits.Edit `json:"edited,omitempty"`
	// Checkout is set if the person's working tree conflicts with the work. Merged then holds both, for the first unit to resolve.
	Checkout code.Tree `json:"takes_in,omitempty"`
	Merged   code.Tree `json:"tree,omitempty"`
	Conflicts
}

// Opened is a gate.
type Opened struct {
	Bolt string `json:"bolt,omitempty"`
	// Edited holds the artifacts whose text a person had changed by then.
	Edited map[string]string `json:"edited,omitempty"`
}

// Approved closes a gate.
type Approved struct {
	// Landed is true if the code went into the working tree.
	Landed bool `json:"landed,omitempty"`
	// Reads holds the hashes of each unit's inputs, and Wrote those of the artifacts.
	Reads map[string]map[string]string `json:"reads,omitempty"`
	Wrote map[string]string            `json:"wrote,omitempty"`
}
