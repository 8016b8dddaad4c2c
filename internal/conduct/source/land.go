package source

import (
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
	"github.com/conductor/conductor/internal/format/code"
)

// ConflictError names the files in which the user's own edits and the intent's code disagree.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	return "your working tree and the intent's code both changed " + text.Clip(strings.Join(slices.Compact(e.Files), ", "), 2000)
}

// Landing returns what a three-way merge of a change would do to the working tree, or a [ConflictError].
func (r *Repo) Landing(change code.Change) ([]FileChange, error) {
	now, err := r.Snapshot()
	if err != nil {
		return nil, err
	}
	merged, conflicts, err := r.Merge(change.From, now, change.To)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, conflictIn(conflicts)
	}
	changes, err := r.Changes(code.Change{From: now, To: merged})
	if err != nil {
		return nil, err
	}
	unseen, err := r.unseen(changes)
	if err == nil && len(unseen) > 0 {
		return nil, conflictIn(unseen)
	}
	return changes, err
}

func conflictIn(files []string) error {
	for i, file := range files {
		files[i] = setAside.ReplaceAllString(file, "")
	}
	return &ConflictError{files}
}

// unseen finds files that a landing would overwrite though the snapshot does not hold them:
// ignored ones, and those that git was told to assume unchanged.
func (r *Repo) unseen(changes []FileChange) ([]string, error) {
	var unseen []string
	var known []FileChange
	var paths []byte
	leaving := map[string]bool{}
	for _, c := range changes {
		leaving[c.Path] = c.Deleted()
	}
	for _, c := range changes {
		switch info, err := os.Lstat(filepath.Join(r.git.Dir, c.Path)); {
		case !c.Deleted() && c.To.Mode != git.Submodule && (err != nil || info.IsDir()):
			unseen = append(unseen, slices.DeleteFunc(r.inTheWay(c.Path), func(file string) bool { return leaving[file] })...)
		case err != nil || info.IsDir():
		case c.Added():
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
		content, _ := os.ReadFile(filepath.Join(r.git.Dir, known[i].Path))
		if id != known[i].From.ID && string(content) != r.blob(known[i].From.ID) {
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
func (r *Repo) Land(change code.Change) error {
	changes, err := r.Landing(change)
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		return fmt.Errorf("%w; move your version of them aside", err)
	}
	if err != nil || len(changes) == 0 {
		return err
	}
	// Files are made aside and renamed, so that a crash leaves none half written.
	stage := filepath.Join(r.git.Dir, recordDir, ".aidlc-landing")
	if err := os.RemoveAll(stage); err != nil {
		return err
	}
	if err := os.MkdirAll(stage, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	changes = slices.DeleteFunc(changes, func(c FileChange) bool { return c.From.Mode == git.Submodule || c.To.Mode == git.Submodule })
	if err := r.checkOut(changes, stage); err != nil {
		return err
	}
	return r.moveIn(changes, path.Join(recordDir, ".aidlc-landing", "files", r.prefix))
}

// checkOut lets git write the new files, so that the user's line-end and filter settings apply.
func (r *Repo) checkOut(changes []FileChange, stage string) error {
	entries := []byte{}
	for _, c := range changes {
		if !c.Deleted() {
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

func (r *Repo) moveIn(changes []FileChange, staged string) error {
	root, err := os.OpenRoot(r.git.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, c := range changes {
		// Removing a folder fails unless it is empty, which ends the climb.
		for file := c.Path; c.Deleted() && file != "." && root.Remove(file) == nil; {
			file = path.Dir(file)
		}
	}
	for _, c := range changes {
		if !c.Deleted() {
			if err := replace(root, c, path.Join(staged, c.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// replace puts a staged file in its place.
func replace(root *os.Root, c FileChange, staged string) error {
	old, err := root.Lstat(c.Path)
	switch {
	case err != nil:
		err = root.MkdirAll(path.Dir(c.Path), 0o777)
	case old.IsDir(): // It holds only empty folders by now.
		err = root.RemoveAll(c.Path)
	case old.Mode().IsRegular() && c.To.Mode != git.Link:
		err = root.Chmod(staged, permissionsAfter(c, old.Mode().Perm()))
	}
	if err != nil {
		return err
	}
	return root.Rename(staged, c.Path)
}

// permissionsAfter keeps a file that was private so. Whoever may read one that becomes executable may run it.
func permissionsAfter(c FileChange, old fs.FileMode) fs.FileMode {
	const read, execute = 0o444, 0o111
	switch c.To.Mode {
	case c.From.Mode:
		return old
	case git.Executable:
		return old&^execute | (old&read)>>2
	}
	return old &^ execute
}
