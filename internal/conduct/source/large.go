package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// A largeSource is where the content of a large file can be read.
type largeSource struct {
	path   string
	stored git.Entry

	mu sync.Mutex
	// file holds the content as long as it has this stamp.
	file  string
	stamp stamp.Stamp
}

// offerLarge lets workers ask for a file, which is not copied until one does.
func (v *Views) offerLarge(file string, stored git.Entry, from string, found stamp.Stamp) wire.LargeFile {
	id := text.Digest(stored.ID, strconv.FormatInt(found.Size(), 10))
	v.large.Store(id, &largeSource{path: file, stored: stored, file: from, stamp: found})
	return wire.LargeFile{File: wire.File{Path: file, Hash: id, Executable: stored.Mode == git.Executable}, Size: found.Size()}
}

// ReadLarge returns a part of a large file. It may be called concurrently.
func (v *Views) ReadLarge(id string, offset int64, size int) ([]byte, error) {
	known, _ := v.large.Load(id)
	source, offered := known.(*largeSource)
	if !offered {
		for _, m := range v.members {
			if _, offered := m.views.large.Load(id); offered {
				return m.views.ReadLarge(id, offset, size)
			}
		}
		return nil, fmt.Errorf("%s is no large file of a view", id)
	}
	source.mu.Lock()
	defer source.mu.Unlock()
	if part, err := source.read(offset, size); err == nil {
		return part, nil
	}
	// The person has changed their copy, so git writes the one that was granted.
	copied := filepath.Join(v.git.Dir, "large-"+id)
	if err := v.repo.atTop().WriteTo(copied, "cat-file", "--filters", "--path="+source.path, source.stored.ID); err != nil {
		return nil, err
	}
	source.file = copied
	source.stamp = stamp.Of(copied)
	return source.read(offset, size)
}

func (s *largeSource) read(offset int64, size int) ([]byte, error) {
	f, err := os.Open(s.file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	part := make([]byte, size)
	n, err := f.ReadAt(part, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if stamp.Of(s.file) != s.stamp {
		return nil, errChanged
	}
	return part[:n], nil
}
