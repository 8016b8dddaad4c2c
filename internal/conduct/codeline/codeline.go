// Package codeline is all of Conductor's git policy: what work starts from, how it meets the person's own changes,
// where it is kept, and how it lands.
//
// It reads the repository and stores objects, which changes nothing that anyone sees. All else it returns as writes:
// facts, moves of refs, and a landing. The record carries those out through [Code.SetRefs] and [Code.Land].
package codeline

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/detect"
)

// Code is the source of one project. It opens the repository only when that is needed.
type Code struct {
	project string
	// members are the folders of the other repositories that belong to it.
	members []string
	// all is for what each repository does by its own rules. own, the project's, has every tree and every ref.
	all     *workspace.Workspace
	own     *source.Repo
	views   atomic.Pointer[source.Views]
	scanned scan
}

// A scan is what detection found in one tree.
type scan struct {
	tree  code.Tree
	found detect.Project
}

// New returns the source of a project, without opening its repository.
func New(project string) *Code { return &Code{project: project} }

// Open finds the project's repository, and reports whether it had to make one.
func (c *Code) Open() (created bool, err error) {
	if c.all != nil {
		return false, nil
	}
	repo, err := source.Open(c.project)
	created = errors.Is(err, source.ErrNoRepository)
	if created {
		repo, err = source.Init(c.project)
	}
	if err != nil {
		return false, err
	}
	if c.all, err = workspace.Join(repo, c.project, c.members); err == nil {
		c.own = repo
	}
	return created, err
}

// SetRepos names the folders of the other repositories that the source includes.
func (c *Code) SetRepos(members []string) {
	if !slices.Equal(members, c.members) {
		c.Close()
		c.members = members
		c.all = nil
		c.own = nil
		c.scanned = scan{}
	}
}

// OpenRepos opens the repositories that a person has named or, with nil, those that belong to the project, and includes them in the
// source.
func (c *Code) OpenRepos(named []string) (chosen workspace.Choice, created bool, err error) {
	if created, err = c.Open(); err != nil {
		return chosen, false, err
	}
	if chosen, err = workspace.Choose(c.own, c.project, named); err != nil {
		return chosen, false, err
	}
	c.SetRepos(chosen.Members)
	_, err = c.Open()
	return chosen, created, err
}

// Close ends the git processes.
func (c *Code) Close() {
	if views := c.views.Swap(nil); views != nil {
		views.Close()
	}
	if c.all != nil {
		c.all.Close()
	}
}

// requireTrees opens the repository, and makes sure that this clone has source that the record names.
func (c *Code) requireTrees(branches code.Branches, trees ...code.Tree) error {
	if _, err := c.Open(); err != nil {
		return err
	}
	for _, tree := range trees {
		if !c.all.Recover(tree) {
			return refusal.New("this clone lacks code that the record names; push the branches %s and aidlc-bolt/* "+
				"of each repository from the clone that made it and fetch them here or, if `git gc --prune=now` has taken it, "+
				"do the stage again with `conductor jump`", branches.Intent())
		}
	}
	return nil
}

// Shared reports whether intents can start in another clone or working tree too. The repository must be open.
func (c *Code) Shared() bool { return c.all.Shared() }

// CurrentBranches are those that are checked out, or "", by each repository's folder. The repository must be open.
func (c *Code) CurrentBranches() map[string]string {
	branches := map[string]string{}
	for _, part := range c.all.Parts() {
		branches[part.Path] = part.CurrentBranch()
	}
	return branches
}

// Configure sets a key of this clone's git configuration. The repository must be open.
func (c *Code) Configure(key, value string) error { return c.own.Configure(key, value) }

// SetRefs moves refs, and deletes those with an empty commit.
func (c *Code) SetRefs(commits map[string]string) error {
	if _, err := c.Open(); err != nil {
		return err
	}
	return c.all.SetRefs(commits)
}

// Land merges a change into the working tree of the repository in a folder. Doing it twice changes nothing more.
func (c *Code) Land(change code.Change, repository string) error {
	if _, err := c.Open(); err != nil {
		return err
	}
	return c.all.Land(change, repository)
}

// Identity is the person as git knows them, "Name <address>". It is empty if git could only guess.
func (c *Code) Identity() string {
	ident, _ := git.Repo{Dir: c.project}.WithConfig("user.useConfigOnly", "true").Run("var", "GIT_AUTHOR_IDENT")
	return ident[:strings.LastIndex(ident, ">")+1]
}
