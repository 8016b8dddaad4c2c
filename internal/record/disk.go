package record

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/format/layout"
)

// Fault lets a test fail any write to a record. It returns how many bytes get through first.
var Fault func(file string, size int) (int, error)

// faulty is a file whose writes meet [Fault].
type faulty struct{ file *os.File }

func (f faulty) WriteAt(data []byte, offset int64) (int, error) {
	if Fault != nil {
		if n, err := Fault(f.file.Name(), len(data)); err != nil {
			_, _ = f.file.WriteAt(data[:n], offset)
			return n, err
		}
	}
	return f.file.WriteAt(data, offset)
}

func writeAt(f *os.File, offset int64, content string) error {
	if content == "" {
		return nil
	}
	_, err := io.CopyN(io.NewOffsetWriter(faulty{f}, offset), strings.NewReader(content), int64(len(content)))
	return err
}

// put writes content at an offset, or at the end of a file that is shorter, as the file's new end.
func put(file string, offset int64, content string) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o644)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(file), 0o755) == nil {
		f, err = os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o644)
	}
	if err != nil {
		return err
	}
	// What an interrupted write has got right is written over with the same, since a reader may rely on it already.
	size, _ := f.Seek(0, io.SeekEnd)
	offset = min(offset, size)
	err = writeAt(f, offset, content)
	if end := offset + int64(len(content)); err == nil && size > end {
		err = f.Truncate(end)
	}
	return errors.Join(err, f.Close())
}

// overwrite writes a line over the start of a file. It always has the same length, so no reader sees the file empty.
func overwrite(file, line string) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(writeAt(f, 0, fmt.Sprintf("%-200s", line)), f.Close())
}

// ensure makes a small file that no transaction writes, unless it is there. No crash leaves it half written.
func ensure(file, content string) error {
	if info, err := os.Stat(file); err == nil && info.Size() > 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return durable.Replace(file, []byte(content), 0o644)
}

// halfWritten holds a private file until it is whole. Beside its place, it would have a name that git does not ignore.
const halfWritten = layout.Root + "/.aidlc-half-written"

// WritePrivate replaces a file of aidlc/ that stays out of git, in one step. Only the user can read it.
func WritePrivate(project, file string, content []byte) error {
	aside := filepath.Join(project, halfWritten)
	if err := errors.Join(Prepare(project), os.MkdirAll(aside, 0o755)); err != nil {
		return err
	}
	// [renameio.WriteFile] would keep the permissions of the file that it replaces.
	f, err := renameio.NewPendingFile(filepath.Join(project, file), renameio.WithTempDir(aside), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	if _, err := f.Write(content); err != nil {
		return errors.Join(err, f.Cleanup())
	}
	return errors.Join(f.CloseAtomicallyReplace(), f.Cleanup())
}

// MakeLocal makes the folder of the files that stay out of git.
func (i Intent) MakeLocal() error { return ensure(i.Local(".gitignore"), "*\n") }

func (i Intent) hashOnDisk(file string) string {
	f, err := os.Open(i.Abs(file))
	if err != nil {
		return ""
	}
	defer f.Close()
	hash := sha256.New()
	_, _ = io.Copy(hash, f) // What cannot be read gives a hash that matches nothing.
	return hex.EncodeToString(hash.Sum(nil))
}
