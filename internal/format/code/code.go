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

// Tree is the id of a git tree: the project's folder without aidlc/, and with the intent's other repositories as plain
// folders. The empty tree id stands for none.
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

// Trail is some source, with the changes by which one piece of work has made it so.
type Trail struct {
	// Work ends in the source. Merged is what the same work had changed before, which Work starts from.
	Work   Change
	Merged []Change
	// Revision is the work's last revision, if it has had one.
	Revision []Change
}

// Changed reports whether the work has changed anything.
func (t Trail) Changed() bool { return !t.Work.Empty() || len(t.Merged) > 0 }

// At is the trail of source that no work has changed.
func At(tree Tree) Trail { return Trail{Work: Change{From: tree, To: tree}} }

// Within reports whether a path is a folder, or lies below it. The empty folder holds all.
func Within(path, folder string) bool {
	return folder == "" || path == folder || strings.HasPrefix(path, folder+"/")
}

// RepositoryName is how people are told of the repository in a folder of the project. The project's own has the empty folder, or ".".
func RepositoryName(folder string) string {
	if folder == "" || folder == "." {
		return "the workspace"
	}
	return folder
}

// RepositoryNames is RepositoryName for several.
func RepositoryNames(folders []string) (names []string) {
	for _, folder := range folders {
		names = append(names, RepositoryName(folder))
	}
	return names
}

// A Merger merges two trees that began as base, and names the files in conflict.
type Merger interface {
	Merge(base, ours, theirs Tree) (merged Tree, conflicts []string, err error)
}

// Lacks reports whether a tree has nothing of a change, so that taking the change back would do nothing.
func Lacks(m Merger, tree Tree, change Change) (bool, error) {
	without, conflicts, err := m.Merge(change.To, tree, change.From)
	return without == tree && len(conflicts) == 0, err
}

// A Patch is a change as text, with the tree that it leads to.
type Patch struct {
	Text string
	To   Tree
}
