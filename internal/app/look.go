package app

import (
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// Status returns where the workflow stands now.
func (i *Intent) Status() (*status.Status, error) { return status.Read(i.engine) }

// Entries returns all of the audit, in order.
func (i *Intent) Entries() ([]audit.Entry, error) { return status.Entries(i.engine) }

// Read calls look with the record as it is now. look must not keep the record, or call the intent's other methods.
func (i *Intent) Read(look func(*record.Record) error) error { return i.engine.Read(look) }

// Heed has what is shown of an open intent go by settings that have changed since: by their budget, and by where code lands.
func (i *Intent) Heed(settings configs.Settings) { i.engine.Heed(settings) }

// DiffOptions narrow a diff to one unit, or to the last revision.
type DiffOptions = engine.Part

// A Diff is what the open gate would change, as a patch of the artifacts and a patch of the code.
type Diff = engine.Diff

// Diff returns what the open gate would change.
func (i *Intent) Diff(o DiffOptions) (Diff, error) { return i.engine.Diff(o) }

// DiffOfStage returns the patch of what a stage's last visit has changed in the source.
func (i *Intent) DiffOfStage(slug string) (code.Patch, error) { return i.engine.DiffOfStage(slug) }

// SourceFile reads a file of a tree that the intent's record names.
func (i *Intent) SourceFile(tree code.Tree, file string) (content string, exists bool) {
	return i.engine.SourceFile(tree, file)
}

// Outlook says what each decision on the open gate would do with a person's feedback and choice of units. It records nothing.
func (i *Intent) Outlook(d Decision) (gate.Outlook, error) { return i.engine.Outlook(d) }

// PlacedComments returns the comments with which the work at the open gate was last sent back, each with the line where it now is.
func (i *Intent) PlacedComments() ([]gate.Placed, error) { return i.engine.PlacedComments() }

// Plan lists the stages that are left.
func (i *Intent) Plan() ([]lifecycle.Planned, error) { return i.engine.Plan() }

// Replans lists the other scopes that the intent could be given. It lists none if the pack cannot be read, which a run reports.
func (i *Intent) Replans() []lifecycle.Replan {
	loaded := i.engine.Pack()
	if builtIn := loaded != nil && loaded.Folder == ""; !builtIn && i.engine.LoadPack() != nil { // The built-in pack cannot change.
		return nil
	}
	return i.engine.Replans()
}

// A Brief is what an agent would be told in a step, with the files of the record that it could read and write.
type Brief struct {
	Text          string
	Reads, Writes []string
}

// Brief returns an agent's first step in a stage, as it would be granted with the record as it stands.
func (i *Intent) Brief(stage, agent string) (Brief, error) {
	job, err := i.engine.Preview(stage, agent)
	if err != nil {
		return Brief{}, err
	}
	return Brief{Text: job.Brief, Reads: job.Granted(), Writes: job.Task.Outputs}, nil
}
