package app

import (
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/codeline"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// ResumeOptions change an intent as it is resumed. Each zero value leaves its part as it is.
type ResumeOptions struct {
	Person       Person
	Scope, Depth string
	// Reason says why the scope is changed.
	Reason string
	// With names more files and folders of this machine, for the agents to read.
	With []string
	// Attempts is as in [StartOptions], for the stages that have yet to begin.
	Attempts []string
}

// Resume makes the intent the active one, and unparks it. A server that has given it up tries it again.
func (i *Intent) Resume(o ResumeOptions) error {
	if err := i.project.checkAttempts(o.Attempts); err != nil {
		return err
	}
	if err := i.engine.Resume(o.Person, engine.Request{Scope: o.Scope, Depth: o.Depth, With: o.With, Attempts: o.Attempts}, o.Reason); err != nil {
		return err
	}
	if Served(i.Project) {
		i.askServerToRetry()
	}
	return nil
}

// Park pauses the workflow. A stage whose agents are at work first runs on to its gate. Autonomous Construction is refused.
func (i *Intent) Park(person Person, reason string) error { return i.engine.Park(person, reason) }

// SkipOptions say who passes the current stage, and why.
type SkipOptions struct {
	Person Person
	Reason string
	// Stage, if set, is the one that the person saw. The skip is refused if the work has moved on from it.
	Stage string
}

// Skip passes the current stage.
func (i *Intent) Skip(o SkipOptions) error { return i.engine.Skip(o.Person, o.Stage, o.Reason) }

// JumpOptions say who moves the workflow to which stage.
type JumpOptions struct {
	Person Person
	Stage  string
	// Keep takes the stage's existing artifacts to its gate as they are.
	Keep bool
}

// Jump moves forward or back to a stage.
func (i *Intent) Jump(o JumpOptions) error { return i.engine.Jump(o.Person, o.Stage, o.Keep) }

// AmendOptions say what should change in a completed stage.
type AmendOptions struct {
	Person       Person
	Stage, Words string
	// Units names those to revise. With none, all are.
	Units []string
	// With names files and folders of this machine for the agents to read, and Pasted is a text for them, such as a log.
	With   []string
	Pasted string
}

// Amend revises a completed stage, and then only what goes stale by that.
func (i *Intent) Amend(o AmendOptions) error {
	documents, err := record.ReadDocuments(o.With)
	if err != nil {
		return err
	}
	if o.Pasted != "" {
		documents["pasted.txt"] = secret.Redact(o.Pasted + "\n")
	}
	return i.engine.Amend(o.Person, o.Stage, o.Words, o.Units, documents)
}

// Cancel stops the one running delegation whose id starts with prefix. Its step starts again with the note, and spends no retry.
func (i *Intent) Cancel(person Person, prefix, note string) error {
	running, _ := live.DelegationsWithPrefix(i.Intent, prefix)
	if len(running) != 1 {
		return refusal.New("%q names no one running delegation, perhaps since it has ended; %s shows those that run", prefix, next.Watch)
	}
	return i.engine.Cancel(person, running[0].Key, note)
}

// ArchiveOptions say why an intent is set aside, and what becomes of its code.
type ArchiveOptions struct {
	Person Person
	Reason string
	// Free also deletes the intent's branches and refs.
	Free bool
}

// Archived says what is left of an intent that was set aside.
type Archived struct {
	// Leaves describes each thing that remains. It is empty if the intent was freed.
	Leaves []string
	// Deleted holds the commit that each deleted branch was at, by the branch's name.
	Deleted map[string]string
}

// Archive sets the intent aside, and stops its agents.
func (i *Intent) Archive(o ArchiveOptions) (archived Archived, err error) {
	if err := i.engine.Archive(o.Person, o.Reason); err != nil {
		return archived, err
	}
	if o.Free {
		archived.Deleted, err = i.engine.Free()
		return archived, err
	}
	err = i.Read(func(r *record.Record) error {
		archived.Leaves = status.Leaves(r)
		return nil
	})
	return archived, err
}

// Unarchive brings the intent back as it was, and makes it the active one.
func (i *Intent) Unarchive(person Person) error { return i.engine.Unarchive(person) }

// Undone says what taking a landing back has done.
type Undone = codeline.Undone

// UndoLanding takes the latest landing back out of the working tree, and keeps the person's later edits.
func (i *Intent) UndoLanding() (Undone, error) { return i.engine.UndoLanding() }
