// Package durable makes what was written survive a loss of power.
//
// It assumes no more than POSIX does: a file's content is safe once the file is synced, and its name once its folder is.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/sourcegraph/conc/pool"

	"github.com/conductor/conductor/internal/base/text"
)

// atOnce is how many syncs run together. The disk takes hardly longer for several than for one.
const atOnce = 16

// Sync makes files and folders durable. It passes over links, and over paths that are gone.
func Sync(paths ...string) error {
	syncs := pool.New().WithErrors().WithFirstError().WithMaxGoroutines(atOnce)
	for _, path := range text.SortedSet(paths) {
		syncs.Go(func() error { return syncOne(path) })
	}
	return syncs.Wait()
}

// SyncTree makes a folder durable, and all in it.
func SyncTree(top string) error {
	var all []string
	err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		all = append(all, path)
		return err
	})
	return errors.Join(err, Sync(all...))
}

func syncOne(path string) error {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) { // Some file systems sync no folder.
		return err
	}
	return nil
}

// Folders lists those that hold the names of some files, up to a top folder, and that one too.
func Folders(top string, files ...string) (folders []string) {
	for _, file := range files {
		for dir := filepath.Dir(file); dir != "." && dir != "/"; dir = filepath.Dir(dir) {
			folders = append(folders, filepath.Join(top, dir))
		}
	}
	return text.SortedSet(append(folders, filepath.Clean(top)+"/."))
}
