package view

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/stamp"
)

// homeFiles are what a view's private folder holds before any agent has been there.
// They stay for the next one if they are untouched, since making a folder can cost as much as running a small agent.
type homeFiles struct {
	// kind tells one set from another, and is empty for the folder tmp alone.
	kind   string
	stamps map[string]stamp.Stamp
}

// FillHome has fill add to the private folder, unless that still holds what fill added for this kind.
func (v *View) FillHome(kind string, fill func() error) error {
	if v.homeFiles.kind == kind {
		return nil
	}
	if v.homeFiles.kind != "" {
		if err := v.renewPrivate(); err != nil {
			return err
		}
	}
	if err := fill(); err != nil {
		return err
	}
	return v.noteHomeFiles(kind)
}

func (v *View) noteHomeFiles(kind string) error {
	v.homeFiles = homeFiles{kind, map[string]stamp.Stamp{}}
	return filepath.WalkDir(v.Private, func(file string, _ fs.DirEntry, err error) error {
		v.homeFiles.stamps[file] = stamp.Of(file)
		return err
	})
}

func (v *View) renewPrivate() error {
	if err := process.RemoveAll(v.Private); err != nil {
		return err
	}
	if err := os.MkdirAll(v.Private+"/tmp", 0o700); err != nil {
		return err
	}
	return v.noteHomeFiles("")
}

// emptyPrivate removes all that an agent has left there.
func (v *View) emptyPrivate() error {
	if untouched, err := v.removeAdded(v.Private); err != nil || untouched < len(v.homeFiles.stamps) {
		return v.renewPrivate()
	}
	return nil
}

// removeAdded removes each file that FillHome has not put there, or that has changed since, and counts the others.
func (v *View) removeAdded(file string) (untouched int, err error) {
	was, isHomeFile := v.homeFiles.stamps[file]
	if !isHomeFile || stamp.Of(file) != was {
		return 0, process.RemoveAll(file)
	}
	if !was.Folder() {
		return 1, nil
	}
	entries, err := os.ReadDir(file)
	for _, entry := range entries {
		inside, err := v.removeAdded(filepath.Join(file, entry.Name()))
		if err != nil {
			return 0, err
		}
		untouched += inside
	}
	return untouched + 1, err
}
