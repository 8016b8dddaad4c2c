package record

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/sourcegraph/conc/pool"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
)

const (
	journalFile = "journal"
	headFile    = "head"
)

// Code carries out the parts of a transaction that concern git. Both methods can be repeated.
type Code interface {
	SetRefs(commits map[string]string) error
	Land(change code.Change) error
}

// A journal is a whole transaction, made durable before any of it is done, so that a crash can only delay it.
type journal struct {
	Facts   []write
	Shard   string
	Offset  int64
	Entries string
	Head    string
	Files   []write
	Refs    map[string]string
	Landing *code.Change
}

type write struct {
	Path string
	// Before is the hash of what the file held, or empty if there was none.
	Before string
	Data   []byte
}

// Fault lets a test fail any write to a record. It returns how many bytes get through first.
var Fault func(file string, size int) (int, error)

func put(f *os.File, data []byte) error {
	if Fault != nil {
		if n, err := Fault(f.Name(), len(data)); err != nil {
			_, _ = f.Write(data[:n])
			return err
		}
	}
	_, err := f.Write(data)
	return err
}

// A flush waits for several files at once, since the disk takes hardly longer for all than for one.
type flush struct{ *pool.ErrorPool }

func newFlush() flush { return flush{pool.New().WithErrors().WithFirstError()} }

func putSynced(file string, offset int64, data []byte) error {
	syncs := newFlush()
	return errors.Join(syncs.put(file, offset, data), syncs.Wait())
}

// put writes data at an offset, as the file's new end. Readers see it at once, and it is durable after Wait.
func (syncs flush) put(file string, offset int64, data []byte) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(file), 0o755) == nil {
		f, err = os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	}
	if err != nil {
		return err
	}
	defer syncs.Go(func() error { return errors.Join(f.Sync(), f.Close()) })
	if size, _ := f.Seek(0, io.SeekEnd); size > offset {
		if err := f.Truncate(offset); err != nil {
			return err
		}
	}
	return put(f, data)
}

// MakeLocal makes the folder of the files that stay out of git.
func (i Intent) MakeLocal() error {
	if info, err := os.Stat(i.Local(".gitignore")); err == nil && info.Size() > 0 {
		return nil
	}
	return putSynced(i.Local(".gitignore"), 0, []byte("*\n"))
}

func (r *Record) writeJournal(j journal) error {
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	if err = r.MakeLocal(); err == nil {
		err = overwrite(r.Local(journalFile), slices.Concat([]byte(text.Hash(data)), data, []byte("\n")), true)
	}
	if err != nil {
		return fmt.Errorf("%w; nothing was recorded, so mend this and run the command again", err)
	}
	return nil
}

// overwrite writes over the start of a file. Keeping its blocks spares the file system most of the work of a sync.
func overwrite(file string, data []byte, durable bool) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if err = put(f, data); err == nil && durable {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// readJournal returns the transaction that was cut short. The file's first line holds it after its hash, so one that is
// torn never began; an empty line means that it is done.
func (i Intent) readJournal() (j journal, found bool) {
	f, err := os.Open(i.Local(journalFile))
	if err != nil {
		return j, false
	}
	defer f.Close()
	line, _ := bufio.NewReader(f).ReadBytes('\n')
	const hashLength = 2 * sha256.Size
	if len(line) <= hashLength {
		return j, false
	}
	data := line[hashLength : len(line)-1]
	return j, string(line[:hashLength]) == text.Hash(data) && json.Unmarshal(data, &j) == nil
}

// replay does whatever of a transaction is not yet done. The audit entry is what other readers take as the commit,
// so the facts that it names go before it, and the state file goes last.
func (r *Record) replay(j journal, code Code) error {
	syncs := newFlush()
	staged := make([]*renameio.PendingFile, len(j.Files))
	for i, file := range j.Files {
		syncs.Go(func() (err error) {
			staged[i], err = r.stage(file)
			return err
		})
	}
	err := errors.Join(r.commitEntries(j, syncs), syncs.Wait())
	if err == nil {
		err = j.moveCode(code)
	}
	for i, f := range staged {
		if f != nil && err == nil && r.replaceable(j.Files[i]) {
			err = r.putInPlace(f, j.Files[i].Path)
		} else if f != nil {
			_ = f.Cleanup()
		}
	}
	if err != nil {
		return fmt.Errorf("%w; nothing is lost: mend this, and `conductor run` finishes the change", err)
	}
	return overwrite(r.Local(journalFile), []byte("\n"), false)
}

func (r *Record) putInPlace(staged *renameio.PendingFile, file string) error {
	if err := staged.Close(); err != nil {
		return err
	}
	return os.Rename(staged.Name(), r.Abs(file))
}

func (r *Record) commitEntries(j journal, syncs flush) error {
	for _, fact := range j.Facts {
		if err := syncs.put(r.Abs(fact.Path), 0, fact.Data); err != nil {
			return err
		}
	}
	return r.appendEntries(j, syncs)
}

func (j journal) movesCode() bool { return j.Refs != nil || j.Landing != nil }

func (j journal) moveCode(code Code) error {
	if !j.movesCode() {
		return nil
	}
	if code == nil {
		return errors.New("a change to the code was interrupted")
	}
	if err := code.SetRefs(j.Refs); err != nil || j.Landing == nil {
		return err
	}
	return code.Land(*j.Landing)
}

func (r *Record) appendEntries(j journal, syncs flush) error {
	if j.Entries == "" {
		return nil
	}
	file, offset, entries := r.shardPath(j.Shard), int64(0), j.Entries
	if f, err := os.Open(file); err == nil {
		size, _ := f.Seek(0, io.SeekEnd)
		offset = min(j.Offset, size)
		tail, err := io.ReadAll(io.NewSectionReader(f, offset, size))
		_ = f.Close()
		if err != nil || strings.Contains(string(tail), entries) {
			return err
		}
		// Whole entries that are not ours stay. What follows them is a torn write.
		if !strings.HasPrefix(entries, strings.TrimPrefix(string(tail), audit.Title)) {
			offset += int64(wholeEntries(string(tail)))
		}
	}
	if offset == 0 {
		entries = audit.Title + entries
	}
	if err := syncs.put(file, offset, []byte(entries)); err != nil {
		return err
	}
	// The head always has the same length, so writing over it in place is enough.
	return overwrite(r.Local(headFile), fmt.Appendf(nil, "%-200s", j.Shard+" "+j.Head), false)
}

// replaceable is false for a file that holds something other than what the transaction saw: that is a person's edit.
func (r *Record) replaceable(w write) bool {
	found := r.hashOnDisk(w.Path)
	return found == "" || found == w.Before
}

// stage makes a file's new content durable beside the record, ready to be renamed.
func (r *Record) stage(w write) (*renameio.PendingFile, error) {
	if dir := path.Dir(w.Path); w.Before == "" || !stamp.Of(r.Abs(dir)).Exists() {
		if err := r.root.MkdirAll(path.Dir(strings.TrimPrefix(w.Path, layout.Root+"/")), 0o755); err != nil {
			return nil, err
		}
	}
	f, err := renameio.NewPendingFile(r.Abs(w.Path), renameio.WithTempDir(r.Local("")), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return nil, err
	}
	if err := put(f.File, w.Data); err != nil {
		return f, err
	}
	return f, f.Sync()
}

func (r *Record) hashOnDisk(file string) string {
	data, err := os.ReadFile(r.Abs(file))
	if err != nil {
		return ""
	}
	return text.Hash(data)
}

func hashOf(data []byte) string {
	if data == nil {
		return ""
	}
	return text.Hash(data)
}
