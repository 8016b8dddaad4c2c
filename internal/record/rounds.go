package record

import (
	"os"
	"path/filepath"
	"time"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/layout"
)

// ServerFile is locked by the process that serves a project. Its time changes when any intent needs that process's attention.
func ServerFile(project string) string {
	return filepath.Join(project, layout.Root, ".aidlc-server.lock")
}

// Ring tells a process that serves the project, if there is one, that a record has changed.
func Ring(project string) { _ = os.Chtimes(ServerFile(project), time.Time{}, time.Now()) }

// Rounds picks the intents that a server should look at, at a cost that does not grow with those in which nothing happens.
type Rounds struct {
	Project string

	rung stamp.Stamp
	left []Intent
}

// Next returns all intents after a [Ring]. Otherwise it returns the next one in turn, since git and people ring no bell.
func (r *Rounds) Next() []Intent {
	if now := stamp.Of(ServerFile(r.Project)); now != r.rung {
		r.rung = now
		return List(r.Project)
	}
	if len(r.left) == 0 {
		r.left = List(r.Project)
	}
	next := r.left[:min(len(r.left), 1)]
	r.left = r.left[len(next):]
	return next
}
