package view

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/text"
)

// A shelf lies beside a view, and holds the large folders of a setup's result between two steps. Without overlays they must be copies,
// and this way each view gets them once.
type shelf struct {
	// Result names the one that the folders are copies of.
	Result string
	// Lacks lists, for each folder on the shelf, the paths that were taken out of it since a step had changed them.
	Lacks map[string][]string
	// Bytes is their size.
	Bytes int64

	// given are the folders that are in the view now. The view's dirty paths from changedFrom on have changed since.
	given       []string
	changedFrom int
}

func (v *View) shelfDir() string { return filepath.Join(v.Home, "shelf") }

func (v *View) onShelf(folder string) string { return filepath.Join(v.shelfDir(), text.Digest(folder)) }

// Unshelve puts into the view what its shelf has of a folder of a setup's result. It returns the paths that are still to be copied.
func (v *View) Unshelve(result, folder string) (lacking []string) {
	if v.shelf.Result != result {
		_ = process.RemoveAll(v.shelfDir()) // What is left is in no list.
		v.shelf = shelf{Result: result, Lacks: map[string][]string{}}
	}
	lacking, isShelved := v.shelf.Lacks[folder]
	delete(v.shelf.Lacks, folder)
	if !isShelved || !v.tracker.isFolder(path.Dir(folder)) || os.Rename(v.onShelf(folder), filepath.Join(v.Top, folder)) != nil {
		return []string{folder}
	}
	return lacking
}

// ShelveOnRelease has some folders, which are as their setup made them, go on the shelf when the view is released.
func (v *View) ShelveOnRelease(folders []string) {
	v.Changed()
	v.shelf.given, v.shelf.changedFrom = folders, len(v.dirty)
}

// shelve leaves to [View.undo] each folder that it cannot take.
func (v *View) shelve() {
	if len(v.shelf.given) == 0 {
		return
	}
	v.tracker.watcher.distrust() // No event tells of a write through a link from elsewhere.
	v.Changed()
	changed := text.SortedSet(v.dirty[v.shelf.changedFrom:])
	v.shelf.Bytes = 0
	for _, folder := range v.shelf.given {
		if slices.ContainsFunc(changed, func(file string) bool { return within(folder, file) }) {
			continue
		}
		lacks, err := v.removeOutermost(changed, folder)
		if err != nil || errors.Join(os.MkdirAll(v.shelfDir(), 0o700), process.RemoveAll(v.onShelf(folder))) != nil ||
			os.Rename(filepath.Join(v.Top, folder), v.onShelf(folder)) != nil {
			continue
		}
		v.shelf.Lacks[folder] = lacks
		v.shelf.Bytes += v.tracker.drop(folder)
		v.dirty = slices.DeleteFunc(v.dirty, func(file string) bool { return within(file, folder) })
	}
}

// removeOutermost removes those of some sorted paths that lie in a folder, and returns the ones that are in no other.
func (v *View) removeOutermost(paths []string, folder string) (removed []string, err error) {
	isGone := map[string]bool{}
	for _, file := range paths {
		if isGone[file] = within(file, folder); isGone[file] && !isGone[path.Dir(file)] {
			removed = append(removed, file)
			err = errors.Join(err, v.root.RemoveAll(file))
		}
	}
	return removed, err
}
