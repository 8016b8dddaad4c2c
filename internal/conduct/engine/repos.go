package engine

import (
	"path/filepath"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/codeline"
	"github.com/conductor/conductor/internal/conduct/workspace"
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

// survey opens the repositories of a new intent, says which they are, and tells what they are made of.
func survey(code *codeline.Code, project string, named []string, say func(string)) (repos layout.Repos, found detect.Project, err error) {
	chosen, created, err := code.OpenRepos(named)
	if err != nil {
		return repos, found, err
	}
	if created {
		say("This folder was no git repository, and is one now.")
	}
	if chosen.Members != nil {
		say("The work spans these repositories too: " + text.List(chosen.Members) + ".")
	}
	found, err = code.ScanCheckout()
	repos = layout.NewRepos(chosen.Members, filepath.Base(project), found.HasOwnSource)
	for _, left := range chosen.LeftOut {
		say("The repository " + left.Folder + " is left out, since " + left.Why + ".")
		repos.LeftOut = append(repos.LeftOut, left.Folder)
	}
	return repos, found, err
}

// likelyMembers is for a plan, which must not make the project a repository in order to look.
func likelyMembers(project string, named []string) []string {
	if named == nil {
		return workspace.DefaultRepos(project)
	}
	return text.SortedSet(slices.DeleteFunc(slices.Clone(named), func(name string) bool { return name == "." }))
}
