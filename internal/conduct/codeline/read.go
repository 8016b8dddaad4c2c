package codeline

import (
	"cmp"
	"path/filepath"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/detect"
)

// Scan tells what a tree is made of.
func (c *Code) Scan(branches code.Branches, tree code.Tree) (detect.Project, error) {
	if c.scanned.tree == tree {
		return c.scanned.found, nil
	}
	if err := c.requireTrees(branches, tree); err != nil {
		return detect.Project{}, err
	}
	files, err := c.own.Files(tree)
	if err != nil {
		return detect.Project{}, err
	}
	c.scanned = scan{tree, detect.Across(c.members, files, func(file string) string { return c.own.Read(tree, file) })}
	return c.scanned.found, nil
}

// Snapshot returns the working tree as it is now. The repository must be open.
func (c *Code) Snapshot() (code.Tree, error) { return c.all.Snapshot() }

// ScanCheckout is Scan for the working tree. The repository must be open.
func (c *Code) ScanCheckout() (detect.Project, error) {
	tree, err := c.all.Snapshot()
	if err != nil {
		return detect.Project{}, err
	}
	return c.Scan(code.Branches{}, tree)
}

// ProposeCheck returns how a tree is likely to be checked, or nil. A command that is known takes the place of the one that is found.
func (c *Code) ProposeCheck(branches code.Branches, tree code.Tree, known string) (*decision.CheckConfig, error) {
	found, err := c.Scan(branches, tree)
	if err != nil || cmp.Or(known, found.Check) == "" {
		return nil, err
	}
	proposal := &decision.CheckConfig{Check: cmp.Or(known, found.Check), Setup: found.Setup}
	ignored, err := c.all.IgnoredAdditions(tree, []wire.File{{Path: ".env"}, {Path: ".env.test"}, {Path: "go.work"}, {Path: "go.work.sum"}})
	for _, file := range ignored {
		if stamp.Of(filepath.Join(c.project, file)).Exists() {
			proposal.Copy = append(proposal.Copy, file)
		}
	}
	return proposal, err
}

// WrittenPaths lists the files that a change adds or edits. The repository must be open.
func (c *Code) WrittenPaths(change code.Change) (paths []string, err error) {
	files, err := c.own.Changes(change)
	for _, file := range files {
		if !file.Deleted() {
			paths = append(paths, file.Path)
		}
	}
	return paths, err
}

// Has reports whether a tree holds a path. The repository must be open.
func (c *Code) Has(tree code.Tree, path string) bool { return c.own.Has(tree, path) }

// Extras lists the files that views need and a tree lacks: those that match a copy pattern, and those of submodules that were left out.
func (c *Code) Extras(tree code.Tree, patterns []string) ([]string, error) {
	if _, err := c.Open(); err != nil {
		return nil, err
	}
	return c.all.Extras(tree, patterns)
}

// IgnoredMatches lists the outermost paths that match a copy pattern, and that a tree lacks. The repository must be open.
func (c *Code) IgnoredMatches(tree code.Tree, patterns []string) []string {
	return c.own.IgnoredMatches(tree, patterns)
}
