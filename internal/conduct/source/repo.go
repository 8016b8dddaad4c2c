// Package source is the project's code in git: snapshots, merges, commits and landing. When to make each is for
// package codeline to say.
//
// Source is named by trees. A tree here is the project's folder without aidlc/, wherever in its repository
// the project stands. Nothing in this package touches the user's index, HEAD or stash.
package source

import (
	"errors"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

const recordDir = "aidlc"

// ErrNoRepository means that the project is in no git repository, or in one that ignores it.
var ErrNoRepository = errors.New("the project is no git repository")

// Repo is the repository of a project. Only [Repo.Pack] may be called concurrently.
type Repo struct {
	git     git.Repo
	objects git.Objects
	reader  *git.Reader
	top     string
	prefix  string // The project's folder within the repository, with a closing slash.
	index   string
	common  string // The git folder that all working trees share.

	// lastSnapshot holds as long as the index and the dirty files keep their stamps.
	lastSnapshot struct {
		stamps string
		tree   code.Tree
	}
	// history is what filterHistory made of head.
	history struct {
		head, commit string
		tree         code.Tree
	}
}

// Open finds the project's repository.
func Open(project string) (*Repo, error) {
	r := &Repo{git: git.Repo{Dir: project}}
	out, err := r.git.Run("rev-parse", "--path-format=absolute",
		"--show-toplevel",
		"--git-path", "objects",
		"--git-path", "index",
		"--git-common-dir",
		"--show-object-format",
		"--show-prefix")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, ErrNoRepository
	}
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 6 {
		return nil, errors.New("git gave an answer that is not understood; install git 2.38 or newer")
	}
	r.top = lines[0]
	r.objects.Dir = lines[1]
	r.index = lines[2]
	r.common = lines[3]
	r.objects.SHA256 = lines[4] == "sha256"
	r.prefix = lines[5]
	if r.prefix != "" {
		if _, err := r.git.Run("check-ignore", "-q", "."); err == nil {
			return nil, ErrNoRepository
		}
	}
	r.reader, err = r.git.NewReader()
	return r, err
}

// Init makes a project a repository.
func Init(project string) (*Repo, error) {
	if _, err := (git.Repo{Dir: project}).Run("init", "-q"); err != nil {
		return nil, err
	}
	return Open(project)
}

// Close ends the repository's git process.
func (r *Repo) Close() { r.reader.Close() }

// Resolve returns the object that a revision names, or "".
func (r *Repo) Resolve(revision string) string {
	id, _, _ := r.reader.Read(revision)
	return id
}

// Has reports whether a tree holds a path or, for "", whether this clone has the tree.
func (r *Repo) Has(tree code.Tree, path string) bool { return r.Resolve(string(tree)+":"+path) != "" }

// Read returns a file of a tree, or "".
func (r *Repo) Read(tree code.Tree, file string) string {
	_, body, _ := r.reader.Read(string(tree) + ":" + file)
	return string(body)
}

// Files lists a tree.
func (r *Repo) Files(tree code.Tree) ([]string, error) {
	return r.git.Paths(nil, "ls-tree", "-r", "-z", "--name-only", "--full-tree", string(tree))
}

// atTop keeps git from reading a tree's paths as relative to the project's folder.
func (r *Repo) atTop() git.Repo { return git.Repo{Dir: r.top} }
