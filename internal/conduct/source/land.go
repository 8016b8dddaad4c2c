package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

const landingDir = recordDir + "/.aidlc-landing"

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
	overwritten, err := r.hiddenConflicts(changes)
	if err == nil && len(overwritten) > 0 {
		return nil, conflictIn(overwritten)
	}
	return changes, err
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
	scratch := filepath.Join(r.git.Dir, landingDir)
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	changes = slices.DeleteFunc(changes, func(c FileChange) bool { return c.From.Mode == git.Submodule || c.To.Mode == git.Submodule })
	if err := r.checkOut(changes, scratch); err != nil {
		return err
	}
	return r.moveIn(changes, path.Join(landingDir, "files", r.prefix))
}

// checkOut lets git write the new files, so that the user's line-end and filter settings apply.
func (r *Repo) checkOut(changes []FileChange, scratch string) error {
	entries := []byte{}
	for _, c := range changes {
		if !c.Deleted() {
			entries = fmt.Appendf(entries, "%s %s\t%s\x00", c.To.Mode, c.To.ID, r.prefix+c.Path)
		}
	}
	private := r.atTop().With("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	if _, err := private.Pipe(entries, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	_, err := private.Run("checkout-index", "--all", "--prefix="+filepath.Join(scratch, "files")+"/")
	return err
}

func (r *Repo) moveIn(changes []FileChange, staged string) error {
	root, err := os.OpenRoot(r.git.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, c := range changes {
		if c.Deleted() {
			removeWithEmptyFolders(root, c.Path)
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

func removeWithEmptyFolders(root *os.Root, file string) {
	for ; file != "."; file = path.Dir(file) {
		if err := root.Remove(file); err != nil {
			return // The folder is not empty.
		}
	}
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

// permissionsAfter keeps a private file private. If it becomes executable, whoever may read it may run it.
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
