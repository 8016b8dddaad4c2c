package workspace

import (
	"fmt"
	"slices"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
)

// Snapshot returns the working trees as they stand.
func (w *Workspace) Snapshot() (code.Tree, error) { return w.SnapshotWith(nil) }

// StartFrom names the commit that work builds on in each repository, by its folder. In any other, it builds on the working tree.
func (w *Workspace) StartFrom(commits map[string]string) {
	for _, part := range w.parts {
		part.StartFrom(commits[part.Path])
	}
}

// StartingSource is [source.Repo.StartingSource] of all repositories.
func (w *Workspace) StartingSource() (code.Tree, error) {
	return w.Assemble(func(part source.Member) (code.Tree, error) { return part.StartingSource() })
}

// SnapshotWith is Snapshot, and also holds those of these files that git does not look at.
func (w *Workspace) SnapshotWith(files []string) (code.Tree, error) {
	return w.Assemble(func(part source.Member) (code.Tree, error) { return part.SnapshotWith(w.Inside(part, files)) })
}

// IsForeign reports whether a path is no source of the intent: it is in a repository that was left out, or in a member's own record.
func (w *Workspace) IsForeign(tree code.Tree, file string) bool {
	index, inside := w.ownerOf(file)
	part := w.parts[index]
	own, err := w.PartOf(tree, part)
	return index > 0 && code.Within(inside, layout.Root) || err == nil && part.OtherRepositoryAbove(own, inside) != ""
}

// Store returns a tree with an agent's changes, each stored by the rules of its own repository.
func (w *Workspace) Store(tree code.Tree, files []wire.File) (code.Tree, error) {
	shares, err := w.filesByRepo(tree, files)
	if err != nil {
		return "", err
	}
	return w.Assemble(func(part source.Member) (code.Tree, error) {
		own, err := w.PartOf(tree, part)
		if err != nil || len(shares[part.Path]) == 0 {
			return own, err
		}
		stored, err := part.Store(own, shares[part.Path])
		if err == nil && part.Path != "" && stored != own && part.IsEmpty(stored) {
			err = fmt.Errorf("%w: this step deletes every file of that repository; leave its folder as it is, "+
				"and say in your summary if the person should remove or rename it", code.ErrUnstorable)
		}
		return stored, err
	})
}

// IgnoredAdditions returns the new files among an agent's that their own repository would ignore.
func (w *Workspace) IgnoredAdditions(tree code.Tree, files []wire.File) (ignored []string, err error) {
	shares, _ := w.filesByRepo(tree, files) // Store refuses what has no place.
	for _, part := range w.parts {
		own, err := w.PartOf(tree, part)
		if err != nil {
			return nil, err
		}
		found, err := part.IgnoredAdditions(own, shares[part.Path])
		if err != nil {
			return nil, WrapError(part, err)
		}
		ignored = append(ignored, FromProject(part, found)...)
	}
	return ignored, nil
}

// filesByRepo gives each repository, by its folder, its own files under its own names.
func (w *Workspace) filesByRepo(tree code.Tree, files []wire.File) (map[string][]wire.File, error) {
	shares := map[string][]wire.File{}
	for _, file := range files {
		if at := slices.IndexFunc(w.Members(), func(m source.Member) bool { return code.Within(m.Path, file.Path) }); at >= 0 {
			if file.Deleted {
				continue
			}
			return nil, fmt.Errorf("%w: %s would take the place of the repository %s; leave that folder a folder",
				code.ErrUnstorable, file.Path, w.Members()[at].Path)
		}
		if file.Path == ".gitignore" && len(w.parts) > 1 && !file.Link {
			file.Data = code.WithoutViewRules(file.Data)
			file.Deleted = file.Deleted || len(file.Data) == 0 && !w.Has(tree, file.Path)
		}
		owner, inside := w.ownerOf(file.Path)
		formerOwner, original := w.ownerOf(file.Original)
		if file.Original != "" && formerOwner != owner {
			return nil, fmt.Errorf("%w: %s is too large to move to another repository; leave it where it is", code.ErrUnstorable, file.Original)
		}
		file.Path = inside
		file.Original = original
		shares[w.parts[owner].Path] = append(shares[w.parts[owner].Path], file)
	}
	return shares, nil
}
