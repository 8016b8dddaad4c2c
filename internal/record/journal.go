package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/conductor/conductor/internal/audit"
	"github.com/conductor/conductor/internal/history"
	"github.com/conductor/conductor/internal/text"
)

const (
	journalFile = "journal"
	headFile    = "head"
)

// Code carries out the parts of a transaction that concern git. Both methods can be repeated.
type Code interface {
	SetRefs(commits map[string]string) error
	Land(from, to string) error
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
	Landing *history.Merge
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

// putSynced writes data at an offset, as the file's new end.
func putSynced(file string, offset int64, data []byte) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(file), 0o755) == nil {
		f, err = os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	if size, _ := f.Seek(0, io.SeekEnd); size > offset {
		if err := f.Truncate(offset); err != nil {
			return err
		}
	}
	if err := put(f, data); err != nil {
		return err
	}
	return f.Sync()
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
	if err = cmp.Or(err, r.MakeLocal()); err == nil {
		err = putSynced(r.Local(journalFile), 0, data)
	}
	if err != nil {
		return fmt.Errorf("%w; nothing was recorded, so mend this and run the command again", err)
	}
	return nil
}

// readJournal returns the transaction that was cut short. One whose journal is torn never began.
func (i Intent) readJournal() (j journal, found bool) {
	data, _ := os.ReadFile(i.Local(journalFile))
	return j, len(data) > 0 && json.Unmarshal(data, &j) == nil
}

// replay does whatever of a transaction is not yet done. The audit entry is what other readers take as the commit,
// so the facts that it names go before it, and the state file goes last.
func (r *Record) replay(j journal, code Code) error {
	var steps []func() error
	for _, fact := range j.Facts {
		steps = append(steps, func() error { return putSynced(r.Abs(fact.Path), 0, fact.Data) })
	}
	steps = append(steps, func() error { return r.appendEntries(j) }, func() error { return j.moveCode(code) })
	for _, file := range j.Files {
		steps = append(steps, func() error { return r.replace(file) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return fmt.Errorf("%w; nothing is lost: mend this, and `conductor run` finishes the change", err)
		}
	}
	return os.Truncate(r.Local(journalFile), 0)
}

func (j journal) moveCode(code Code) error {
	if j.Refs == nil && j.Landing == nil {
		return nil
	}
	if code == nil {
		return errors.New("a change to the code was interrupted")
	}
	if err := code.SetRefs(j.Refs); err != nil || j.Landing == nil {
		return err
	}
	return code.Land(j.Landing.From, j.Landing.To)
}

func (r *Record) appendEntries(j journal) error {
	if j.Entries == "" {
		return nil
	}
	file, offset, entries := r.shardPath(j.Shard), int64(0), j.Entries
	if f, err := os.Open(file); err == nil {
		size, _ := f.Seek(0, io.SeekEnd)
		offset = min(j.Offset, size)
		tail, err := io.ReadAll(io.NewSectionReader(f, offset, size))
		if _ = f.Close(); err != nil || strings.Contains(string(tail), entries) {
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
	if err := putSynced(file, offset, []byte(entries)); err != nil {
		return err
	}
	// The head always has the same length, so writing over it in place is enough.
	head, err := os.OpenFile(r.Local(headFile), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(head, "%-200s", j.Shard+" "+j.Head)
	return errors.Join(err, head.Close())
}

// replace puts a file in place, unless it holds something other than what the transaction saw: that is a person's edit.
func (r *Record) replace(w write) error {
	file := r.Abs(w.Path)
	switch found := r.hashOnDisk(w.Path); {
	case found == hashOf(w.Data), found != w.Before && found != "":
		return nil
	case found == "":
		if err := r.root.MkdirAll(path.Dir(strings.TrimPrefix(w.Path, Root+"/")), 0o755); err != nil {
			return err
		}
	}
	f, err := renameio.NewPendingFile(file, renameio.WithTempDir(r.Local("")), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = f.Cleanup() }()
	if err := put(f.File, w.Data); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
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
