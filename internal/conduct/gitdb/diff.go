package gitdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// FileChange is one path that differs between two trees. A side that lacks the path has an empty id.
type FileChange struct {
	Path     string
	From, To git.Entry
}

// Added reports whether the path is new.
func (c FileChange) Added() bool { return c.From.ID == "" }

// Deleted reports whether the path is gone.
func (c FileChange) Deleted() bool { return c.To.ID == "" }

// ChangedPaths lists the files that a change adds, edits or deletes, in order.
func (db *DB) ChangedPaths(change code.Change) (paths []string, err error) {
	changes, err := db.Changes(change)
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	slices.Sort(paths)
	return paths, err
}

// Changes lists the files that differ between the two trees of a change. A rename is a deletion and an addition.
func (db *DB) Changes(change code.Change) ([]FileChange, error) {
	if change.Empty() {
		return nil, nil
	}
	fields, err := db.Git.Paths(nil, "diff-tree", "-r", "-z", "--no-renames", string(change.From), string(change.To))
	var changes []FileChange
	for i := 0; i+1 < len(fields); i += 2 {
		changes = append(changes, parseChange(fields[i], fields[i+1]))
	}
	return changes, err
}

// parseChange reads git's raw format: ":from-mode to-mode from-id to-id status".
func parseChange(raw, path string) FileChange {
	side := func(mode, id string) git.Entry {
		if mode == "000000" {
			return git.Entry{}
		}
		return git.Entry{Mode: mode, ID: id}
	}
	parts := strings.Fields(raw[1:])
	return FileChange{Path: path, From: side(parts[0], parts[2]), To: side(parts[1], parts[3])}
}

// Stat sums up the difference between two trees.
func (db *DB) Stat(change code.Change) (string, error) {
	out, err := db.Git.Run("diff-tree", "-r", "-M", "--shortstat", string(change.From), string(change.To))
	return strings.TrimSpace(out), err
}

// WrittenPaths lists the files that a change adds or edits.
func (db *DB) WrittenPaths(change code.Change) (paths []string, err error) {
	files, err := db.Changes(change)
	for _, file := range files {
		if !file.Deleted() {
			paths = append(paths, file.Path)
		}
	}
	return paths, err
}

// Size measures a change. A binary file counts as no lines.
func (db *DB) Size(change code.Change) (size code.Size, err error) {
	out, err := db.Git.Run("diff-tree", "-r", "-M", "--numstat", string(change.From), string(change.To))
	for line := range strings.Lines(out) {
		var added, removed int
		_, _ = fmt.Sscan(line, &added, &removed) // A binary file has dashes.
		size.Files++
		size.Added += added
		size.Removed += removed
	}
	return size, err
}
