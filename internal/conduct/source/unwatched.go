package source

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/code"
)

// skippedFiles are the files that git was told not to look at, by path in the repository, as the index has them.
type skippedFiles struct {
	index stamp.Stamp
	// leftOut are those that a sparse checkout leaves out. A folder stands for all that it holds.
	leftOut map[string]git.Entry
	// assumed are the others, which the person may have changed for themselves.
	assumed map[string]git.Entry
}

// unwatched reads the index again whenever it has changed.
func (r *Repo) unwatched() (skippedFiles, error) {
	index := stamp.Of(r.index)
	if r.lastUnwatched.index == index {
		return r.lastUnwatched, nil
	}
	lines, err := r.atTop().Paths(nil, "ls-files", "-z", "-v", "--stage", "--sparse")
	if err != nil {
		return skippedFiles{}, err
	}
	found := skippedFiles{index: index, leftOut: map[string]git.Entry{}, assumed: map[string]git.Entry{}}
	for _, line := range lines {
		// A tag in lower case marks assume-unchanged, and S marks skip-worktree.
		tag, staged, _ := strings.Cut(line, " ")
		if tag != "S" && tag == strings.ToUpper(tag) {
			continue
		}
		if file, entry := parseStaged(staged); strings.HasSuffix(file, "/") || !r.onDisk(file).Exists() {
			found.leftOut[strings.TrimSuffix(file, "/")] = entry
		} else {
			found.assumed[file] = entry
		}
	}
	r.lastUnwatched = found
	return found, nil
}

// leftOut picks those of the project's files that the index has, and that a sparse checkout leaves out.
func (r *Repo) leftOut(files []string) (map[string]git.Entry, error) {
	if len(files) == 0 || !r.config().isOn("core.sparsecheckout") {
		return nil, nil
	}
	all, err := r.unwatched()
	picked := map[string]git.Entry{}
	for _, file := range files {
		entry := all.leftOut[r.prefix+file]
		for dir := range foldersAbove(r.prefix + file) {
			if folder, isLeftOut := all.leftOut[dir]; isLeftOut {
				entry = r.entry(code.Tree(folder.ID), strings.TrimPrefix(r.prefix+file, dir+"/"))
			}
		}
		if entry.ID != "" && !r.onDisk(r.prefix+file).Exists() {
			picked[file] = entry
		}
	}
	return picked, err
}

// withOwnVersions gives a view the person's own text of each assumed file that the work has not changed.
func (v *Views) withOwnVersions(s viewTree, stored code.Tree) (_ viewTree, err error) {
	own := map[string]git.Entry{}
	for file, entry := range v.sparse.assumed {
		found := v.repo.onDisk(file)
		if !isPlain(entry) || v.entry(stored, file) != entry || !found.Exists() || found.Link() || found.Folder() || found.Size() > largeFile {
			continue
		}
		content, err := os.ReadFile(filepath.Join(v.repo.top, file))
		if err != nil {
			return viewTree{}, err
		}
		if entry.ID, err = v.Blob(content); err != nil {
			return viewTree{}, err
		}
		own[file] = entry
	}

	s.tree, err = v.Edit(s.tree, own)
	return s, err
}

// withoutSparse removes what the checkout leaves out, but keeps whatever the work has put there.
func (v *Views) withoutSparse(whole code.Tree) (code.Tree, error) {
	edits := map[string]git.Entry{}
	for file, leftOut := range v.sparse.leftOut {
		if err := v.removeSame(file, v.entry(whole, file), leftOut, edits); err != nil {
			return "", err
		}
	}
	return v.Edit(whole, edits)
}

// removeSame adds the edits that remove all that two versions of a file or a folder have in common.
func (v *Views) removeSame(file string, now, then git.Entry, edits map[string]git.Entry) error {
	if now.ID == then.ID {
		edits[file] = git.Entry{}
		return nil
	}
	if now.Mode != git.Folder || strings.TrimPrefix(then.Mode, "0") != git.Folder {
		return nil
	}
	inside, err := v.folder(then.ID)
	if err != nil {
		return err
	}
	for name, entry := range inside {
		if err := v.removeSame(file+"/"+name, v.entry(code.Tree(now.ID), name), entry, edits); err != nil {
			return err
		}
	}
	return nil
}
