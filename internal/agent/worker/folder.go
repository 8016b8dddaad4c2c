package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/setups"
	"github.com/conductor/conductor/internal/agent/unfinished"
	"github.com/conductor/conductor/internal/base/stamp"
)

// lockFile is locked for as long as the worker of its folder lives.
const lockFile = "lock"

// maxIdleCache is how long the build caches of an agent that has not worked are kept.
const maxIdleCache = 30 * 24 * time.Hour

func (w *Worker) makeFolder() error {
	cache, err := makeCache()
	if err != nil {
		return err
	}
	if w.cache, err = filepath.EvalSymlinks(cache); err != nil {
		return err
	}
	if w.dir, err = os.MkdirTemp(w.cache+"/work", ""); err != nil {
		return err
	}
	return w.lockFolder()
}

func (w *Worker) lockFolder() error {
	// The file gets its name only once it is locked, so no other worker can find it free.
	w.lock = flock.New(filepath.Join(w.dir, "new-"+lockFile))
	if err := w.lock.Lock(); err != nil {
		return err
	}
	return os.Rename(w.lock.Path(), filepath.Join(w.dir, lockFile))
}

// makeCache makes Conductor's folder in the user's cache or, failing that, in the temporary folder.
func makeCache() (string, error) {
	if userCache, err := os.UserCacheDir(); err == nil {
		cache := filepath.Join(userCache, "conductor")
		if os.MkdirAll(cache+"/work", 0o700) == nil {
			return cache, nil
		}
	}
	cache := filepath.Join(os.TempDir(), fmt.Sprintf("conductor-%d", os.Getuid()))
	if err := os.MkdirAll(cache+"/work", 0o700); err != nil {
		return "", err
	}
	return cache, os.Chmod(cache, 0o700)
}

// hasFolder reports whether the worker's folder is still there. A person or a cleaner may empty the cache at any time.
func (w *Worker) hasFolder() bool { return stamp.Of(filepath.Join(w.dir, lockFile)).Exists() }

// ensureFolder makes the worker's folder again if it has gone, and returns how often that has happened.
func (w *Worker) ensureFolder() (renewals int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hasFolder() {
		return w.renewals, nil
	}
	w.renewals++
	clear(w.stores)
	_ = w.lock.Close()
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return 0, err
	}
	if err := w.writeHomeTemplate(); err != nil {
		return 0, err
	}
	return w.renewals, w.lockFolder()
}

// Sweep ends what a worker that has died was running, keeps what its agents had done, and removes its folder.
func Sweep(dir string) error {
	process.KillWithin(dir)
	unfinishedIn(filepath.Dir(filepath.Dir(dir))).SalvageWithin(dir)
	return process.RemoveAll(dir)
}

func unfinishedIn(cache string) unfinished.Store {
	return unfinished.Store{Dir: filepath.Join(cache, "unfinished")}
}

func (w *Worker) removeFolder() {
	w.closing.Wait()
	_ = process.RemoveAll(w.dir)
	_ = w.lock.Close()
}

func (w *Worker) setups(project string) setups.Store {
	return setups.Store{Dir: filepath.Join(w.cache, "setups", project)}
}

// tidyCache removes the folders of dead workers, and the caches that have long been idle.
// A folder with no lock file stays, since its worker is only just starting.
func (w *Worker) tidyCache() {
	for _, folder := range w.inCache("work") {
		lock := flock.New(filepath.Join(folder, lockFile), flock.SetFlag(os.O_RDWR))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = Sweep(folder)
		}
		_ = lock.Close()
	}
	unfinishedIn(w.cache).Prune()
	for _, folder := range w.inCache("toolchains") {
		if info, err := os.Stat(folder); err == nil && time.Since(info.ModTime()) > maxIdleCache {
			_ = process.RemoveAll(folder)
		}
	}
	for _, folder := range w.inCache("setups") {
		setups.Store{Dir: folder}.Prune()
	}
}

func (w *Worker) inCache(kind string) []string { return foldersOf(filepath.Join(w.cache, kind)) }

func foldersOf(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		folders = append(folders, filepath.Join(dir, entry.Name()))
	}
	return folders
}
