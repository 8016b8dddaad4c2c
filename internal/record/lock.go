package record

import (
	"fmt"
	"os"
	"strings"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/base/text"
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

// BetweenChanges calls look while no transaction is half carried out, so that the audit and the artifacts agree.
// It holds the lock, so look must be brief and must change nothing.
func (i Intent) BetweenChanges(look func() error) error {
	lock, err := i.lockFolder(i.Dir())
	if err != nil {
		return err
	}
	defer lock.Close()
	return look()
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

// isShared reports whether every intent of the space may add to a file.
func (i Intent) isShared(file string) bool {
	return file == i.RegistryFile() || strings.HasPrefix(file, i.MemoryDir()+"/")
}

// withOthersChanges merges into an interrupted write what other intents have added to its file: a crash frees the lock.
func (r *Record) withOthersChanges(w write) write {
	now, err := os.ReadFile(r.Abs(w.Path))
	if err != nil || !r.isShared(w.Path) || r.replaceable(w) {
		return w
	}
	base, ours, theirs := text.Decode(w.Base), w.content, text.Decode(now)
	var merged string
	if w.Path == r.RegistryFile() {
		merged, err = mergeRegistries(base, ours, theirs)
	} else {
		merged, _, err = git.MergeText(base, theirs, ours, true)
	}
	if err != nil {
		return w // The file stays as it is.
	}
	return write{Path: w.Path, Before: text.Hash(now), content: merged}
}
