package source

import (
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/code"
)

// sparseFiles are what a sparse checkout leaves out, by path in the repository. A folder stands for all that it holds.
type sparseFiles struct {
	index   stamp.Stamp
	leftOut map[string]git.Entry
}

func (v *Views) refreshSparse() error {
	r := v.repo
	index := stamp.Of(r.index)
	if !r.config().isOn("core.sparsecheckout") {
		v.sparse = sparseFiles{}
		return nil
	}
	if v.sparse.index == index {
		return nil
	}
	lines, err := r.atTop().Paths(nil, "ls-files", "-z", "-t", "--stage", "--sparse")
	v.sparse = sparseFiles{index: index, leftOut: map[string]git.Entry{}}
	for _, line := range lines {
		if staged, skipped := strings.CutPrefix(line, "S "); skipped {
			file, entry := parseStaged(staged)
			v.sparse.leftOut[strings.TrimSuffix(file, "/")] = entry
		}
	}
	return err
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
