package engine

import (
	"path"
	"slices"

	"github.com/conductor/conductor/internal/format/audit"
)

// NoteWrite logs a file of the record that a chat's agent wrote, and what the sensors make of it.
func (e *Engine) NoteWrite(file, tool string, created bool) error {
	packErr := e.LoadPack()
	return e.change(func(c *change) error {
		event := audit.ArtifactUpdated
		if created {
			event = audit.ArtifactCreated
		}
		c.Log(audit.New(event).With("Tool", tool).With("File", file).With("Context", "written from the chat"))
		row, isStage := c.State.Row(path.Base(path.Dir(file)))
		if packErr != nil || !isStage || !slices.Contains(c.Artifacts(path.Dir(file)), file) {
			return nil //nolint:nilerr // Sensors only advise, so the write is logged without them.
		}
		if s := e.pack.Stage(row.Slug); s != nil && slices.Contains(s.Sensors, "required-sections") {
			c.row = row
			c.logReading(c.readSections(file), "this entry", 0)
		}
		return nil
	})
}
