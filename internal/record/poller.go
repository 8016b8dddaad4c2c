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

// NotifyServer tells a process that serves the project, if there is one, that a record has changed.
func NotifyServer(project string) { _ = os.Chtimes(ServerFile(project), time.Time{}, time.Now()) }

// IntentPoller picks the intents that a server should look at, at a cost that does not grow with those in which nothing happens.
type IntentPoller struct {
	Project string

	rung stamp.Stamp
	left []Intent
}

// Next returns all intents after a call of [NotifyServer]. Otherwise it returns the next intent in turn, since git and people notify
// nobody.
func (r *IntentPoller) Next() []Intent {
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
