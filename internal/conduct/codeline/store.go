package codeline

import (
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// The methods in this file are what judging a result needs. A job with source has opened the repository before.

// IgnoredAdditions returns those of the changed files that a tree lacks, and that git would then ignore.
func (c *Code) IgnoredAdditions(tree code.Tree, files []wire.File) ([]string, error) {
	return c.all.IgnoredAdditions(tree, files)
}

// IsForeign reports whether a path lies in a repository that the intent does not work in, or in the record of one.
func (c *Code) IsForeign(tree code.Tree, file string) bool { return c.all.IsForeign(tree, file) }

// Store returns a tree with some files changed.
func (c *Code) Store(tree code.Tree, files []wire.File) (code.Tree, error) {
	return c.all.Store(tree, files)
}

// Read returns a file of a tree, or "".
func (c *Code) Read(tree code.Tree, file string) string { return c.own.Read(tree, file) }

// ChangedPaths lists the files that a change adds, edits or deletes.
func (c *Code) ChangedPaths(change code.Change) ([]string, error) { return c.own.ChangedPaths(change) }

// MergeText merges two versions of a text. With union, a conflict keeps the lines of both.
func (*Code) MergeText(base, ours, theirs string, union bool) (merged string, clean bool, err error) {
	return git.MergeText(base, ours, theirs, union)
}
