// Package writes is what a rule returns: all that it wants put into the record, as plain data.
package writes

import (
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
)

// List is one rule's writes. The zero value asks for none.
type List struct {
	Entries []Entry
	Files   []File
	// Fields and Rows change the state file. Its checkboxes follow from the entries.
	Fields []state.Field
	Rows   []Row
	// Registered changes the intent's row in intents.json.
	Registered []Registered
	Refs       []Ref
	// Landing is merged into the working tree, unless it is empty. LandsIn are the folders of the repositories that it changes.
	Landing code.Change
	LandsIn []string
}

// Entry is an audit entry and, if Fact is set, the fact of a stage that it stands for.
type Entry struct {
	Draft *audit.Draft
	Stage string
	Fact  *history.Fact
}

// File is the new content of a file under aidlc/.
type File struct{ Path, Content string }

// Row puts a stage into the plan, or takes it out.
type Row struct {
	Slug    string
	Execute bool
}

// Registered is a key of intents.json, with its new value.
type Registered struct{ Key, Value string }

// Ref moves a git ref or, with an empty commit, deletes it.
type Ref struct{ Name, Commit string }

// Log returns a list that holds only entries.
func Log(drafts ...*audit.Draft) (l List) {
	for _, draft := range drafts {
		l.Log(draft)
	}
	return l
}

// Note returns a list that holds only one entry, with its fact.
func Note(stage string, draft *audit.Draft, fact history.Fact) (l List) {
	l.Note(stage, draft, fact)
	return l
}

// Log adds an entry.
func (l *List) Log(draft *audit.Draft) { l.Entries = append(l.Entries, Entry{Draft: draft}) }

// Note adds an entry about a stage, together with the fact that it stands for.
func (l *List) Note(stage string, draft *audit.Draft, fact history.Fact) {
	l.Entries = append(l.Entries, Entry{Draft: draft, Stage: stage, Fact: &fact})
}

// Write replaces a file. Of two writes to one file, the later wins.
func (l *List) Write(file, content string) { l.Files = append(l.Files, File{file, content}) }

// WriteDocument replaces a file, and logs why.
func (l *List) WriteDocument(files layout.Files, stage, file, content, why string) {
	l.Write(file, content)
	l.Log(audit.NewArtifactWritten(audit.Write{File: file, Tool: "conductor", Context: why, Stage: stage, Created: !files.Exists(file)}))
}

// Set changes a field that the state file has.
func (l *List) Set(name, value string) {
	l.Fields = append(l.Fields, state.Field{Name: name, Value: value})
}

// SetOptional adds a field to the state file after another one or, with an empty value, removes it.
func (l *List) SetOptional(name, value, after string) {
	l.Fields = append(l.Fields, state.Field{Name: name, Value: value, After: after})
}

// Register changes a key of the intent's row in intents.json.
func (l *List) Register(key, value string) {
	l.Registered = append(l.Registered, Registered{key, value})
}

// Add appends the writes of a later rule.
func (l *List) Add(later List) {
	l.Entries = append(l.Entries, later.Entries...)
	l.Files = append(l.Files, later.Files...)
	l.Fields = append(l.Fields, later.Fields...)
	l.Rows = append(l.Rows, later.Rows...)
	l.Registered = append(l.Registered, later.Registered...)
	l.Refs = append(l.Refs, later.Refs...)
	if !later.Landing.Empty() {
		l.Landing = later.Landing
		l.LandsIn = later.LandsIn
	}
}

// EditPlan makes the list's changes to the fields and rows of a state file.
func (l List) EditPlan(plan *state.File) {
	for _, row := range l.Rows {
		plan.SetExecute(row.Slug, row.Execute)
	}
	for _, field := range l.Fields {
		plan.SetField(field)
	}
}
