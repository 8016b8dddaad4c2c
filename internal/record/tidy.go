package record

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/conductor/conductor/internal/base/stamp"
)

// ViewsDir is the folder, among an intent's local files, in which the source of its views is made.
const ViewsDir = "views"

// Untidy is how many bytes [Record.Tidy] would free.
func (i Intent) Untidy() int64 {
	size := max(stamp.Of(i.Local(journalFile)).Size()-1, 0)
	_ = filepath.WalkDir(i.Local(ViewsDir), func(file string, entry fs.DirEntry, err error) error { // There may be none.
		if err == nil && !entry.IsDir() {
			size += stamp.Of(file).Size()
		}
		return nil
	})
	return size
}

// Tidy gives back the room that the journal and the views have taken. No conductor may be running the intent.
func (r *Record) Tidy() error {
	if err := r.Finish(); err != nil {
		return err
	}
	return r.BetweenChanges(func() error {
		if _, thisBoot := r.readDone(); r.interruptedTransactions() == nil && stamp.Of(r.Local(journalFile)).Size() > 1 {
			if thisBoot {
				if err := r.checkpoint(); err != nil {
					return err
				}
			}
			if err := r.emptyJournal(1); err != nil {
				return err
			}
		}
		return os.RemoveAll(r.Local(ViewsDir))
	})
}
