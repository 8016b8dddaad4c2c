package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/text"
)

// grant brings the delegation's own files, and the paths that may be stale, into line with the grant.
func (v *View) grant(ctx context.Context, d *bus.Delegation, stale []string, origin Origin) error {
	wanted := map[string]bus.File{}
	for _, file := range stale {
		if shared, listed := v.shared[file]; listed {
			wanted[file] = shared
		}
	}
	v.own = slices.Clone(d.Task.Outputs)
	for _, file := range d.Files {
		file.Hash = text.Hash(file.Data)
		wanted[file.Path], v.own = file, append(v.own, file.Path)
	}
	if err := v.placeAll(ctx, wanted, origin); err != nil {
		return err
	}
	folders := map[string]bool{}
	for _, output := range d.Task.Outputs {
		if dir := path.Dir(output); !folders[dir] {
			if folders[dir] = true; v.root.MkdirAll(dir, 0o755) != nil {
				return fmt.Errorf("cannot make the folder %s in the view", dir)
			}
		}
	}
	for _, file := range stale {
		if _, granted := wanted[file]; granted || !InRecord(file) && v.placed[file] == "" || folders[file] {
			continue
		}
		delete(v.placed, file)
		// Even an empty folder would tell of a sibling. Removing one fails unless it is empty, which ends the climb.
		for _ = v.root.Remove(file); path.Dir(file) != "." && !folders[path.Dir(file)] && v.root.Remove(path.Dir(file)) == nil; {
			file = path.Dir(file)
		}
	}
	return nil
}

func (v *View) placeAll(ctx context.Context, wanted map[string]bus.File, origin Origin) error {
	var files []bus.File
	var hashes []string
	for _, file := range wanted {
		if v.placed[file.Path] != file.Hash {
			if files = append(files, file); file.Data == nil && file.Hash != text.Hash(nil) {
				hashes = append(hashes, file.Hash)
			}
		}
	}
	blobs, err := v.store.fetchBlobs(ctx, hashes, origin)
	for _, file := range files {
		if file.Data == nil {
			file.Data = blobs[file.Hash]
		}
		if err = cmp.Or(err, v.place(file)); err != nil {
			return err
		}
	}
	return err
}

func (v *View) place(file bus.File) error {
	// A coarse clock could give an agent's quick edit the same time as this write.
	past := time.Now().Add(-time.Minute)
	write := func() error {
		switch {
		case file.Link:
			return v.root.Symlink(string(file.Data), file.Path)
		case file.Executable:
			return v.root.Write(file.Path, file.Data, 0o755, past)
		}
		return v.root.Write(file.Path, file.Data, 0o644, past)
	}
	if v.placed[file.Path] != "" {
		_ = v.root.Remove(file.Path)
	}
	err := write()
	if errors.Is(err, fs.ErrNotExist) && v.root.MkdirAll(path.Dir(file.Path), 0o755) == nil {
		err = write()
	}
	v.placed[file.Path] = file.Hash
	return err
}
