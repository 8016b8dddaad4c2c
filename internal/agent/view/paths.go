package view

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
)

const recordDir = "aidlc"

// A view's own paths are relative to the repository. Those of a delegation and its result are relative to the project.

func (v *View) fromProject(file string) string { return path.Join(v.folder, file) }

// ToProject makes a path of the view relative to the project. For a file outside that, it starts with "../".
func (v *View) ToProject(file string) string {
	relative, _ := filepath.Rel(cmp.Or(v.folder, "."), file) // Both are relative to the same folder.
	return relative
}

func (v *View) allFromProject(files []string) []string {
	all := make([]string, len(files))
	for i, file := range files {
		all[i] = v.fromProject(file)
	}
	return all
}

func (v *View) inProject(file string) bool {
	return v.folder == "" || strings.HasPrefix(file, v.folder+"/")
}

func (v *View) inRecord(file string) bool { return within(file, v.fromProject(recordDir)) }

func inGitDir(file string) bool { return within(file, ".git") }

func within(file, dir string) bool { return file == dir || strings.HasPrefix(file, dir+"/") }
