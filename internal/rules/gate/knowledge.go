package gate

import (
	"path"

	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/writes"
)

// shareKnowledge copies an approved study of the code to where all intents read it. What that replaces stays with this intent.
func (g Gate) shareKnowledge() (l writes.List) {
	if g.row.Slug != layout.CodeKnowledge {
		return l
	}
	for file, t := range g.For("").artifacts() {
		shared, content := g.record.SharedKnowledgeDir(t.Name)+"/"+path.Base(file), g.record.Text(file)
		old, exists := g.record.Read(shared)
		if exists && old == content {
			continue
		}
		if exists && !edits.Same(old, content) {
			l.WriteDocument(g.record.Files, g.row.Slug, path.Join(g.visit.Dir, "replaced", t.Name, path.Base(file)), old, "what "+shared+" held before")
		}
		l.WriteDocument(g.record.Files, g.row.Slug, shared, content, "approved, and shared with all intents")
	}
	return l
}
