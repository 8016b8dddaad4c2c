package record

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/base/text"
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
	lock, err := r.lockFolder(r.Dir())
	if err != nil {
		return err
	}
	j, err := r.recoverAndWrite(code, change)
	unlock := r.unlocker(lock)
	if j == nil {
		unlock()
		return err
	}
	u := &unfinished{transaction: j}
	r.unfinished = u
	r.journalled = true
	u.replay.Go(func() {
		defer unlock()
		u.err = r.replay(*j, code)
		if u.err == nil && j.Entries != "" {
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
	*transaction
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
	r.unfinished = nil
	r.pending = nil
	if u.err != nil {
		r.reload()
		return u.err
	}
	if u.shard != nil {
		r.shards[u.Shard] = &shard{info: u.shard, end: u.shard.Size(), link: u.Head}
	}
	return nil
}

// AwaitDocuments waits until a listing of a folder shows every document that was committed. Read needs no such wait.
func (r *Record) AwaitDocuments() error {
	isDocument := func(w write) bool { return path.Base(w.Path) != StateFile }
	if r.unfinished != nil && slices.ContainsFunc(r.unfinished.Files, isDocument) {
		return r.Finish()
	}
	return nil
}

// reload drops what a failed transaction left in memory.
func (r *Record) reload() {
	r.forget()
	_, _ = r.Refresh() // If this fails too, the next use of the record says so.
}

// recoverAndWrite returns the transaction that it wrote for change, if there was anything to write.
func (r *Record) recoverAndWrite(code Code, change func(*Tx) error) (*transaction, error) {
	done, thisBoot := r.readDone()
	if !thisBoot {
		if err := r.onceAfterBoot(); err != nil {
			return nil, fmt.Errorf("%w; nothing was recorded, so mend this and run the command again", err)
		}
		done, _ = r.readDone()
	}
	if left := r.readJournal(done); left != nil {
		if err := r.recoverFrom(left, code); err != nil {
			return nil, err
		}
		done, _ = r.readDone()
	}
	return r.journalOf(done, false, change)
}

// recoverFrom finishes an interrupted transaction, and logs that in one of its own.
// There are several only if a checkpoint was cut short, which all of them were done before.
func (r *Record) recoverFrom(left []transaction, code Code) error {
	if err := r.lockProject(); err != nil {
		return err
	}
	interrupted := left[len(left)-1]
	for i, file := range interrupted.Files {
		interrupted.Files[i] = r.withOthersChanges(file)
	}
	if err := r.replay(interrupted, code); err != nil {
		return err
	}
	r.forget()
	defer r.reload()
	done, _ := r.readDone()
	notice, err := r.journalOf(done, true, noChange)
	if err != nil {
		return err
	}
	r.journalled = true
	return r.replay(*notice, code)
}

func noChange(*Tx) error { return nil }

// journalOf runs change, and makes that durable at a position of the journal. It returns nil if change wrote nothing.
func (r *Record) journalOf(at position, recovered bool, change func(*Tx) error) (*transaction, error) {
	tx, err := r.begin()
	if err != nil {
		return nil, err
	}
	if err := tx.run(recovered, change); err != nil {
		r.reload()
		return nil, err
	}
	if tx.journal.Entries == "" && len(tx.journal.Files) == 0 {
		r.pending = nil
		return nil, nil
	}
	tx.seal()
	tx.journal.from = at
	if err := r.writeJournal(&tx.journal); err != nil {
		r.reload()
		return nil, fmt.Errorf("%w; nothing was recorded, so mend this and run the command again", err)
	}
	r.stored = r.State.Bytes()
	r.Drift = nil
	return &tx.journal, nil
}

// begin starts a transaction on the latest state.
func (r *Record) begin() (*Tx, error) {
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
	return tx, nil
}

// run calls change, after it has logged any recovery and any checkbox that the audit overruled.
func (tx *Tx) run(recovered bool, change func(*Tx) error) error {
	if recovered || tx.Drift != nil {
		current, _ := tx.State.Current()
		notice := audit.NewRecoveryCompleted("Finished the last change from the audit", current.Slug, strings.Join(tx.Drift, "; "))
		if err := tx.Apply(writes.Log(notice)); err != nil {
			return err
		}
	}
	return change(tx)
}

// seal adds the state file to the journal.
func (tx *Tx) seal() {
	j := &tx.journal
	if !bytes.Equal(tx.State.Bytes(), tx.stored) {
		tx.State.Summarise(tx.Now)
		plan := write{Path: tx.Dir() + "/" + StateFile, content: string(tx.State.Bytes())}
		if tx.stored != nil {
			plan.Before = text.Hash(tx.stored)
		}
		j.Files = append(j.Files, plan)
	}
	j.Head = tx.link
}
