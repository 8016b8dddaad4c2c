package view

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/stamp"
)

// switchLarge takes the large files of another source. It removes those that are no longer granted, and returns those to write.
func (v *View) switchLarge(granted []bus.LargeFile) (toWrite []bus.LargeFile) {
	before := v.large
	v.large = map[string]bus.LargeFile{}
	for _, file := range granted {
		name := file.File.Path
		v.large[name] = file
		if !reflect.DeepEqual(before[name], file) || !stamp.Of(filepath.Join(v.Top, name)).Exists() {
			toWrite = append(toWrite, file)
		}
	}
	for name := range before {
		if _, stays := v.large[name]; !stays {
			v.revoke(name, nil)
		}
	}
	return toWrite
}

func (v *View) writeLarge(ctx context.Context, file bus.LargeFile, origin Origin) error {
	cached, err := v.store.fetchLarge(ctx, file, origin)
	if err != nil {
		return err
	}
	from, err := os.Open(cached)
	if err != nil {
		return err
	}
	defer from.Close()
	name, perm := file.File.Path, fs.FileMode(0o644)
	if file.File.Executable {
		perm = 0o755
	}
	if err := errors.Join(v.root.RemoveAll(name), v.root.MkdirAll(path.Dir(name), 0o755)); err != nil {
		return err
	}
	to, err := v.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from) // The kernel copies, or shares the blocks where it can.
	return errors.Join(err, to.Close())
}

// fetchLarge returns the store's own copy of a large file, which it fetches part by part the first time.
func (s *Store) fetchLarge(ctx context.Context, file bus.LargeFile, origin Origin) (string, error) {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	cached := filepath.Join(s.dir, "large-"+bus.Token(file.File.Hash))
	if stamp.Of(cached).Size() == file.Size {
		return cached, nil
	}
	f, err := os.OpenFile(cached, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	defer f.Close()
	for offset := int64(0); offset < file.Size; {
		part, err := origin.Part(ctx, file.File.Hash, offset)
		if err != nil {
			return "", err
		}
		if len(part) == 0 {
			return "", fmt.Errorf("the conductor sent only %d of the %d bytes of %s", offset, file.Size, file.File.Path)
		}
		if _, err := f.Write(part); err != nil {
			return "", err
		}
		offset += int64(len(part))
	}
	return cached, nil
}
