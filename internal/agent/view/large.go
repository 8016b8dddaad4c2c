package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/stamp"
)

// switchLarge takes the large files of another source. It removes those that are no longer granted, and returns those to write.
func (v *View) switchLarge(granted []wire.LargeFile) (toWrite []wire.LargeFile) {
	before := v.large
	v.large = map[string]wire.LargeFile{}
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

// partsAtOnce hides the time that each part takes over the network.
const partsAtOnce = 4

// writeLarge fetches a file straight into the view, which keeps it for later steps. A cache would double the writing.
func (v *View) writeLarge(ctx context.Context, file wire.LargeFile, origin Origin) error {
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
	parts := pool.New().WithMaxGoroutines(partsAtOnce).WithContext(ctx).WithCancelOnError().WithFirstError()
	for offset := int64(0); offset < file.Size; offset += wire.MaxPart {
		parts.Go(func(ctx context.Context) error {
			part, err := origin.Part(ctx, file.File.Hash, offset)
			if err != nil {
				return err
			}
			if int64(len(part)) != min(wire.MaxPart, file.Size-offset) {
				return fmt.Errorf("the conductor sent only a part of %s", name)
			}
			_, err = to.WriteAt(part, offset)
			return err
		})
	}
	if err := errors.Join(parts.Wait(), to.Close()); err != nil {
		return err
	}
	// A coarse clock could give an agent's quick edit the same time as this write.
	if err := v.root.Chtimes(name, time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		return err
	}
	v.largeAs[name], err = v.root.Lstat(name)
	return err
}

// largeHash tells which large file this is, if an agent has done no more than move it or change its mode.
func (v *View) largeHash(now fs.FileInfo) string {
	for name, file := range v.large {
		if then := v.largeAs[name]; os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime()) {
			return file.File.Hash
		}
	}
	return ""
}
