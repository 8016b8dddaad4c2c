package source

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/base/durable"
)

// Git syncs the content of each object and each ref that it writes for Conductor, but no folder, and so no name.

// clockGrain is how far a folder's time can lag behind its change.
const clockGrain = 50 * time.Millisecond

// SyncObjects makes the names of the objects that have been stored durable.
func (r *Repo) SyncObjects() error {
	began, folders := time.Now(), []string{r.objects.Dir}
	entries, err := os.ReadDir(r.objects.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && info.ModTime().After(r.objectsSynced.Add(-clockGrain)) {
			folders = append(folders, filepath.Join(r.objects.Dir, entry.Name()))
		}
	}
	if len(folders) == 1 {
		return nil
	}
	if err := durable.Sync(folders...); err != nil {
		return err
	}
	r.objectsSynced = began
	return nil
}

func (r *Repo) syncRefs(refs []string) error {
	return durable.Sync(append(durable.Folders(r.common, refs...), r.common+"/reftable")...)
}

// freeRefs removes the locks that git held on some refs when the machine went down, and reports whether there were any.
func (r *Repo) freeRefs(refs []string) (freed bool) {
	for _, name := range slices.Concat(refs, []string{"packed-refs", "reftable/tables.list"}) {
		lock := filepath.Join(r.common, name+".lock")
		if info, err := os.Lstat(lock); err == nil && info.ModTime().Before(durable.BootTime()) {
			freed = os.Remove(lock) == nil || freed
		}
	}
	return freed
}
