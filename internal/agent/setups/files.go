package setups

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// Added holds the files and folders that the setup has added at the top of the view. It can be a layer below the view.
func (r *Result) Added() string { return filepath.Join(r.Dir, "added") }

// Nested holds the large folders that the setup has added further down, each at its path.
// An overlay cannot rename a folder that a lower layer has too, so each of these needs an overlay of its own.
func (r *Result) Nested() string { return filepath.Join(r.Dir, "nested") }

// Layered returns the outermost paths of [Result.Added] and [Result.Nested], each with the one of the two that holds it.
func (r *Result) Layered() map[string]string {
	layered := map[string]string{}
	added, _ := os.ReadDir(r.Added()) // There may be none.
	for _, entry := range added {
		layered[entry.Name()] = r.Added()
	}
	for _, name := range r.Mounted {
		layered[name] = r.Nested()
	}
	return layered
}

// Changed holds what is copied into each view: the view's own files as the setup has left them, and the small things that it has added among them.
func (r *Result) Changed() string { return filepath.Join(r.Dir, "changed") }

// Private holds what the setup has left in the step's private folder.
func (r *Result) Private() string { return filepath.Join(r.Dir, "private") }

// Overlay holds what the setup has written in the overlay at a path, such as a cache.
func (r *Result) Overlay(at string) string {
	return filepath.Join(r.Dir, "overlays", text.Digest(at)[:16])
}

// mostCopied is how many entries a nested folder may have, and still be copied into each view.
const mostCopied = 500

// Take moves out of a view the outermost paths that the setup has added and changed there.
func (r *Result) Take(view string, added, changed []string) error {
	for _, name := range changed {
		if err := Move(name, view, r.Changed()); err != nil {
			return err
		}
	}
	for _, name := range added {
		to := r.Changed()
		if !strings.Contains(name, "/") {
			to = r.Added()
		} else if hasMoreEntries(filepath.Join(view, name), mostCopied) {
			to = r.Nested()
			r.Mounted = append(r.Mounted, name)
		}
		if err := Move(name, view, to); err != nil {
			return err
		}
		// The view's own git must see a folder ignore itself, as a virtual environment does.
		folder := filepath.Join(to, name)
		if to != r.Changed() && stamp.Of(folder).Folder() && stamp.Of(folder+"/.gitignore").Exists() {
			if err := CopyOne(to, r.Changed(), name+"/.gitignore"); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasMoreEntries(path string, limit int) bool {
	_ = filepath.WalkDir(path, func(string, fs.DirEntry, error) error { // The copy meets any error.
		limit--
		if limit < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return limit < 0
}

// Move moves a file or a folder to the same path below another folder.
func Move(name, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o755); err != nil {
		return err
	}
	return os.Rename(filepath.Join(from, name), filepath.Join(to, name))
}

// Copy merges a folder, if it exists, into another, without the paths named. It follows no link out of either.
// Modes and times are kept, since build tools go by them.
func Copy(from, to string, except ...string) error { return copyBelow(from, to, ".", except) }

// CopyOne is [Copy] for one path below the folder.
func CopyOne(from, to, name string) error { return copyBelow(from, to, name, nil) }

func copyBelow(from, to, start string, except []string) error {
	source, err := os.OpenRoot(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Join(to, filepath.Dir(start)), 0o755); err != nil {
		return err
	}
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	return filepath.WalkDir(filepath.Join(from, start), func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(from, path) // The one lies below the other.
		switch {
		case err != nil:
			return err
		case !slices.Contains(except, name):
			return copyEntry(source, target, name, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

func copyEntry(source, target *os.Root, name string, entry fs.DirEntry) error {
	old, err := target.Lstat(name)
	if err == nil && old.IsDir() && entry.IsDir() {
		return nil
	}
	if err == nil {
		if err := target.RemoveAll(name); err != nil {
			return err
		}
	}
	switch entry.Type() {
	case fs.ModeDir:
		return target.Mkdir(name, 0o755)
	case fs.ModeSymlink:
		link, err := source.Readlink(name)
		if err != nil {
			return err
		}
		return target.Symlink(link, name)
	case 0:
		return copyFile(source, target, name)
	}
	return nil // A socket or a pipe means nothing without its process.
}

func copyFile(source, target *os.Root, name string) error {
	in, err := source.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	return target.Chtimes(name, info.ModTime(), info.ModTime())
}

// Mentions reports whether any file or link of the result holds a path, as those of Python's virtual environments do.
func (r *Result) Mentions(place string) (found bool) {
	_ = filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Type().IsRegular() {
			found = fileHolds(path, []byte(place))
		} else if link, err := os.Readlink(path); err == nil {
			found = bytes.Contains([]byte(link), []byte(place))
		}
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// fileHolds looks at the start of a file, which is all of any script or settings file.
func fileHolds(path string, part []byte) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4<<20))
	return bytes.Contains(start, part)
}
