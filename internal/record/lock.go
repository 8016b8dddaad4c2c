package record

import (
	"fmt"
	"os"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/format/layout"
)

// lockFolder waits for the lock on a folder of the project.
func (i Intent) lockFolder(dir string) (*flock.Flock, error) {
	defer notice.IfSlow("another conductor command to finish with " + dir)()
	lock := flock.New(i.Abs(dir), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	return lock, nil
}

// LockProject holds all that the project's intents share until the transaction is carried out:
// the working tree, intents.json, the rules and codekb/. Call it before reading any of those in order to change it.
//
// It is always taken after an intent's own lock, so two intents cannot each wait for the other.
func (tx *Tx) LockProject() error { return tx.lockProject() }

func (r *Record) lockProject() (err error) {
	if r.projectLock == nil {
		r.projectLock, err = r.lockFolder(layout.Root)
	}
	return err
}

// unlocker returns what releases an intent's lock, and the project's if that is held.
func (r *Record) unlocker(own *flock.Flock) func() {
	project := r.projectLock
	r.projectLock = nil
	return func() {
		// Closing a file releases its lock, whatever it returns.
		if project != nil {
			_ = project.Close()
		}
		_ = own.Close()
	}
}
