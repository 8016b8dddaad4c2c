package history

import (
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/topology"
)

// Progress is how far a track has come.
type Progress struct {
	Started, Finished, Approved bool
	// Skipped is the reason, if the unit was left out.
	Skipped string
	// Halted is true once the audit says that the track has failed.
	Halted bool
	// Steps counts accepted steps, Attempts the times that the lead was sent to write, and Reviews the reviewer's verdicts.
	Steps, Attempts, Reviews int
	// Taken lists the accepted steps, in order.
	Taken []Taken
	// Acting is the key of an act that is under way. Acted is true once one has been sent, whatever became of it.
	Acting string
	Acted  bool
}

// Statements are what a track's agents have said in their reports.
type Statements struct {
	// Reports are the accepted steps' reports, and Summary is the lead's latest summary.
	Reports []Reported
	Summary string
	// Commit is the lead's message for the work, and Replies its answers to a pull request's comments, by their refs.
	Commit  string
	Replies map[string]string
	// RoundTwo holds each objector's report from the second round of a mob.
	RoundTwo map[string]topology.Report
}

// Notices are what Conductor has noticed about a track's steps, for the gate to show.
type Notices struct {
	// Dropped are the files that a step changed outside its outputs.
	Dropped []string
	// Ignored are the new files that an ignore rule kept out of the source when they were last written.
	Ignored []string
	// Edits are the person's own changes to the artifacts.
	Edits []edits.Edit
	// Readings are the latest results of the sensors.
	Readings []sensor.Reading
	// BySetup are the files of the work that the setup has changed.
	BySetup []string
	// Stranded is what agents have left in a stash or on a side branch since the person last decided.
	Stranded []Stranded
	// Overruled and PutBack are those of the steps since the person last decided.
	Overruled, PutBack []edits.Loss
	// StoodIn are the steps that a fallback has done.
	StoodIn []StoodIn
}

// CodeState is a track's source on its way to the tip.
type CodeState struct {
	// Work leads from the tip that the track last met to the track's own source.
	Work code.Change
	// Saved is the source that was last put on the track's own branch.
	Saved code.Tree
	// Repair is the last commit of a person's there that the source has taken in.
	Repair string
	// Check is the latest run of the check on the source. Flaky is true if a run has passed only at its second try.
	Check *Checked
	Flaky bool
	// Merges describes each merge of the source into the tip, and Merged holds the change that each has made there.
	Merges []Finished
	Merged []code.Change
	// IsEdited is true from a person's own edit of the finished work until a lead has it back.
	IsEdited bool
	// Resolving is true while the lead owes a resolution of conflicts.
	Resolving bool
	// Conflicts are the files that hold conflict markers for the lead to resolve.
	Conflicts []string
	// Contested are the files whose conflicts no markers could show.
	Contested []string

	checks  int
	current bool // The source has met the tip since its last edit.
	passed  bool // The source has passed the check since its last edit.
	sensed  bool
	queued  int // When it joined the merge queue, or zero.
	// car is its place in the merge train. If it conflicts with the train, it waits until the car behind has left that.
	car, behind *Car
	// A revision that resolves conflicts with the person's edits starts from nextStart, which holds their checkout.
	nextStart code.Change
	checkout  code.Tree
}
