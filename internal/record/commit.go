package record

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Transact is Commit, and then Finish.
func (r *Record) Transact(code Code, change func(*Tx) error) error {
	if err := r.Commit(code, change); err != nil {
		return err
	}
	return r.Finish()
}

// Commit runs change under the record's lock, on the latest state, and returns once it is durable in the journal.
// If change fails, nothing is written. The files follow in the background, and the lock is held until they have.
//
// It first finishes a transaction that a crash cut short; code carries out the parts that concern git, and may be nil.
func (r *Record) Commit(code Code, change func(*Tx) error) error {
	if err := r.Finish(); err != nil {
		return err
	}
	lock := flock.New(r.Abs(r.Dir()), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", r.Dir(), err)
	}
	j, err := r.recoverAndWrite(code, change)
	if j == nil {
		return errors.Join(err, lock.Close())
	}
	u := &unfinished{journal: j}
	r.unfinished = u
	u.replay.Go(func() {
		defer lock.Close()
		if u.err = r.replay(*j, code); u.err == nil && j.Entries != "" {
			u.shard, u.err = os.Stat(r.shardPath(j.Shard))
		}
	})
	if j.movesCode() {
		return r.Finish() // The repository is not safe for concurrent use.
	}
	return nil
}

// An unfinished transaction is durable, and its files are being written.
type unfinished struct {
	*journal
	replay conc.WaitGroup
	shard  os.FileInfo
	err    error
}

// Finish waits until other processes can see all that was committed. Refresh, Commit and Close do so too.
func (r *Record) Finish() error {
	u := r.unfinished
	if u == nil {
		return nil
	}
	u.replay.Wait()
	r.unfinished, r.pending = nil, nil
	if u.err != nil {
		r.reload()
	} else if u.shard != nil {
		r.shards[u.Shard] = &shard{info: u.shard, end: u.shard.Size(), link: u.Head}
	}
	return u.err
}

// AwaitDocuments waits until a listing of a folder shows every document that was committed. Read needs no such wait.
func (r *Record) AwaitDocuments() error {
	if r.unfinished != nil && slices.ContainsFunc(r.unfinished.Files, func(w write) bool { return path.Base(w.Path) != StateFile }) {
		return r.Finish()
	}
	return nil
}

// reload drops what a failed transaction left in memory.
func (r *Record) reload() {
	r.forget()
	_, _ = r.Refresh() // If this fails too, the next use of the record says so.
}

// recoverAndWrite returns the journal that it wrote for change, if there was anything to write.
func (r *Record) recoverAndWrite(code Code, change func(*Tx) error) (*journal, error) {
	if left, interrupted := r.readJournal(); interrupted {
		if err := r.replay(left, code); err != nil {
			return nil, err
		}
		r.forget()
		notice, err := r.journalOf(true, func(*Tx) error { return nil })
		if err == nil {
			err = r.replay(*notice, code)
		}
		r.reload()
		if err != nil {
			return nil, err
		}
	}
	return r.journalOf(false, change)
}

func (r *Record) journalOf(recovered bool, change func(*Tx) error) (*journal, error) {
	if brandNew := r.State == nil && !r.exists(); !brandNew {
		if _, err := r.Refresh(); err != nil {
			return nil, err
		}
	}
	r.pending = map[string]string{}
	tx := &Tx{Record: r, Now: time.Now().UTC().Truncate(time.Second)}
	if latest := r.Ledger.Latest.Time; latest.After(tx.Now) {
		tx.Now = latest
	}
	var err error
	if recovered || r.Drift != nil {
		current, _ := r.State.Current()
		notice := audit.NewRecoveryCompleted("Finished the last change from the audit", current.Slug, strings.Join(r.Drift, "; "))
		err = tx.Apply(writes.Log(notice))
	}
	if err == nil {
		err = change(tx)
	}
	if err == nil && tx.journal.Entries == "" && len(tx.journal.Files) == 0 {
		r.pending = nil
		return nil, nil
	}
	if err == nil {
		err = r.writeJournal(tx.seal())
	}
	if err != nil {
		r.reload()
		return nil, err
	}
	r.stored, r.Drift = r.State.Bytes(), nil
	return &tx.journal, nil
}

// seal adds the state file to the journal.
func (tx *Tx) seal() journal {
	j := &tx.journal
	if !bytes.Equal(tx.State.Bytes(), tx.stored) {
		tx.State.Summarise(tx.Now)
		j.Files = append(j.Files, write{Path: tx.Dir() + "/" + StateFile, Before: hashOf(tx.stored), Data: tx.State.Bytes()})
	}
	j.Head = tx.link
	return *j
}
