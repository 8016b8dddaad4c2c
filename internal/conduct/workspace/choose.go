package workspace

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
)

// Choice is which of the repositories within a project a new intent works in.
type Choice struct {
	Members []string
	LeftOut []LeftOut
	// Created is true if the project was no repository, and has been made one.
	Created bool
}

// LeftOut is a repository that agents cannot change.
type LeftOut struct{ Folder, Why string }

// Choose takes the repositories that a person has named or, if they have named none, each immediate subfolder that is one,
// and each submodule that is checked out. The name "." stands for the project's own, which is always taken.
func Choose(own *source.Repo, project string, named []string) (c Choice, err error) {
	w := withoutMembers(own, project)
	defer func() {
		for _, m := range w.Members() {
			m.Close()
		}
	}()
	usual, others := find(own, project)
	picked, err := pick(project, named, slices.Concat(usual, others))
	if err != nil {
		return c, err
	}
	if named == nil {
		picked = slices.Clone(usual)
	}
	for _, above := range usual { // Git reaches a submodule only through the repository that has it.
		if slices.ContainsFunc(picked, func(folder string) bool { return folder != above && code.Within(folder, above) }) {
			picked = append(picked, above)
		}
	}
	for _, folder := range text.SortedSet(slices.Concat(usual, others, picked)) {
		if above, inside := w.ParentOf(folder); above.TracksFilesIn(inside) {
			continue // Agents see its files as those of any folder.
		}
		switch why := w.tryAdd(project, folder, slices.Contains(picked, folder)); {
		case why == nil:
			c.Members = append(c.Members, folder)
		case named != nil && slices.Contains(picked, folder):
			return c, refusal.Misuse("the repository %s cannot be part of an intent: %w", folder, why)
		default:
			c.LeftOut = append(c.LeftOut, LeftOut{folder, why.Error()})
		}
	}
	return c, nil
}

// tryAdd adds a member, without a change to any other, or says why it is left out.
func (w *Workspace) tryAdd(project, folder string, picked bool) error {
	m, err := source.OpenMember(project, folder)
	switch {
	case errors.Is(err, source.ErrNoRepository):
		return errors.New("it is not checked out; `git submodule update --init` does that")
	case err != nil:
		return err
	case strings.ContainsFunc(folder, func(r rune) bool { return r < ' ' || strings.ContainsRune(`,"\`, r) }) || folder != strings.TrimSpace(folder):
		err = errors.New("its name has a comma, a quote or the like; rename the folder")
	case m.LacksFiles():
		err = errors.New("it is a partial clone that lacks some of its files; `git sparse-checkout disable` fetches them")
	default:
		err = w.admits(m)
	}
	if err == nil && !picked {
		err = errors.New("it was not chosen; name it in --repos to work in it")
	}
	if err != nil {
		m.Close()
		return err
	}
	w.parts = append(w.parts, m)
	return nil
}

// find lists the repositories that belong to a project unasked, and those that must be named.
func find(own *source.Repo, project string) (usual, others []string) {
	folders, links := topLevelRepos(project)
	return withSubmodules(project, text.SortedSet(append(folders, own.Submodules()...))), append(links, own.UntrackedRepositories()...)
}

// LikelyMembers is [Choose] for a plan, which must not make the project a repository in order to look.
func LikelyMembers(project string, named []string) ([]string, error) {
	known := DefaultRepos(project)
	if named == nil {
		return known, nil
	}
	if own, err := source.Open(project); err == nil {
		usual, others := find(own, project)
		known = slices.Concat(usual, others)
		own.Close()
	}
	picked, err := pick(project, named, known)
	return text.SortedSet(picked), err
}

// DefaultRepos lists the repositories that a project is likely to have an intent work in. It works in a folder that is no repository too.
func DefaultRepos(project string) []string {
	folders, _ := topLevelRepos(project)
	if own, err := source.Open(project); err == nil {
		folders = append(folders, own.Submodules()...)
		own.Close()
	}
	return slices.DeleteFunc(withSubmodules(project, text.SortedSet(folders)), func(folder string) bool {
		return !source.IsRepository(filepath.Join(project, folder))
	})
}

// topLevelRepos lists the project's immediate subfolders that are repositories. Links are kept apart, since one that came with a clone
// may lead anywhere.
func topLevelRepos(project string) (folders, links []string) {
	entries, _ := os.ReadDir(project) // Whoever uses the project meets the error.
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case name == layout.Root || name == "node_modules" || strings.HasPrefix(name, ".") || !source.IsRepository(filepath.Join(project, name)):
		case entry.IsDir():
			folders = append(folders, name)
		default:
			links = append(links, name)
		}
	}
	return folders, links
}

// withSubmodules adds to some repositories their own submodules, at any depth.
func withSubmodules(project string, folders []string) (all []string) {
	for _, folder := range folders {
		all = append(all, folder)
		if m, err := source.OpenMember(project, folder); err == nil {
			all = append(all, withSubmodules(project, FromProject(m, m.Submodules()))...)
			m.Close()
		}
	}
	return all
}

// pick reads a person's names for repositories.
func pick(project string, named, known []string) (folders []string, err error) {
	for _, name := range named {
		folder := path.Clean(strings.TrimSpace(name))
		if folder == "." {
			continue
		}
		alike := slices.DeleteFunc(slices.Clone(known), func(other string) bool { return !strings.EqualFold(other, folder) && path.Base(other) != folder })
		if len(alike) == 1 && !source.IsRepository(filepath.Join(project, folder)) {
			folder = alike[0]
		}
		if !slices.Contains(known, folder) && (!filepath.IsLocal(folder) || code.Within(folder, layout.Root) || !source.IsRepository(filepath.Join(project, folder))) {
			return nil, refusal.Misuse("%q is no repository within this project; choose among %s, where . is the project's own alone",
				name, text.List(append([]string{"."}, text.SortedSet(known)...)))
		}
		folders = append(folders, folder)
	}
	return folders, nil
}
