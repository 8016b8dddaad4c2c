// Package code is how the record names a project's source.
package code

import (
	"errors"
	"strings"
)

// ErrBlocked means that a path runs through a file, a link or a submodule.
var ErrBlocked = errors.New("runs through a file, a link or a submodule")

// ErrUnstorable means that git refused a file, as when one of its filters fails.
var ErrUnstorable = errors.New("git cannot store a file of this step")

// Tree is the id of a git tree: the project's folder without aidlc/. The empty tree id stands for none.
type Tree string

// Change is the way from one tree to another.
type Change struct{ From, To Tree }

// Empty reports whether the change leaves everything as it was.
func (c Change) Empty() bool { return c.From == c.To }

// String is the change as a field of the audit holds it.
func (c Change) String() string { return strings.TrimSpace(string(c.From + " " + c.To)) }

// ParseChange reads what [Change.String] wrote.
func ParseChange(field string) Change {
	from, to, _ := strings.Cut(field, " ")
	return Change{From: Tree(from), To: Tree(to)}
}

// HasMarkers reports whether a file holds a conflict.
func HasMarkers(content string) bool { return strings.Contains("\n"+content, "\n<<<<<<< ") }

// Reversed is the change that takes this one back.
func (c Change) Reversed() Change { return Change{From: c.To, To: c.From} }
