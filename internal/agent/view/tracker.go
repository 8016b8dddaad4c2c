package view

import (
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/conductor/conductor/internal/base/stamp"
)

// watchAfter is how many entries a tracker looks at before watching becomes cheaper than looking.
const watchAfter = 250

// A tracker tells which paths of a folder have changed. It compares stamps: of everything or, once it has a
// watcher, of what the kernel names.
type tracker struct {
	root    string
	folders map[string]map[string]stamp.Stamp
	watcher *watcher
	looked  int
	changed []string
}

func newTracker(root string) *tracker {
	return &tracker{root: root, folders: map[string]map[string]stamp.Stamp{}}
}

// changes returns the paths that differ from the last call, each folder before its entries.
func (t *tracker) changes() []string {
	t.changed = nil
	if hints, complete := t.watcher.hints(); complete {
		slices.Sort(hints)
		for _, file := range slices.Compact(hints) {
			if t.folders[path.Dir(file)] != nil {
				t.look(path.Dir(file), path.Base(file), false)
			}
		}
	} else {
		if t.watcher == nil && t.looked > watchAfter {
			t.watcher = newWatcher()
		}
		t.scan(".")
	}
	slices.Sort(t.changed)
	return slices.Compact(t.changed)
}

func (t *tracker) scan(dir string) {
	t.watcher.add(t.root, dir)
	if t.folders[dir] == nil {
		t.folders[dir] = map[string]stamp.Stamp{}
	}
	names := slices.Collect(maps.Keys(t.folders[dir]))
	if f, err := os.OpenFile(t.root+"/"+dir, syscall.O_DIRECTORY, 0); err == nil {
		listed, _ := f.Readdirnames(0)
		_ = f.Close()
		names = append(names, listed...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		t.looked++
		t.look(dir, name, true)
	}
}

func (t *tracker) look(dir, name string, deep bool) {
	file := path.Join(dir, name)
	old, now := t.folders[dir][name], stamp.Of(t.root+"/"+file)
	if old != now {
		t.changed = append(t.changed, file)
	}
	if old.Folder() && !now.Folder() {
		t.forget(file)
	}
	if t.folders[dir][name] = now; !now.Exists() {
		delete(t.folders[dir], name)
	}
	// A folder that was made anew can have its old inode, so only a live watch shows that it is the same.
	if now.Folder() && (deep || old != now || !t.watcher.watches(file)) {
		t.scan(file)
	}
}

func (t *tracker) forget(dir string) {
	for name, old := range t.folders[dir] {
		if t.changed = append(t.changed, dir+"/"+name); old.Folder() {
			t.forget(dir + "/" + name)
		}
	}
	delete(t.folders, dir)
}
