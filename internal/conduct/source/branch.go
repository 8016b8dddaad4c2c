package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// Commit puts a tree into a commit of the whole repository, on top of parent or, with no parent, of [Repo.Start].
// All that stands outside the project's source is as in that parent, so the commit suits a pull request.
func (r *Repo) Commit(tree code.Tree, message string, at time.Time, parent string) (string, error) {
	parent = cmp.Or(parent, r.Resolve(r.Start()))
	return r.commitOn(tree, message, at, parent, parent)
}

// CommitWithHead is Commit for a tree that holds all changes of [Repo.Start], so that this is a parent too.
// With any other tree, merging the commit would undo those changes.
func (r *Repo) CommitWithHead(tree code.Tree, message string, at time.Time, parent string) (string, error) {
	head := r.Resolve(r.Start())
	if head == "" || parent == "" || r.IsDescendant(parent, head) {
		return r.Commit(tree, message, at, parent)
	}
	if r.prefix == "" {
		return r.commitOn(tree, message, at, head, parent, head)
	}
	// The person may have committed outside the project, on either side.
	fields, err := r.Git.Paths(nil, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", parent, head)
	isOutside := func(file string) bool { return !strings.HasPrefix(file, r.prefix) }
	if len(fields) == 0 || err != nil && slices.ContainsFunc(fields[1:], isOutside) {
		return r.Commit(tree, message, at, parent) // The pull request is where the two must meet.
	}
	surround, err := r.Edit(code.Tree(fields[0]), map[string]git.Entry{r.prefix + recordDir: r.Entry(code.Tree(r.Resolve(head+"^{tree}")), r.prefix+recordDir)})
	if err != nil {
		return "", err
	}
	return r.commitOn(tree, message, at, string(surround), parent, head)
}

// commitOn takes all that is not the project's source from surround, which is a commit or a tree.
func (r *Repo) commitOn(tree code.Tree, message string, at time.Time, surround string, parents ...string) (string, error) {
	var before code.Tree
	if surround != "" {
		before = code.Tree(r.Resolve(surround + "^{tree}"))
	}
	after, err := r.replaceSource(before, tree)
	if err != nil {
		return "", err
	}
	if len(parents) == 1 && after == before {
		return parents[0], nil
	}
	return r.Objects.Commit(string(after), message, at, parents...)
}

// replaceSource is the reverse of SourceOf: it puts a project's source into a tree of the whole repository.
func (r *Repo) replaceSource(whole, source code.Tree) (_ code.Tree, err error) {
	project := source
	for _, path := range r.excluded {
		if kept := r.Entry(whole, r.prefix+path); kept.ID != "" {
			if project, err = r.Put(project, path, kept); err != nil {
				return "", err
			}
		}
	}
	if r.prefix == "" {
		return project, nil
	}
	return r.Edit(whole, map[string]git.Entry{r.ProjectDir(): {Mode: git.Folder, ID: string(project)}})
}

// SetRefs moves refs durably, and deletes those with an empty commit.
func (r *Repo) SetRefs(commits map[string]string) error {
	var script []byte
	for ref, commit := range commits {
		if commit == "" {
			script = fmt.Appendf(script, "delete %s\n", ref)
		} else if r.Resolve(commit) != "" { // If `git gc` has taken it, the ref's next move makes up for this one.
			script = fmt.Appendf(script, "update %s %s\n", ref, commit)
		}
	}
	if script == nil {
		return nil
	}
	if err := r.SyncObjects(); err != nil { // A ref to an object that is lost would stop the person's own git.
		return err
	}
	refs := slices.Collect(maps.Keys(commits))
	asConductor := r.forRefs(refs).With("GIT_COMMITTER_NAME=Conductor", "GIT_COMMITTER_EMAIL=conductor@localhost")
	_, err := asConductor.Pipe(script, "update-ref", "--stdin")
	return cmp.Or(err, r.syncRefs(refs))
}

// Protect makes commits and trees reachable from a ref at once, so that `git gc` keeps them.
func (r *Repo) Protect(ref string, objects []string) error {
	var commits []string
	trees := git.Tree{}
	for _, id := range objects {
		if tree := r.Resolve(id + "^{tree}"); tree == id {
			trees[id] = git.Entry{Mode: git.Folder, ID: id}
		} else if tree != "" {
			commits = append(commits, id)
		}
	}
	tree, err := r.Objects.WriteTree(trees)
	if err != nil {
		return err
	}
	holder, err := r.Objects.Commit(tree, "What an unfinished change needs", time.Time{}, commits...)
	if err != nil {
		return err
	}
	return r.SetRefs(map[string]string{ref: holder})
}

// CheckedOut reports whether any working tree has the branch checked out. Such a branch must not be moved.
func (r *Repo) CheckedOut(ref string) bool {
	if r.Resolve(ref) == "" {
		return false
	}
	lines, _ := r.git.Paths(nil, "worktree", "list", "--porcelain", "-z")
	return slices.Contains(lines, "branch "+ref)
}

// Recover reports whether the repository has a tree, after cutting it out of a fetched commit if another clone made it.
func (r *Repo) Recover(tree code.Tree) bool { return r.Rebuild(tree, r.SourceOf) }
