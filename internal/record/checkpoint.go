package record

import (
	"errors"
	"io"
	"os"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/stamp"
)

// maxJournal is the size from which a journal is emptied at once, however busy its record is.
const maxJournal = 1 << 20

// Checkpoint syncs all that the journal holds in its own place, and empties the journal. That keeps short the time in which
// a loss of power could have the journal undo what a person does to the files. It does nothing while a transaction is interrupted.
func (r *Record) Checkpoint() error {
	if err := r.Finish(); err != nil || !r.journalled {
		return err
	}
	return r.BetweenChanges(func() error {
		if _, thisBoot := r.readDone(); !thisBoot || r.interruptedTransactions() != nil {
			return nil
		}
		r.journalled = false
		return r.checkpoint()
	})
}

// checkpoint needs the lock.
func (r *Record) checkpoint() error {
	var files []string
	limit := int64(2 * maxJournal)
	done, _ := r.readDone()
	r.scanJournal(position{}, done.offset, func(t transaction, _ io.Reader) bool {
		for _, w := range t.writes() {
			files = append(files, w.Path)
			if !r.owns(w.Path) { // A file that intents share grows with their number.
				limit = 1
			}
		}
		if t.Entries != "" {
			files = append(files, r.Dir()+"/audit/"+t.Shard)
		}
		return true
	})
	if files == nil {
		return nil
	}
	paths := durable.Folders(r.Project, files...)
	for _, file := range files {
		paths = append(paths, r.Abs(file))
	}
	if err := durable.Sync(paths...); err != nil {
		return err
	}
	// In the other order, a crash between the two would have the next transaction written where no reader finds it.
	if err := r.writeDone(position{}); err != nil {
		return err
	}
	return r.emptyJournal(limit)
}

// emptyJournal leaves the file its size, which makes later syncs cheaper, unless that is above a limit.
func (r *Record) emptyJournal(limit int64) error {
	f, err := os.OpenFile(r.Local(journalFile), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	err = writeAt(f, 0, "\n")
	if err == nil && stamp.Of(f.Name()).Size() > limit {
		err = f.Truncate(1)
	}
	return errors.Join(err, durable.SyncContent(f), f.Close())
}
