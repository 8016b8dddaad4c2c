package view

import (
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/text"
)

// withoutProjectCopies takes off a list of changes the folders in which an agent has checked the project out again, and names those.
func (v *View) withoutProjectCopies(changed []string) (rest, folders []string) {
	for _, file := range changed {
		if path.Base(file) == ".git" && !inGitDir(file) && v.isCheckoutOfProject(file) {
			folders = append(folders, path.Dir(file))
		}
	}
	return slices.DeleteFunc(changed, func(file string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return within(file, folder) })
	}), folders
}

// isCheckoutOfProject reports whether a .git is that of a working tree or of a clone of the view's own repository.
func (v *View) isCheckoutOfProject(gitDir string) bool {
	const longest = 4096
	return strings.Contains(v.Text(gitDir, longest), "/.git/worktrees/") ||
		strings.Contains(v.Text(gitDir+"/objects/info/alternates", longest), v.store.Objects())
}

// NoteLent says that a file which the worker has put in the view is one of the person's ignored files.
func (v *View) NoteLent(file string) {
	data, _ := v.root.Read(file, wire.MaxFile) // A result can hold no larger file.
	v.given[file] = text.Hash(data)
}

// isCopyOfGiven reports whether a new file is one that `copy` gave, and that has left its ignore rule behind, as when its folder is renamed.
func (v *View) isCopyOfGiven(file string) bool {
	if len(v.given) == 0 || !v.tracker.isFile(file) {
		return false
	}
	for given, hash := range v.given {
		if path.Base(given) != path.Base(file) {
			continue
		}
		data, _ := v.root.Read(file, wire.MaxFile) // One that cannot be read is named when it is collected.
		if moved := !v.tracker.isFolder(path.Dir(given)); len(data) > 0 && (moved || text.Hash(data) == hash) {
			tracked, _ := v.git().Run("--literal-pathspecs", "ls-files", "--", file) // Without an answer, the file stays out.
			return tracked == ""
		}
	}
	return false
}
