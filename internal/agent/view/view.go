// Package view makes the private folders that agents work in, and finds what they changed there.
package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/rooted"
	"github.com/conductor/conductor/internal/base/stamp"
)

// View is a folder shaped like the project, with the source and the granted files alone.
type View struct {
	// Top is the view, and Dir the project's folder in it. Private is an empty home for its agent, with a tmp folder.
	// Scratch is a path for the worker's own files. Home holds them all, and belongs to the delegation.
	Top, Dir, Private, Scratch, Home string

	store   *Store
	root    *rooted.Dir
	tracker *tracker
	folder  string // The project's, within the repository.
	// unobserved is true while the kernel reports nothing of what happens in the view.
	unobserved bool
	homeFiles  homeFiles
	shelf      shelf
	// isFromEarlierRun is true while it holds the source of a run that has ended, and its commit is not known.
	isFromEarlierRun bool
	keptBytes        int64 // The size of that source.

	commit   string                    // The source that is checked out.
	large    map[string]wire.LargeFile // The source that no commit holds, by path.
	largeAs  map[string]fs.FileInfo    // Each of those as it was written, by path.
	excludes string
	tags     []wire.Tag
	refs     []wire.Ref

	lists     []string               // The hashes of the shared lists that are granted.
	listFiles map[string][]wire.File // The files of each list, by its hash.
	shared    map[string]wire.File   // The files of all the lists, by path.
	own       []string               // The paths of the last delegation's own files and outputs.
	written   map[string]string      // The hash of each granted file that is known to be on disk, by path.

	given map[string]string // The hash of each ignored file that the view has been given, by path.

	dirty   []string // Paths that have changed, and that undo must remove.
	removed []string // Paths that undo has removed, and that Prepare may have to restore.
	// cleaned yields the outcome of the cleaning that follows a release.
	cleaned chan error
}

func newView(s *Store, home, folder string) (*View, error) {
	if !filepath.IsLocal(cmp.Or(folder, ".")) {
		return nil, fmt.Errorf("the folder %q is outside its repository", folder)
	}
	v := &View{
		Top:       filepath.Join(home, "view"),
		Dir:       filepath.Join(home, "view", folder),
		folder:    folder,
		Private:   filepath.Join(home, "home"),
		Scratch:   filepath.Join(home, "scratch"),
		Home:      home,
		store:     s,
		listFiles: map[string][]wire.File{},
		shared:    map[string]wire.File{},
		largeAs:   map[string]fs.FileInfo{},
		written:   map[string]string{},
		given:     map[string]string{},
		cleaned:   make(chan error, 1),
	}
	if err := os.MkdirAll(v.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := v.renewPrivate(); err != nil {
		return nil, err
	}
	var err error
	if v.root, err = rooted.Open(v.Top); err != nil {
		return nil, err
	}
	v.tracker = newTracker(v.Top)
	return v, nil
}

// Release returns the view for reuse. It is cleaned while the result is on its way.
func (v *View) Release() {
	go func() { v.cleaned <- v.clean() }()
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	v.store.idle = append(v.store.idle, v)
}

// RemoveOnRelease has some granted files removed when the view is released. Each is a path of the project.
func (v *View) RemoveOnRelease(files []string) { v.dirty = append(v.dirty, v.allFromProject(files)...) }

// Discard removes the view.
func (v *View) Discard() {
	var closing conc.WaitGroup
	closing.Go(v.tracker.watcher.close) // The kernel takes milliseconds over this.
	defer closing.Wait()
	_ = v.root.Close()
	_ = process.RemoveAll(v.Home) // What is left goes with the worker's folder.
}

// Keep moves the view to a folder that lasts, without some files and the ignored ones that it was given. It discards the rest.
func (v *View) Keep(dir string, without []string) error {
	defer v.Discard()
	for _, file := range slices.AppendSeq(without, maps.Keys(v.given)) {
		_ = v.root.Remove(file) // The agent may have removed it.
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	return os.Rename(v.Top, dir)
}

// Changed returns the paths that changed since the view was prepared, or since the last call.
func (v *View) Changed() []string {
	if v.unobserved {
		v.tracker.watcher.distrust()
	}
	changed := v.tracker.changes()
	v.dirty = append(v.dirty, changed...)
	return changed
}

// Prepare makes the view hold exactly a delegation's grant.
func (v *View) Prepare(ctx context.Context, d *wire.Delegation, origin Origin) error {
	if d.Folder != v.folder {
		return errors.New("the view is that of another folder")
	}
	v.unobserved = false
	if err := v.undo(); err != nil {
		return err
	}
	removed := v.removed
	v.removed = nil
	differing, err := v.switchLists(ctx, d.Shared, origin)
	if err != nil {
		return err
	}
	if err := v.checkOut(ctx, d, removed, origin); err != nil {
		return err
	}
	stale := slices.Concat(v.own, removed, differing)
	if err := v.grant(ctx, d, stale, origin); err != nil {
		return err
	}
	if err := v.root.MkdirAll(v.fromProject("."), 0o755); err != nil {
		return err
	}
	const bytesInIndex = 80 // For each file.
	v.tracker.catchUp(int(stamp.Of(v.indexFile()).Size() / bytesInIndex))
	return nil
}
