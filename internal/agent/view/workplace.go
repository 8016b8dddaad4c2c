package view

import (
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/unfinished"
	"github.com/conductor/conductor/internal/base/text"
)

// Workplace describes the view as its agent is about to get it, so that another process can tell what the agent has changed.
func (v *View) Workplace(d *wire.Delegation) unfinished.Workplace {
	w := unfinished.Workplace{Home: v.Home, Top: v.Top, Outputs: map[string]string{}}
	for _, output := range v.allFromProject(d.Task.Outputs) {
		w.Outputs[output] = v.written[output]
	}
	if !d.Writable || v.commit == "" {
		return w
	}
	w.GitDir = v.store.gitDir()
	w.Index = v.indexFile()
	w.Excludes = v.excludesFile()
	w.Commit = v.commit
	for _, file := range text.SortedSet(v.dirty) {
		if last := len(w.Given) - 1; last < 0 || !within(file, w.Given[last]) {
			w.Given = append(w.Given, file)
		}
	}
	return w
}
