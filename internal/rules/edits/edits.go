// Package edits keeps a person's own changes to an artifact apart from those of agents and of the conductor.
package edits

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Edit is a change that a person made to a file.
type Edit struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Diff shows the edit.
func (e Edit) Diff() string { return udiff.Unified(e.Path, e.Path, e.Before, e.After) }

// Survives reports whether result keeps the edit, so far as given, the text that the agent started from, still did.
func (e Edit) Survives(given, result string) bool {
	before, after, had, has := lineSet(e.Before), lineSet(e.After), lineSet(given), lineSet(result)
	for line := range after {
		if !before[line] && had[line] && !has[line] {
			return false
		}
	}
	for line := range before {
		if !after[line] && !had[line] && has[line] {
			return false
		}
	}
	return true
}

func lineSet(s string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(s) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			lines[trimmed] = true
		}
	}
	return lines
}
