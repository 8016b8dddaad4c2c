package codeline

import (
	"slices"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// The methods in this file are what judging a result needs. A job with source has opened the repository before.

// IgnoredAdditions returns those of the paths that a tree lacks and that git ignores.
func (c *Code) IgnoredAdditions(tree code.Tree, paths []string) []string {
	return c.repo.Ignored(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return c.repo.Has(tree, path) }))
}

// Store returns a tree with some files changed.
func (c *Code) Store(tree code.Tree, files []bus.File) (code.Tree, error) {
	entries := map[string]git.Entry{}
	for _, file := range files {
		if file.Deleted {
			entries[file.Path] = git.Entry{}
			continue
		}
		id, err := c.repo.Blob(file.Data)
		if err != nil {
			return "", err
		}
		entries[file.Path] = git.Entry{Mode: modeOf(file), ID: id}
	}
	return c.repo.Edit(tree, entries)
}

func modeOf(file bus.File) string {
	switch {
	case file.Link:
		return git.Link
	case file.Executable:
		return git.Executable
	}
	return git.File
}

// Read returns a file of a tree, or "".
func (c *Code) Read(tree code.Tree, file string) string { return c.repo.Read(tree, file) }

// ChangedPaths lists the files that a change adds, edits or deletes.
func (c *Code) ChangedPaths(change code.Change) (paths []string, err error) {
	files, err := c.repo.Changes(change)
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths, err
}

// MergeText merges two versions of a text. With union, a conflict keeps the lines of both.
func (*Code) MergeText(base, ours, theirs string, union bool) (merged string, clean bool, err error) {
	return git.MergeText(base, ours, theirs, union)
}
