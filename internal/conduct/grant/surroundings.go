package grant

import (
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
)

// surroundings are what a view has of the person's checkout beyond a tree.
type surroundings struct {
	// extras are sent as copies, and lent are shown in place.
	extras *list
	lent   []string
	// excludes are the person's own ignore rules.
	excludes string
	// usesForge is true if an intent of the project has had to do with a forge.
	usesForge bool
}

// surround also has later views follow the checkout as it is now. An empty tree stands for work with no source.
func (g *Grantor) surround(tree code.Tree, copied []string) (s surroundings, err error) {
	s = surroundings{extras: &list{}, usesForge: record.UsesForge(g.disk.project)}
	if tree == "" {
		return s, nil
	}
	if _, err := g.code.Open(); err != nil {
		return s, err
	}
	if len(copied) > 0 && g.Lends != nil && g.Lends() {
		s.lent, copied = g.code.Lendable(tree, copied), nil
	}
	extras, err := g.code.Extras(tree, copied)
	if err != nil {
		return s, err
	}
	if s.extras, err = g.disk.listOf(layout.Folder{}, extras); err != nil { // None of them is in the record.
		return s, err
	}
	s.excludes, err = g.code.RefreshViews(g.viewsDir)
	return s, err
}
