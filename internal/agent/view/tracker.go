package view

import (
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/conductor/conductor/internal/base/stamp"
)

// watchAfter is how many entries a tracker scans before watching becomes cheaper than scanning. Ending a watch takes milliseconds.
const watchAfter = 400

// A tracker tells which paths of a folder have changed. It compares stamps: of everything or, once it has a
// watcher, of what the kernel names.
type tracker struct {
	root    string
	folders map[string]map[string]stamp.Stamp // By folder, and then by name.
	watcher *watcher
	scanned int // How many entries all scans have read.
	changed []string
	isQuiet bool // Whether the changes are of no interest.
}

func newTracker(root string) *tracker {
	return &tracker{root: root, folders: map[string]map[string]stamp.Stamp{}}
}

// changes returns the paths that differ from the last call, each folder before its entries.
func (t *tracker) changes() []string {
	t.changed = nil
	if hints, complete := t.watcher.hints(); complete {
		t.compareOnly(hints)
	} else {
		t.compareAll()
	}
	slices.Sort(t.changed)
	return slices.Compact(t.changed)
}

// catchUp is [tracker.changes] for a caller who has made them. About so many entries are to be expected.
func (t *tracker) catchUp(entries int) {
	t.scanned = max(t.scanned, entries)
	t.isQuiet = true
	t.changes()
	t.isQuiet = false
}

// isFolder reports whether a path was a folder when the tracker last saw it.
func (t *tracker) isFolder(file string) bool { return t.folders[file] != nil }

// isFile reports whether a path was anything but a folder when the tracker last saw it.
func (t *tracker) isFile(file string) bool {
	return t.folders[path.Dir(file)][path.Base(file)].Exists() && !t.isFolder(file)
}

func (t *tracker) compareOnly(files []string) {
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		if dir := path.Dir(file); t.isFolder(dir) {
			t.compare(dir, path.Base(file), stamp.Of(t.root+"/"+file), false)
		}
	}
}

func (t *tracker) compareAll() {
	if t.watcher == nil && t.scanned > watchAfter {
		t.watcher = newWatcher(modifications)
	}
	t.scan(".")
}

func (t *tracker) scan(dir string) {
	t.watcher.add(t.root, dir)
	var listed []string
	f, err := os.OpenFile(t.root+"/"+dir, syscall.O_DIRECTORY, 0)
	if err == nil {
		defer f.Close()
		listed, _ = f.Readdirnames(0) // What cannot be listed counts as gone.
	}
	if t.folders[dir] == nil {
		t.folders[dir] = make(map[string]stamp.Stamp, len(listed))
	}
	t.scanned += len(listed)
	for _, name := range listed {
		t.compare(dir, name, stamp.In(int(f.Fd()), name), true)
	}
	if len(t.folders[dir]) == len(listed) && !slices.ContainsFunc(listed, func(name string) bool { return !t.folders[dir][name].Exists() }) {
		return
	}
	slices.Sort(listed)
	for name := range t.folders[dir] {
		if _, isListed := slices.BinarySearch(listed, name); !isListed {
			t.compare(dir, name, stamp.Of(path.Join(t.root, dir, name)), true)
		}
	}
}

// compare notes whether one entry has changed. With deep, it scans a folder even if that seems the same.
func (t *tracker) compare(dir, name string, now stamp.Stamp, deep bool) {
	old := t.folders[dir][name]
	if old == now && !now.Folder() {
		return
	}
	file := path.Join(dir, name)
	if old != now && !t.isQuiet {
		t.changed = append(t.changed, file)
	}
	if old.Folder() && !now.Folder() {
		t.forget(file)
	}
	if now.Exists() {
		t.folders[dir][name] = now
	} else {
		delete(t.folders[dir], name)
	}
	// A folder that was made anew can have its old inode, so only a live watch shows that it is the same.
	if now.Folder() && (deep || old != now || !t.watcher.watches(file)) {
		t.scan(file)
	}
}

// forget notes that a folder is gone, with all that it held.
func (t *tracker) forget(dir string) {
	for name, old := range t.folders[dir] {
		file := dir + "/" + name
		t.changed = append(t.changed, file)
		if old.Folder() {
			t.forget(file)
		}
	}
	delete(t.folders, dir)
}

// drop is for a folder that was moved away, and is to count as no change. It returns the size of what that held.
func (t *tracker) drop(dir string) (size int64) {
	for name, entry := range t.folders[dir] {
		if size += entry.Size(); entry.Folder() {
			size += t.drop(dir + "/" + name)
		}
	}
	delete(t.folders, dir)
	delete(t.folders[path.Dir(dir)], path.Base(dir))
	return size
}

// measure counts the entries, and sums their sizes.
func (t *tracker) measure() (entries int, size int64) {
	for _, folder := range t.folders {
		for _, entry := range folder {
			entries++
			size += entry.Size()
		}
	}
	return entries, size
}
