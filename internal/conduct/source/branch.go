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

// Commit puts a tree into a commit of the whole repository, on top of parent or, with no parent, of HEAD.
// All that stands outside the project's source is as in that parent, so the commit suits a pull request.
func (r *Repo) Commit(tree code.Tree, message string, at time.Time, parent string) (string, error) {
	parent = cmp.Or(parent, r.Resolve("HEAD"))
	return r.commitOn(tree, message, at, parent, parent)
}

// CommitWithHead is Commit for a tree that holds all of HEAD's changes, so that HEAD is a parent too.
// With any other tree, merging the commit would undo those changes.
func (r *Repo) CommitWithHead(tree code.Tree, message string, at time.Time, parent string) (string, error) {
	head := r.Resolve("HEAD")
	if head == "" || parent == "" || r.IsDescendant(parent, head) {
		return r.Commit(tree, message, at, parent)
	}
	if r.prefix == "" {
		return r.commitOn(tree, message, at, head, parent, head)
	}
	// The person may have committed outside the project, on either side.
	fields, err := r.atTop().Paths(nil, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", parent, head)
	isOutside := func(file string) bool { return !strings.HasPrefix(file, r.prefix) }
	if len(fields) == 0 || err != nil && slices.ContainsFunc(fields[1:], isOutside) {
		return r.Commit(tree, message, at, parent) // The pull request is where the two must meet.
	}
	surround, err := r.Edit(code.Tree(fields[0]), map[string]git.Entry{r.prefix + recordDir: r.entry(code.Tree(r.Resolve(head+"^{tree}")), r.prefix+recordDir)})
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
	return r.objects.Commit(string(after), message, at, parents...)
}

// replaceSource is the reverse of SourceOf: it puts a project's source into a tree of the whole repository.
func (r *Repo) replaceSource(whole, source code.Tree) (_ code.Tree, err error) {
	project := source
	for _, path := range r.apart {
		if kept := r.entry(whole, r.prefix+path); kept.ID != "" {
			if project, err = r.put(project, path, kept); err != nil {
				return "", err
			}
		}
	}
	if r.prefix == "" {
		return project, nil
	}
	return r.Edit(whole, map[string]git.Entry{r.projectDir(): {Mode: git.Folder, ID: string(project)}})
}

// Branch returns the commit of a branch or, in a clone that has only fetched it, of a remote's.
func (r *Repo) Branch(name string) string {
	if commit := r.Resolve("refs/heads/" + name); commit != "" {
		return commit
	}
	fetched, _ := r.git.Run("for-each-ref", "--count=1", "--format=%(objectname)", "refs/remotes/*/"+name)
	return fetched
}

// ByConductor reports whether Conductor made a commit, and nobody has amended it.
func (r *Repo) ByConductor(commit string) bool {
	_, body, _ := r.reader.Read(commit)
	return git.ByConductor(body)
}

// Message returns a commit's message, or "".
func (r *Repo) Message(commit string) string {
	_, body, _ := r.reader.Read(commit)
	return parseCommit(string(body)).message
}

// Annotate makes a commit that follows another, and changes no file.
func (r *Repo) Annotate(commit, message string, at time.Time) (string, error) {
	return r.objects.Commit(r.Resolve(commit+"^{tree}"), message, at, commit)
}

// IsDescendant reports whether a commit is another, or comes after it.
func (r *Repo) IsDescendant(commit, ancestor string) bool {
	if commit == ancestor {
		return true
	}
	_, err := r.git.Run("merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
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
	tree, err := r.objects.WriteTree(trees)
	if err != nil {
		return err
	}
	holder, err := r.objects.Commit(tree, "What an unfinished change needs", time.Time{}, commits...)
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

// Recover makes sure that a tree is there. In another clone it must first be cut out of a fetched commit.
func (r *Repo) Recover(tree code.Tree) bool {
	if r.Resolve(string(tree)) != "" {
		return true
	}
	return slices.ContainsFunc(r.CommitsOfIntents(), func(commit string) bool {
		found, _ := r.SourceOf(commit)
		return found == tree
	})
}

// CommitsOfIntents lists the latest commits on the branches of all intents, fetched ones too.
func (r *Repo) CommitsOfIntents() []string {
	commits, _ := r.git.Run("rev-list", "--max-count=2000", "--branches=aidlc*", "--remotes=*/aidlc*")
	return strings.Fields(commits)
}

// TreeOfTrees returns a tree that holds these as its folders, or "" if the one given does so already.
// Those that this clone lacks are left out.
func (r *Repo) TreeOfTrees(holder string, trees []code.Tree) (string, error) {
	held, _ := r.folder(holder) // One that cannot be read is replaced.
	wanted, lacksAny := git.Tree{}, false
	for _, tree := range trees {
		_, isHeld := held[string(tree)]
		if isHeld || r.Resolve(string(tree)) != "" {
			wanted[string(tree)] = git.Entry{Mode: git.Folder, ID: string(tree)}
			lacksAny = lacksAny || !isHeld
		}
	}
	if !lacksAny {
		return "", nil
	}
	return r.objects.WriteTree(wanted)
}

// intentTrailer names, in each commit on an intent's branches, the intent that made it.
const intentTrailer = "Intent"

// WithTrailer returns a commit message with the intent's trailer.
func WithTrailer(message, intent string) string {
	return message + "\n\n" + intentTrailer + ": " + intent
}

// HasOtherIntents reports whether a branch's head has commits that Conductor made for another intent, beyond those
// of a known commit, which may be empty, and of the person's own history.
func (r *Repo) HasOtherIntents(head, known, intent string) bool {
	args := []string{"log", "--first-parent", "--no-show-signature", "--committer=<conductor@localhost>", "-z",
		"--format=by %(trailers:key=" + intentTrailer + ",valueonly,separator=%x20)", head}
	for _, commit := range []string{r.Resolve(known), r.Resolve("HEAD")} {
		if commit != "" {
			args = append(args, "^"+commit)
		}
	}
	makers, _ := r.git.Paths(nil, append(args, "--")...)
	return slices.ContainsFunc(makers, func(maker string) bool { return maker != "by "+intent })
}

// LastByConductor returns the latest commit up to head that Conductor made, or "".
func (r *Repo) LastByConductor(head string) string {
	commit, _ := r.git.Run("rev-list", "--first-parent", "--max-count=1", "--committer=<conductor@localhost>", head, "--")
	return commit
}

// RefsBelow lists the refs that have some names, or lie below them.
func (r *Repo) RefsBelow(names ...string) ([]string, error) {
	listed, err := r.git.Run(append([]string{"for-each-ref", "--format=%(refname)"}, names...)...)
	return strings.Fields(listed), err
}
