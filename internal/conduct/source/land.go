package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// ConflictError names the files in which the user's own edits and the intent's code disagree.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	return "your working tree and the intent's code both changed " + text.Clip(strings.Join(slices.Compact(e.Files), ", "), 2000)
}

// Landing returns what a three-way merge would change in the working tree, and the tree that it would leave.
func (r *Repo) Landing(from, to string) (changes []Change, merged string, err error) {
	now, err := r.Snapshot()
	if err != nil {
		return nil, "", err
	}
	merged, conflicts, err := r.Merge(from, now, to)
	if err == nil && len(conflicts) == 0 {
		if changes, err = r.Changes(now, merged); err == nil {
			conflicts, err = r.unseen(changes)
		}
	}
	if err == nil && len(conflicts) > 0 {
		for i, file := range conflicts {
			conflicts[i] = setAside.ReplaceAllString(file, "")
		}
		err = &ConflictError{conflicts}
	}
	return changes, merged, err
}

// unseen finds files that a landing would overwrite though the snapshot does not hold them:
// ignored ones, and those that git was told to assume unchanged.
func (r *Repo) unseen(changes []Change) ([]string, error) {
	var unseen []string
	var known []Change
	var paths []byte
	leaving := map[string]bool{}
	for _, c := range changes {
		leaving[c.Path] = c.To.ID == ""
	}
	for _, c := range changes {
		switch info, err := os.Lstat(filepath.Join(r.git.Dir, c.Path)); {
		case c.To.ID != "" && c.To.Mode != git.Submodule && (err != nil || info.IsDir()):
			unseen = append(unseen, slices.DeleteFunc(r.inTheWay(c.Path), func(file string) bool { return leaving[file] })...)
		case err != nil || info.IsDir():
		case c.From.ID == "":
			unseen = append(unseen, c.Path)
		case info.Mode().IsRegular() && c.From.Mode != git.Link && !strings.ContainsAny(c.Path, "\n\r\""):
			known, paths = append(known, c), append(paths, r.prefix+c.Path+"\n"...)
		}
	}
	if known == nil {
		return unseen, nil
	}
	out, err := r.atTop().Pipe(paths, "hash-object", "--stdin-paths")
	for i, id := range strings.Fields(string(out)) {
		if content, _ := os.ReadFile(filepath.Join(r.git.Dir, known[i].Path)); id != known[i].From.ID && string(content) != r.blob(known[i].From.ID) {
			unseen = append(unseen, known[i].Path)
		}
	}
	return unseen, err
}

// inTheWay lists what keeps a file from being made: a file where it needs a folder, or those in a folder of its name.
func (r *Repo) inTheWay(file string) []string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if found := stamp.Of(filepath.Join(r.git.Dir, dir)); found.Exists() && !found.Folder() {
			return []string{dir}
		}
	}
	var files []string
	_ = fs.WalkDir(os.DirFS(r.git.Dir), file, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			files = append(files, name)
		}
		return nil
	})
	return files
}

func (r *Repo) blob(id string) string {
	_, body, _ := r.reader.Read(id)
	return string(body)
}

// Land merges the change between two trees into the working tree, with no commit. Doing it twice changes nothing more.
func (r *Repo) Land(from, to string) error {
	changes, _, err := r.Landing(from, to)
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		return fmt.Errorf("%w; move your version of them aside", err)
	}
	if err != nil || len(changes) == 0 {
		return err
	}
	// Files are made aside and renamed, so that a crash leaves none half written.
	stage := filepath.Join(r.git.Dir, recordDir, ".aidlc-landing")
	if err := cmp.Or(os.RemoveAll(stage), os.MkdirAll(stage, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.From.Mode == git.Submodule || c.To.Mode == git.Submodule })
	if err := r.checkOut(changes, stage); err != nil {
		return err
	}
	return r.moveIn(changes, path.Join(recordDir, ".aidlc-landing", "files", r.prefix))
}

// checkOut lets git write the new files, so that the user's line-end and filter settings apply.
func (r *Repo) checkOut(changes []Change, stage string) error {
	entries := []byte{}
	for _, c := range changes {
		if c.To.ID != "" {
			entries = fmt.Appendf(entries, "%s %s\t%s\x00", c.To.Mode, c.To.ID, r.prefix+c.Path)
		}
	}
	private := r.atTop().With("GIT_INDEX_FILE=" + filepath.Join(stage, "index"))
	if _, err := private.Pipe(entries, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	_, err := private.Run("checkout-index", "--all", "--prefix="+filepath.Join(stage, "files")+"/")
	return err
}

func (r *Repo) moveIn(changes []Change, staged string) error {
	root, err := os.OpenRoot(r.git.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, c := range changes {
		// Removing a folder fails unless it is empty, which ends the climb.
		for file := c.Path; c.To.ID == "" && file != "." && root.Remove(file) == nil; {
			file = path.Dir(file)
		}
	}
	for _, c := range changes {
		if c.To.ID != "" {
			if err := replace(root, c, path.Join(staged, c.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// replace puts a staged file in its place. One that was private stays so.
func replace(root *os.Root, c Change, staged string) error {
	switch old, err := root.Lstat(c.Path); {
	case err != nil:
		return cmp.Or(root.MkdirAll(path.Dir(c.Path), 0o777), root.Rename(staged, c.Path))
	case old.IsDir(): // It holds only empty folders by now.
		return cmp.Or(root.RemoveAll(c.Path), root.Rename(staged, c.Path))
	case old.Mode().IsRegular() && c.To.Mode != git.Link:
		mode := old.Mode().Perm()
		if c.To.Mode != c.From.Mode {
			if mode &^= 0o111; c.To.Mode == git.Executable {
				mode |= mode & 0o444 >> 2
			}
		}
		if err := root.Chmod(staged, mode); err != nil {
			return err
		}
	}
	return root.Rename(staged, c.Path)
}
