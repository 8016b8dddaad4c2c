package engine

import (
	"path/filepath"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/detect"
)

// ReposUnder returns the repositories that the request names, or else the settings. Nil stands for all that belong to the project.
func (r Request) ReposUnder(settings configs.Settings) []string {
	if r.Repos != nil {
		return r.Repos
	}
	return settings.Repos
}

// A survey is what a new intent finds in its project.
type survey struct {
	workspace *workspace.Workspace
	repos     layout.Repos
	found     detect.Project
	source    code.Tree
}

// surveyProject opens the repositories of a new intent, says which they are, and detects what they are made of.
func surveyProject(opener *workspace.Opener, named []string, say func(string)) (survey, error) {
	repo, chosen, err := opener.OpenChosen(named)
	if err != nil {
		return survey{}, err
	}
	if chosen.Created {
		say("This folder was no git repository, and is one now.")
	}
	if chosen.Members != nil {
		say("The work spans these repositories too: " + text.List(chosen.Members) + ".")
	}
	checkout, err := repo.StartingSource()
	if err != nil {
		return survey{}, err
	}
	found, err := repo.Scan(checkout)
	repos := layout.NewRepos(chosen.Members, filepath.Base(opener.Project), found.HasOwnSource)
	for _, left := range chosen.LeftOut {
		say("The repository " + left.Folder + " is left out, since " + left.Why + ".")
		repos.LeftOut = append(repos.LeftOut, left.Folder)
	}
	return survey{workspace: repo, repos: repos, found: found, source: checkout}, err
}

// A gitWriter carries out the part of a transaction that is in git. A transaction that has none opens no repository.
type gitWriter struct{ opener *workspace.Opener }

func (g gitWriter) SetRefs(commits map[string]string) error {
	repo, err := g.opener.Open()
	if err != nil {
		return err
	}
	return repo.SetRefs(commits)
}

func (g gitWriter) Land(change code.Change, repository string) error {
	repo, err := g.opener.Open()
	if err != nil {
		return err
	}
	return repo.Land(change, repository)
}

// scan detects the languages and the build system of a tree that the record names.
func (c *change) scan(tree code.Tree) (detect.Project, error) {
	repo, err := c.engine.workspace.Require(c.tx.Snapshot().Branches(), tree)
	if err != nil {
		return detect.Project{}, err
	}
	return repo.Scan(tree)
}
