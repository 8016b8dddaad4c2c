package record

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sourcegraph/conc/pool"
)

// Fault lets a test fail any write to a record. It returns how many bytes get through first.
var Fault func(file string, size int) (int, error)

func writeData(f *os.File, data []byte) error {
	if Fault != nil {
		if n, err := Fault(f.Name(), len(data)); err != nil {
			_, _ = f.Write(data[:n])
			return err
		}
	}
	_, err := f.Write(data)
	return err
}

// A syncGroup syncs several files at once, since the disk takes hardly longer for all than for one.
type syncGroup struct{ *pool.ErrorPool }

func newSyncGroup() syncGroup { return syncGroup{pool.New().WithErrors().WithFirstError()} }

func putSynced(file string, data []byte) error {
	syncs := newSyncGroup()
	writeErr := syncs.put(file, 0, data)
	syncErr := syncs.Wait()
	return errors.Join(writeErr, syncErr)
}

// put writes data at an offset, as the file's new end. Readers see it at once, and it is durable after Wait.
func (syncs syncGroup) put(file string, offset int64, data []byte) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(file), 0o755) == nil {
		f, err = os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	}
	if err != nil {
		return err
	}
	defer syncs.Go(func() error {
		syncErr := f.Sync()
		return errors.Join(syncErr, f.Close())
	})
	if size, _ := f.Seek(0, io.SeekEnd); size > offset {
		// What an interrupted write has got right stays, since a reader may rely on it already.
		if _, found, err := readTail(file, offset); err == nil && bytes.HasPrefix(data, []byte(found)) {
			data = data[len(found):]
		} else if err := f.Truncate(offset); err != nil {
			return err
		}
	}
	return writeData(f, data)
}

// overwrite writes over the start of a file. Keeping its blocks spares the file system most of the work of a sync.
func overwrite(file string, data []byte, durable bool) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	err = writeData(f, data)
	if err == nil && durable {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
