package record

import (
	"os"
	"path/filepath"
	"slices"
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
	open []Intent // Those that were not over at the last call of [IntentPoller.All].
}

// All returns the intents that are not over, and those that have ended since the last call.
func (r *IntentPoller) All() []Intent {
	before := r.open
	r.open = NotOver(r.Project)
	return append(slices.DeleteFunc(before, func(intent Intent) bool { return slices.Contains(r.open, intent) }), r.open...)
}

// Next is [IntentPoller.All] after a call of [NotifyServer]. Otherwise it returns the next intent in turn, since git and people notify
// nobody.
func (r *IntentPoller) Next() []Intent {
	if now := stamp.Of(ServerFile(r.Project)); now != r.rung {
		r.rung = now
		return r.All()
	}
	if len(r.left) == 0 {
		r.left = List(r.Project)
	}
	next := r.left[:min(len(r.left), 1)]
	r.left = r.left[len(next):]
	return next
}
