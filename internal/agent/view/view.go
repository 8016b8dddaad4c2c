// Package view makes the private folders that agents work in, and finds what they changed there.
package view

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/rooted"
)

// View is a folder shaped like the project, with the source and the granted files alone.
type View struct {
	// Dir is the view, and Private an empty home for its agent, with a tmp folder.
	// Home holds both, and belongs to the delegation.
	Dir, Private, Home string

	store   *Store
	root    *rooted.Dir
	tracker *tracker
	commit  string // The source that is checked out.

	lists     []string              // The hashes of the shared lists that are granted.
	listFiles map[string][]bus.File // The files of each list, by its hash.
	shared    map[string]bus.File   // The files of all the lists, by path.
	own       []string              // The paths of the last delegation's own files and outputs.
	written   map[string]string     // The hash of each granted file that is known to be on disk, by path.

	dirty   []string // Paths that have changed, and that undo must remove.
	removed []string // Paths that undo has removed, and that Prepare may have to restore.
	// cleaned yields the outcome of the cleaning that follows a release.
	cleaned chan error
}

func newView(s *Store, home string) (*View, error) {
	v := &View{
		Dir:       filepath.Join(home, "view"),
		Private:   filepath.Join(home, "home"),
		Home:      home,
		store:     s,
		listFiles: map[string][]bus.File{},
		shared:    map[string]bus.File{},
		written:   map[string]string{},
		cleaned:   make(chan error, 1),
	}
	if err := os.MkdirAll(v.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(v.Private+"/tmp", 0o700); err != nil {
		return nil, err
	}
	var err error
	if v.root, err = rooted.Open(v.Dir); err != nil {
		return nil, err
	}
	v.tracker = newTracker(v.Dir)
	return v, nil
}

// Release returns the view for reuse. It is cleaned while the result is on its way.
func (v *View) Release() {
	go func() { v.cleaned <- v.clean() }()
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	v.store.idle = append(v.store.idle, v)
}

// Discard removes the view.
func (v *View) Discard() {
	var closing conc.WaitGroup
	closing.Go(v.tracker.watcher.close) // The kernel takes milliseconds over this.
	defer closing.Wait()
	_ = v.root.Close()
	_ = process.RemoveAll(v.Home) // What is left goes with the worker's folder.
}

// Keep moves the view to a folder that lasts, and discards the rest.
func (v *View) Keep(dir string) error {
	defer v.Discard()
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	return os.Rename(v.Dir, dir)
}

// Changed returns the paths that changed since the view was prepared, or since the last call.
func (v *View) Changed() []string {
	changed := v.tracker.changes()
	v.dirty = append(v.dirty, changed...)
	return changed
}

// Prepare makes the view hold exactly a delegation's grant.
func (v *View) Prepare(ctx context.Context, d *bus.Delegation, origin Origin) error {
	if err := v.undo(); err != nil {
		return err
	}
	removed := v.removed
	v.removed = nil
	differing, err := v.switchLists(ctx, d.Shared, origin)
	if err != nil {
		return err
	}
	if err := v.checkOut(ctx, d.Commit, removed, origin); err != nil {
		return err
	}
	stale := slices.Concat(v.own, removed, differing)
	if err := v.grant(ctx, d, stale, origin); err != nil {
		return err
	}
	v.tracker.changes() // Our own writes are not the agent's changes.
	return nil
}

// InRecord reports whether a path of a view is under aidlc/.
func InRecord(file string) bool { return file == "aidlc" || strings.HasPrefix(file, "aidlc/") }

func inGitDir(file string) bool { return file == ".git" || strings.HasPrefix(file, ".git/") }
