package source

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/git"
)

// Commit puts a tree into a commit of the whole repository, on top of parent or, with no parent, of HEAD.
// All that stands outside the project's source is as in HEAD, so the commit suits a pull request.
func (r *Repo) Commit(tree, message string, at time.Time, parent string) (string, error) {
	if record := r.Resolve("HEAD:" + r.prefix + recordDir); record != "" {
		var err error
		if tree, err = r.Edit(tree, map[string]git.Entry{recordDir: {Mode: git.Folder, ID: record}}); err != nil {
			return "", err
		}
	}
	if r.prefix != "" {
		var err error
		if tree, err = r.Edit(r.Resolve("HEAD^{tree}"), map[string]git.Entry{strings.TrimSuffix(r.prefix, "/"): {Mode: git.Folder, ID: tree}}); err != nil {
			return "", err
		}
	}
	head := r.Resolve("HEAD")
	parents := []string{cmp.Or(parent, head)}
	if parent != "" && head != "" && !r.descends(parent, head) {
		parents = append(parents, head)
	}
	if len(parents) == 1 && parents[0] != "" && r.Resolve(parents[0]+"^{tree}") == tree {
		return parents[0], nil
	}
	commit, err := r.objects.Commit(tree, message, at, parents...)
	r.lineage = [2]string{commit, head}
	return commit, err
}

func (r *Repo) descends(commit, ancestor string) bool {
	if commit == ancestor || r.lineage == [2]string{commit, ancestor} {
		return true
	}
	_, err := r.git.Run("merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

// SetRefs moves refs, and deletes those with an empty commit.
func (r *Repo) SetRefs(commits map[string]string) error {
	var script []byte
	for ref, commit := range commits {
		if commit == "" {
			script = fmt.Appendf(script, "delete %s\n", ref)
		} else {
			script = fmt.Appendf(script, "update %s %s\n", ref, commit)
		}
	}
	if script == nil {
		return nil
	}
	_, err := r.git.With("GIT_COMMITTER_NAME=Conductor", "GIT_COMMITTER_EMAIL=conductor@localhost").Pipe(script, "update-ref", "--stdin")
	return err
}

// CheckedOut reports whether a working tree has the branch checked out, so that moving it would pull the ground from under it.
func (r *Repo) CheckedOut(ref string) bool {
	head, _ := os.ReadFile(filepath.Join(filepath.Dir(r.index), "HEAD"))
	return strings.TrimSpace(string(head)) == "ref: "+ref
}

// Recover makes sure that a tree is there. In another clone it must first be cut out of a fetched commit.
func (r *Repo) Recover(tree string) bool {
	if r.Resolve(tree) != "" {
		return true
	}
	commits, _ := r.git.Run("rev-list", "--max-count=2000", "--branches=aidlc*", "--remotes=*/aidlc*")
	for commit := range strings.FieldsSeq(commits) {
		if found, _ := r.projectOf(commit); found == tree {
			return true
		}
	}
	return false
}
