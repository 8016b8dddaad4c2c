package record

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
)

// replay does whatever of a transaction is not yet done, and then empties the journal.
func (r *Record) replay(j journal, code Code) error {
	if err := r.carryOut(j, code); err != nil {
		return fmt.Errorf("%w; nothing is lost: mend this, and `conductor run` finishes the change", err)
	}
	return overwrite(r.Local(journalFile), []byte("\n"), false)
}

// carryOut writes in the order that survives a crash. The audit entry is what other readers take as the commit,
// so the facts that it names go before it, and the state file goes last.
func (r *Record) carryOut(j journal, code Code) error {
	temps := make([]*renameio.PendingFile, len(j.Files))
	defer discard(temps)
	syncs := newSyncGroup()
	for i, file := range j.Files {
		syncs.Go(func() (err error) {
			temps[i], err = r.writeTemp(file)
			return err
		})
	}
	writeErr := r.commitEntries(j, syncs)
	syncErr := syncs.Wait()
	if err := errors.Join(writeErr, syncErr); err != nil {
		return err
	}
	if err := r.moveCode(j, code); err != nil {
		return err
	}
	for i, file := range j.Files {
		if !r.replaceable(file) {
			continue
		}
		if err := r.putInPlace(temps[i], file.Path); err != nil {
			return err
		}
		temps[i] = nil
	}
	return nil
}

func discard(temps []*renameio.PendingFile) {
	for _, temp := range temps {
		if temp != nil {
			_ = temp.Cleanup()
		}
	}
}

func (r *Record) putInPlace(temp *renameio.PendingFile, file string) error {
	if err := temp.Close(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), r.Abs(file))
}

func (r *Record) commitEntries(j journal, syncs syncGroup) error {
	for _, fact := range j.Facts {
		if err := syncs.put(r.Abs(fact.Path), 0, fact.Data); err != nil {
			return err
		}
	}
	return r.appendEntries(j, syncs)
}

func (j journal) movesCode() bool { return j.Refs != nil || j.Landing != nil }

func (r *Record) moveCode(j journal, code Code) error {
	if !j.movesCode() {
		return nil
	}
	if code == nil {
		return errors.New("a change to the code was interrupted")
	}
	if err := code.SetRefs(j.Refs); err != nil {
		return err
	}
	if j.Landing == nil {
		return nil
	}
	return r.land(j, code)
}

func (r *Record) appendEntries(j journal, syncs syncGroup) error {
	if j.Entries == "" {
		return nil
	}
	file := r.shardPath(j.Shard)
	offset, tail, err := readTail(file, j.Offset)
	if err != nil {
		return err
	}
	if strings.Contains(tail, j.Entries) {
		return nil // They were written before the crash.
	}
	// Whole entries that are not ours stay. What follows them is a torn write.
	if ours := strings.HasPrefix(j.Entries, strings.TrimPrefix(tail, audit.Title)); !ours {
		offset += int64(wholeEntries(tail))
	}
	entries := j.Entries
	if offset == 0 {
		entries = audit.Title + entries
	}
	if err := syncs.put(file, offset, []byte(entries)); err != nil {
		return err
	}
	// The head always has the same length, so writing over it in place is enough.
	return overwrite(r.Local(headFile), fmt.Appendf(nil, "%-200s", j.Shard+" "+j.Head), false)
}

// readTail returns what follows an offset, and the offset, cut down to the file's size.
func readTail(file string, offset int64) (int64, string, error) {
	f, err := os.Open(file)
	if err != nil {
		return 0, "", nil //nolint:nilerr // The first entries make the shard.
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	offset = min(offset, size)
	tail, err := io.ReadAll(io.NewSectionReader(f, offset, size))
	return offset, string(tail), err
}

// replaceable is false for a file that holds something other than what the transaction saw: that is a person's edit.
func (r *Record) replaceable(w write) bool {
	found := r.hashOnDisk(w.Path)
	return found == "" || found == w.Before
}

// writeTemp makes a file's new content durable beside the record, ready to be renamed.
func (r *Record) writeTemp(w write) (*renameio.PendingFile, error) {
	if dir := path.Dir(w.Path); w.Before == "" || !stamp.Of(r.Abs(dir)).Exists() {
		if err := r.root.MkdirAll(path.Dir(strings.TrimPrefix(w.Path, layout.Root+"/")), 0o755); err != nil {
			return nil, err
		}
	}
	f, err := renameio.NewPendingFile(r.Abs(w.Path),
		renameio.WithTempDir(r.Local("")), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return nil, err
	}
	if err := writeData(f.File, w.Data); err != nil {
		return f, err
	}
	return f, f.Sync()
}
