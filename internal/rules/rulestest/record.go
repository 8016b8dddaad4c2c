// Package rulestest keeps a record in memory, and plays the conductor on it, so that the rules can be tested without a disk, git or a bus.
package rulestest

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Files is what is under aidlc/, by path.
type Files map[string]string

// Bytes returns a file.
func (f Files) Bytes(file string) ([]byte, error) {
	if !f.Exists(file) {
		return nil, &fs.PathError{Op: "open", Path: file, Err: fs.ErrNotExist}
	}
	return []byte(f[file]), nil
}

// Exists reports whether there is such a file.
func (f Files) Exists(file string) bool {
	_, exists := f[file]
	return exists
}

// List returns the names in a folder.
func (f Files) List(dir string) (files, folders []string) {
	for _, file := range slices.Sorted(maps.Keys(f)) {
		inside, isInside := strings.CutPrefix(file, dir+"/")
		name, _, isFolder := strings.Cut(inside, "/")
		if isInside && isFolder {
			folders = append(folders, name)
		} else if isInside {
			files = append(files, name)
		}
	}
	return files, slices.Compact(folders)
}

// Now is the time of all that happens.
var Now = time.Date(2030, time.January, 2, 3, 4, 5, 0, time.UTC)

// Record is that of the intent "shop".
type Record struct {
	history.Snapshot
	Files Files
	// Shard gets the next entries.
	Shard string
	// Entries are the whole audit.
	Entries []audit.Entry
}

// NewRecord returns one with a plan, and with an empty audit.
func NewRecord(rows ...state.Row) (*Record, error) {
	plan, err := state.New("Build a shop", rows)
	r := &Record{Files: Files{}, Shard: "ours"}
	r.Clone = "here"
	r.Folder = layout.Folder{Paths: layout.Paths{Space: layout.DefaultSpace, Name: "shop"}, Files: r.Files, ProjectName: "store"}
	r.Plan = plan
	r.Ledger = &history.Ledger{}
	return r, err
}

// Apply does with a rule's writes what a transaction does, and describes them.
func (r *Record) Apply(l writes.List) (described []string, err error) {
	for _, e := range l.Entries {
		line, err := r.log(e)
		if err != nil {
			return nil, err
		}
		described = append(described, line)
	}
	for _, file := range l.Files {
		r.Files[file.Path] = file.Content
		described = append(described, "write "+file.Path+"\n"+file.Content)
	}
	l.EditPlan(r.Plan)
	for _, row := range l.Rows {
		described = append(described, fmt.Sprintf("execute %s: %t", row.Slug, row.Execute))
	}
	for _, field := range l.Fields {
		described = append(described, "set "+field.Name+": "+field.Value)
	}
	for _, registered := range l.Registered {
		described = append(described, "register "+registered.Key+": "+registered.Value)
	}
	return described, nil
}

func (r *Record) log(e writes.Entry) (described string, err error) {
	draft, fact := e.Draft, ""
	if e.Fact != nil {
		name, content, err := r.NextFact(e.Stage, *e.Fact)
		if err != nil {
			return "", err
		}
		r.Files[r.Dir()+"/"+name] = content
		_, withoutID, _ := strings.Cut(content, ",")
		draft = draft.Naming(e.Stage, name, content)
		fact = "\n{" + withoutID
	}
	entry, err := draft.Seal(Now, r.Shard, audit.Origin)
	if err != nil {
		return "", err
	}
	r.note(entry)
	var details []string
	for _, field := range entry.Details() {
		details = append(details, field.Name+": "+field.Value)
	}
	return string(entry.Event) + " " + strings.Join(details, " | ") + fact, nil
}

func (r *Record) note(entry audit.Entry) {
	r.Entries = append(r.Entries, entry)
	for _, slug := range r.Ledger.Note(entry) {
		r.Plan.SetMark(slug, r.Ledger.Stage(slug).Mark)
	}
}

// LogAsOriginal adds an entry as the original writes it, and moves the checkbox as the original would.
func (r *Record) LogAsOriginal(event string, fields map[string]string) error {
	block := fmt.Sprintf("\n## Entry\n**Timestamp**: %s\n**Event**: %s\n", Now.Format(time.RFC3339), event)
	for name, value := range fields {
		block += "**" + name + "**: " + value + "\n"
	}
	entries, err := audit.Parse(r.Shard, block+"\n---\n")
	if err != nil {
		return err
	}
	r.note(entries[0])
	if slug := fields[audit.StageField]; r.Ledger.Stage(slug).Mark != 0 {
		r.Plan.SetMark(slug, r.Ledger.Stage(slug).Mark)
	}
	return nil
}
