package view

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// clean removes all that the last agent left, in its home and in the view.
func (v *View) clean() error {
	if err := v.emptyPrivate(); err != nil {
		return err
	}
	if err := process.RemoveAll(v.Scratch); err != nil {
		return err
	}
	return v.undo()
}

// emptyPrivate keeps the two folders, since removing a folder can cost as much as running a small agent.
func (v *View) emptyPrivate() error {
	tmp := v.Private + "/tmp"
	if !stamp.Of(tmp).Folder() {
		if err := process.RemoveAll(v.Private); err != nil {
			return err
		}
		return os.MkdirAll(tmp, 0o700)
	}
	if err := emptyFolder(v.Private, "tmp"); err != nil {
		return err
	}
	return emptyFolder(tmp)
}

// emptyFolder removes a folder's entries, except those named, and resets its mode.
func emptyFolder(dir string, except ...string) error {
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains(except, entry.Name()) {
			continue
		}
		if err := process.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// undo removes all that the last delegation touched, ignored files too.
func (v *View) undo() error {
	if v.tracker.scanned == 0 {
		return nil
	}
	dirty := text.SortedSet(v.dirty)
	v.dirty = nil
	for _, file := range dirty {
		if err := v.root.RemoveAll(file); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	// A folder takes with it the files that the delegation did not touch.
	if slices.ContainsFunc(dirty, v.tracker.isFolder) {
		dirty = append(dirty, v.tracker.changes()...)
	}
	for _, file := range dirty {
		delete(v.written, file)
	}
	v.removed = append(v.removed, dirty...)
	return nil
}
