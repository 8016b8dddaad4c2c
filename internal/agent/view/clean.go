package view

import (
	"errors"
	"slices"
	"syscall"

	"github.com/conductor/conductor/internal/agent/process"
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
	v.shelve()
	return v.undo()
}

// undo removes all that the last delegation touched, ignored files too.
func (v *View) undo() error {
	if v.tracker.scanned == 0 {
		return nil
	}
	v.shelf.given = nil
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
