package view

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// A Trace finds what a program reads and makes in a view. Its paths are relative to the repository.
type Trace struct {
	view    *View
	before  map[string]bool // Whether each path was a folder.
	watcher *watcher
}

// Effects are the changes that a program has made, each by its outermost path.
type Effects struct{ Added, Changed, Removed []string }

// Trace begins to watch the view. The caller must call [Trace.End].
func (v *View) Trace() *Trace {
	t := &Trace{view: v, before: map[string]bool{".": true}}
	if !v.unobserved {
		t.watcher = newWatcher(openings)
	}
	for dir, entries := range v.tracker.folders {
		if dir == ".git" || !inGitDir(dir) {
			t.watcher.add(v.Top, dir)
		}
		for name, entry := range entries {
			t.before[path.Join(dir, name)] = entry.Folder()
		}
	}
	return t
}

// End returns the files that the program has opened and the folders that it has listed, and what it has changed.
// It also reports whether the program has looked into the view's repository. Where that cannot be known, it has read everything.
func (t *Trace) End() (read []string, usedGit bool, effects Effects) {
	read, complete := t.watcher.opened()
	t.watcher.close()
	if !complete {
		read = slices.DeleteFunc(slices.Collect(maps.Keys(t.before)), t.view.inRecord)
	}
	usedGit = slices.ContainsFunc(read, func(file string) bool { return strings.HasPrefix(file, ".git/") && !t.before[file] })
	effects = t.effects(t.view.Changed())
	read = slices.DeleteFunc(slices.Concat(read, effects.Changed, effects.Removed), func(file string) bool {
		_, existed := t.before[file]
		return !existed || inGitDir(file)
	})
	return text.SortedSet(read), usedGit, effects
}

func (t *Trace) effects(changed []string) (e Effects) {
	for _, file := range changed {
		dir := path.Dir(file)
		outermost := t.before[dir] && t.view.tracker.isFolder(dir)
		if !outermost || inGitDir(file) || t.view.inRecord(file) {
			continue
		}
		wasFolder, existed := t.before[file]
		switch now := stamp.Of(t.view.Top + "/" + file); {
		case !existed && now.Exists():
			e.Added = append(e.Added, file)
		case existed && !now.Exists():
			e.Removed = append(e.Removed, file)
		case existed && (!wasFolder || !now.Folder()):
			e.Changed = append(e.Changed, file)
		}
	}
	return e
}

// Outline stands for all that a shell can test of the view's source without opening it:
// which paths there are, of what kind, where each link leads, and which files are empty or executable.
func (v *View) Outline() string {
	var lines []string
	for _, file := range v.Files(func(string) bool { return true }) {
		entry, target := v.tracker.folders[path.Dir(file)][path.Base(file)], ""
		if entry.Link() {
			target, _ = v.root.Readlink(file)
		}
		lines = append(lines, fmt.Sprint(file, "\x00", target, entry.Size() == 0, entry.Executable()))
	}
	return text.Digest(lines...)
}

// Digest stands for a file's content, a link's target, or the names and sizes in a folder. It is empty for a path that is not there.
func (v *View) Digest(file string) string {
	if v.tracker.isFolder(file) {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(v.tracker.folders[file])), func(name string) bool {
			return path.Join(file, name) == v.fromProject(recordDir) // Which steps have one says nothing of the source.
		})
		for i, name := range names {
			if entry := v.tracker.folders[file][name]; !entry.Folder() {
				names[i] = fmt.Sprint(name, "\x00", entry.Size())
			}
		}
		return "folder " + text.Digest(names...)
	}
	info, err := v.root.Lstat(file)
	if err != nil {
		return ""
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, _ := v.root.Readlink(file)
		return "link " + text.Digest(target)
	}
	sum := sha256.New()
	if f, err := v.root.OpenFile(file, os.O_RDONLY, 0); err == nil {
		_, _ = io.Copy(sum, f) // A file that is read in part matches no other.
		_ = f.Close()
	}
	return fmt.Sprintf("%o %s", info.Mode()&0o100, hex.EncodeToString(sum.Sum(nil)))
}

// Files lists the source's files whose names pass a test.
func (v *View) Files(wanted func(name string) bool) (files []string) {
	for dir, entries := range v.tracker.folders {
		if inGitDir(dir) || v.inRecord(dir) {
			continue
		}
		for name, entry := range entries {
			if !entry.Folder() && wanted(name) {
				files = append(files, path.Join(dir, name))
			}
		}
	}
	slices.Sort(files)
	return files
}

// Text returns a file's content, or nothing for one that is larger than a limit.
func (v *View) Text(file string, limit int) string {
	if !v.tracker.isFile(file) {
		return ""
	}
	data, err := v.root.Read(file, int64(limit))
	if err != nil || len(data) > limit {
		return ""
	}
	return string(data)
}

// Ignores reports whether an ignore rule matches a path of the project.
func (v *View) Ignores(file string, folder bool) bool {
	file = "./" + v.fromProject(file)
	if folder {
		file += "/"
	}
	_, err := v.git().Run("check-ignore", "-q", file)
	return err == nil
}

// Remove removes a path, and follows no link out of the view.
func (v *View) Remove(file string) error { return v.root.RemoveAll(file) }

// Overlaid says that the view is used through an overlay, until it is next prepared.
func (v *View) Overlaid() { v.unobserved = !overlaysNotify() }

// WatchIndex begins to watch the index of the view's repository. The function that it returns ends that, and reports whether a program was seen to read it.
func (v *View) WatchIndex() (end func() bool) {
	watcher := newWatcher(openings)
	watcher.add(v.Top, ".git")
	return func() bool {
		opened, _ := watcher.opened()
		go watcher.close() // The kernel takes milliseconds over this.
		return slices.Contains(opened, ".git/index")
	}
}

// Holds reports whether the view's commit has a text in any file but some.
func (v *View) Holds(words string, except []string) bool {
	args := []string{"grep", "-qF", "-f", "-", v.commit, "--"}
	for _, file := range except {
		args = append(args, ":(top,literal,exclude)"+file)
	}
	_, err := v.store.git().Pipe([]byte(words), args...)
	return err == nil
}

// IsFilteredLike reports whether git stores a path of the project through the same filter as one of some files of the repository.
func (v *View) IsFilteredLike(file string, files []string) bool {
	file = v.fromProject(file)
	if len(files) == 0 || slices.Contains(files, file) {
		return len(files) > 0
	}
	plain := filepath.Join(v.Scratch, "attributes") // The store's own repository turns all filters off.
	if git.LayOut(plain, false, map[string]string{"info/attributes": ""}) != nil {
		return false
	}
	said, _ := git.Isolated(plain).WithWorkTree(v.Top, plain+"/index", v.excludesFile()).
		Paths(git.Input(append([]string{file}, files...)), "check-attr", "-z", "--stdin", "filter")
	const perFile = 3 // Its path, the attribute's name and its value.
	var filters []string
	for fields := range slices.Chunk(said, perFile) {
		filters = append(filters, fields[len(fields)-1])
	}
	return len(filters) > 0 && filters[0] != "unspecified" && filters[0] != "unset" && slices.Contains(filters[1:], filters[0])
}
