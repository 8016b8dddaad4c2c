// Package codeline is all of Conductor's git policy: what work starts from, how it meets the person's own changes,
// where it is kept, and how it lands.
//
// It reads the repository and stores objects, which changes nothing that anyone sees. All else it returns as writes:
// facts, moves of refs, and a landing. The record carries those out through [Code.SetRefs] and [Code.Land].
package codeline

import (
	"errors"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/detect"
)

// Code is the source of one project. It opens the repository only when that is needed.
type Code struct {
	project string
	repo    *source.Repo
	views   *source.Views
	scanned scan
}

// A scan is what detection found in one tree.
type scan struct {
	tree  code.Tree
	found detect.Project
}

// New opens nothing yet.
func New(project string) *Code { return &Code{project: project} }

// Open finds the project's repository, and reports whether it had to make one.
func (c *Code) Open() (created bool, err error) {
	if c.repo != nil {
		return false, nil
	}
	repo, err := source.Open(c.project)
	created = errors.Is(err, source.ErrNoRepository)
	if created {
		repo, err = source.Init(c.project)
	}
	if err == nil {
		c.repo = repo
	}
	return created, err
}

// Close ends the git processes.
func (c *Code) Close() {
	if c.views != nil {
		c.views.Close()
	}
	if c.repo != nil {
		c.repo.Close()
	}
}

// need opens the repository, and makes sure that this clone has source that the record names.
func (c *Code) need(branches code.Branches, trees ...code.Tree) error {
	if _, err := c.Open(); err != nil {
		return err
	}
	for _, tree := range trees {
		if !c.repo.Recover(tree) {
			return refusal.New("this clone lacks code that the record names; push the branches %s and aidlc-bolt/* "+
				"from the clone that made it and fetch them here or, if `git gc --prune=now` has taken it, "+
				"do the stage again with `conductor jump`", branches.Intent())
		}
	}
	return nil
}

// Shared reports whether intents can start in another clone or working tree too. The repository must be open.
func (c *Code) Shared() bool { return c.repo.Shared() }

// CurrentBranch is the one that is checked out, or "". The repository must be open.
func (c *Code) CurrentBranch() string { return c.repo.CurrentBranch() }

// Configure sets a key of this clone's git configuration. The repository must be open.
func (c *Code) Configure(key, value string) error { return c.repo.Configure(key, value) }

// SetRefs moves refs, and deletes those with an empty commit.
func (c *Code) SetRefs(commits map[string]string) error {
	if _, err := c.Open(); err != nil {
		return err
	}
	return c.repo.SetRefs(commits)
}

// Land merges a change into the working tree. Doing it twice changes nothing more.
func (c *Code) Land(change code.Change) error {
	if _, err := c.Open(); err != nil {
		return err
	}
	return c.repo.Land(change)
}

// Identity is the person as git knows them, "Name <address>". It is empty if git could only guess.
func (c *Code) Identity() string {
	ident, _ := git.Repo{Dir: c.project}.WithConfig("user.useConfigOnly", "true").Run("var", "GIT_AUTHOR_IDENT")
	return ident[:strings.LastIndex(ident, ">")+1]
}
