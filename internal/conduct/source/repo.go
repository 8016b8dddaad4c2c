// Package source is the project's code in git: snapshots, merges, commits and landing. When to make each is for
// package codeline to say.
//
// Source is named by trees. A tree here is the project's folder without aidlc/ and without any [Member], wherever
// in its repository the project stands. Only [Repo.AdvanceHead] touches the user's index or HEAD.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/gitdb"
	"github.com/conductor/conductor/internal/format/code"
)

const recordDir = "aidlc"

// ErrNoRepository means that the project is in no git repository, or in one that ignores it.
var ErrNoRepository = errors.New("the project is no git repository")

// Repo is the repository of a project. It is not safe for concurrent use.
type Repo struct {
	*gitdb.DB
	git    git.Repo
	top    string
	prefix string // The project's folder within the repository, with a closing slash.
	index  string
	// gitDir is this working tree's git folder, and common the git folder that all working trees share.
	gitDir, common string
	// excluded are the paths of the project that are no source of this repository: the record, and other repositories.
	excluded []string
	// landingDir is where a landing makes its files, within the project.
	landingDir string
	// start is the commit that the work builds on in place of the person's checkout, or empty.
	start string

	ofProject, ofSurroundings snapshot
	lastSkipped               SkippedFiles
	announced                 map[string]bool // The uncommitted files whose copying the person has been told of.

	objectsSynced time.Time
	lastConfig    struct {
		stamps string
		values config
	}
}

// Open finds the project's repository.
func Open(project string) (*Repo, error) {
	r := &Repo{git: git.Repo{Dir: project}, excluded: []string{recordDir}, landingDir: recordDir + "/" + landingName}
	out, err := r.git.Run("rev-parse", "--path-format=absolute",
		"--show-toplevel",
		"--git-path", "objects",
		"--git-path", "index",
		"--git-common-dir",
		"--git-dir",
		"--show-object-format",
		"--show-prefix")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, ErrNoRepository
	}
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 7 {
		return nil, errors.New("git gave an answer that is not understood; install git 2.38 or newer")
	}
	r.top = lines[0]

	r.index = lines[2]
	r.common = lines[3]
	r.gitDir = lines[4]

	r.prefix = lines[6]
	if r.prefix != "" {
		if _, err := r.git.Run("check-ignore", "-q", "."); err == nil {
			return nil, ErrNoRepository
		}
	}
	r.DB = gitdb.New(git.Repo{Dir: r.top}, git.Objects{Dir: lines[1], SHA256: lines[5] == "sha256"})
	return r, nil
}

// Init makes a project a repository. That is made aside, so that no crash leaves half of one.
func Init(project string) (*Repo, error) {
	aside := filepath.Join(project, recordDir, ".aidlc-new-repository")
	if err := os.RemoveAll(aside); err != nil {
		return nil, err
	}
	defer os.RemoveAll(aside)
	if _, err := (git.Repo{Dir: project}).Run("init", "-q", aside); err != nil {
		return nil, err
	}
	if err := durable.SyncTree(aside); err != nil {
		return nil, err
	}
	// Unlike os.Rename, this takes the place of an empty folder.
	if err := syscall.Rename(aside+"/.git", project+"/.git"); err != nil {
		return nil, fmt.Errorf("%s/.git is no repository: %w; mend it with `git init`, or move it away", project, err)
	}
	if err := durable.Sync(project, aside); err != nil {
		return nil, err
	}
	return Open(project)
}

// ProjectDir is the project's folder within the repository, and is empty if they are the same.
func (r *Repo) ProjectDir() string { return strings.TrimSuffix(r.prefix, "/") }

// Prefix is the project's folder within the repository, with a closing slash. It is empty if the project is the whole repository.
func (r *Repo) Prefix() string { return r.prefix }

// StartFrom has work build on a commit, whatever is checked out. With "" it builds on the working tree.
func (r *Repo) StartFrom(commit string) { r.start = commit }

// Start names the commit that work builds on.
func (r *Repo) Start() string { return cmp.Or(r.start, "HEAD") }

// IsApart reports whether work builds on a commit that [Repo.StartFrom] has named.
func (r *Repo) IsApart() bool { return r.start != "" }

// StartingSource is the source of that commit, or else a snapshot of the working tree.
func (r *Repo) StartingSource() (code.Tree, error) {
	switch {
	case !r.IsApart():
		return r.Snapshot()
	case r.Resolve(r.start) == "":
		return "", refusal.New("this clone lacks the commit %.7s, on which the work builds; get it with `git fetch`", r.start)
	}
	return r.SourceOf(r.start)
}

// HeadStamp changes whenever another branch is checked out.
func (r *Repo) HeadStamp() stamp.Stamp { return stamp.Of(filepath.Join(r.gitDir, "HEAD")) }

// Identity returns the person as git knows them in a folder, "Name <address>". It is empty if git could only guess.
func Identity(project string) string {
	ident, _ := git.Repo{Dir: project}.WithConfig("user.useConfigOnly", "true").Run("var", "GIT_AUTHOR_IDENT")
	return ident[:strings.LastIndex(ident, ">")+1]
}

// IsRecordUntracked reports whether `git status` lists the project's aidlc/ folder, of which git tracks nothing.
func (r *Repo) IsRecordUntracked() bool {
	tracked, err := r.git.Run("ls-files", "--", recordDir)
	untracked, _ := r.git.Run("ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory", "--", recordDir)
	return err == nil && tracked == "" && untracked != ""
}

// ExcludeRecord has this clone's git ignore the project's aidlc/ folder, and returns the file that says so.
func (r *Repo) ExcludeRecord() (file string, err error) {
	file = filepath.Join(r.common, "info", "exclude")
	rules, _ := os.ReadFile(file) // A repository may have none.
	if len(rules) > 0 && !bytes.HasSuffix(rules, []byte("\n")) {
		rules = append(rules, '\n')
	}
	folder := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(r.prefix)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return file, err
	}
	return file, durable.Replace(file, append(rules, "/"+folder+recordDir+"/\n"...), 0o644)
}
