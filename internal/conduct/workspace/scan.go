package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/detect"
)

// Scan detects the languages and the build system of a tree.
func (w *Workspace) Scan(tree code.Tree) (detect.Project, error) {
	if w.scanned == tree {
		return w.found, nil
	}
	files, err := w.Files(tree)
	if err != nil {
		return detect.Project{}, err
	}
	var members []string
	for _, m := range w.Members() {
		members = append(members, m.Path)
	}
	w.found = detect.Across(members, files, func(file string) string { return w.Read(tree, file) })
	w.scanned = tree
	return w.found, nil
}

// ProposeCheck returns how a tree is likely to be checked, or nil. A command that is known takes the place of the one that is found.
func (w *Workspace) ProposeCheck(tree code.Tree, known string) (*decision.CheckConfig, error) {
	found, err := w.Scan(tree)
	if err != nil || cmp.Or(known, found.Check) == "" {
		return nil, err
	}
	proposal := &decision.CheckConfig{Check: cmp.Or(known, found.Check), Setup: found.Setup}
	ignored, err := w.IgnoredAdditions(tree, []wire.File{{Path: ".env"}, {Path: ".env.test"}, {Path: "go.work"}, {Path: "go.work.sum"}})
	for _, file := range ignored {
		if stamp.Of(filepath.Join(w.project, file)).Exists() {
			proposal.Copy = append(proposal.Copy, file)
		}
	}
	return proposal, err
}

// HasCode reports whether a project's folder holds any source or manifest. It needs no repository, and stops at the first.
func HasCode(project string) (found bool) {
	_ = fs.WalkDir(os.DirFS(project), ".", func(file string, entry fs.DirEntry, _ error) error { // What cannot be read holds none.
		switch {
		case file == ".":
		case entry.IsDir() && (file == layout.Root || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case detect.IsSource(file) && !strings.HasPrefix(file, ".") || detect.IsManifest(file):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}
