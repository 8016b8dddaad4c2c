// Package view makes the private folders that agents work in, and finds what they changed there.
package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/git"
	"github.com/conductor/conductor/internal/process"
	"github.com/conductor/conductor/internal/rooted"
	"github.com/conductor/conductor/internal/stamp"
	"github.com/conductor/conductor/internal/text"
)

// View is a folder shaped like the project, with the source and the granted files alone.
type View struct {
	// Dir is the view, and Private an empty home for its agent, with a tmp folder.
	// Home holds both, and belongs to the delegation.
	Dir, Private, Home string

	store   *Store
	root    *rooted.Dir
	tracker *tracker
	commit  string
	lists   []string
	members map[string][]bus.File // By list.
	shared  map[string]bus.File   // The files of all the lists, by path.
	placed  map[string]string     // The hash of each granted file that is known to be in place.
	own     []string              // Paths that the last delegation added to the lists, its outputs among them.
	dirty   []string
	lost    []string // Paths that undo has removed.
	// tidied yields the outcome of the cleaning that follows a release.
	tidied chan error
}

func newView(s *Store, home string) (*View, error) {
	v := &View{Dir: filepath.Join(home, "view"), Private: filepath.Join(home, "home"), Home: home, store: s, tidied: make(chan error, 1),
		placed: map[string]string{}, members: map[string][]bus.File{}, shared: map[string]bus.File{}}
	err := cmp.Or(os.MkdirAll(v.Dir, 0o700), os.MkdirAll(v.Private+"/tmp", 0o700))
	if err == nil {
		v.root, err = rooted.Open(v.Dir)
	}
	v.tracker = newTracker(v.Dir)
	return v, err
}

func (v *View) git() git.Repo {
	repo := v.store.git().With("GIT_WORK_TREE="+v.Dir, "GIT_INDEX_FILE="+filepath.Join(v.Home, "index"))
	repo.Dir = v.Dir
	return repo
}

// Release returns the view for reuse. It is cleaned while the result is on its way.
func (v *View) Release() {
	go func() { v.tidied <- cmp.Or(v.emptyPrivate(), v.undo()) }()
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	v.store.idle = append(v.store.idle, v)
}

// Discard removes the view.
func (v *View) Discard() {
	var closing conc.WaitGroup
	closing.Go(v.tracker.watcher.close) // The kernel takes milliseconds over this.
	defer closing.Wait()
	_ = v.root.Close()
	_ = process.RemoveAll(v.Home) // What is left goes with the worker's folder.
}

// Keep moves the view to a lasting place, and gives it up.
func (v *View) Keep(dir string) error {
	defer v.Discard()
	return cmp.Or(os.MkdirAll(filepath.Dir(dir), 0o700), os.Rename(v.Dir, dir))
}

// Changed returns the paths that changed since the view was prepared, or since the last call.
func (v *View) Changed() []string {
	changed := v.tracker.changes()
	v.dirty = append(v.dirty, changed...)
	return changed
}

// Prepare makes the view hold exactly a delegation's grant.
func (v *View) Prepare(ctx context.Context, d *bus.Delegation, origin Origin) error {
	err := v.undo()
	if err != nil {
		return err
	}
	lost := v.lost
	v.lost = nil
	stale := slices.Concat(v.own, lost)
	if !slices.Equal(v.lists, d.Shared) {
		if stale, err = v.switchLists(ctx, d.Shared, origin, stale); err != nil {
			return err
		}
	}
	if err := v.checkOut(ctx, d.Commit, lost, origin); err != nil {
		return err
	}
	if err := v.grant(ctx, d, stale, origin); err != nil {
		return err
	}
	v.tracker.changes()
	return nil
}

// emptyPrivate keeps the two folders, since removing a folder can cost as much as running a small agent.
func (v *View) emptyPrivate() error {
	tmp := v.Private + "/tmp"
	if !stamp.Of(tmp).Folder() {
		return cmp.Or(process.RemoveAll(v.Private), os.MkdirAll(tmp, 0o700))
	}
	for _, dir := range []string{v.Private, tmp} {
		err := os.Chmod(dir, 0o700)
		entries, readErr := os.ReadDir(dir)
		for _, entry := range entries {
			if file := filepath.Join(dir, entry.Name()); file != tmp {
				err = cmp.Or(err, process.RemoveAll(file))
			}
		}
		if err = cmp.Or(err, readErr); err != nil {
			return err
		}
	}
	return nil
}

// undo removes all that the last delegation touched, ignored files too.
func (v *View) undo() error {
	if v.tracker.looked == 0 {
		return nil
	}
	dirty, folders := slices.Compact(slices.Sorted(slices.Values(v.dirty))), false
	v.dirty = nil
	for _, file := range dirty {
		folders = folders || v.tracker.folders[file] != nil
		if err := v.root.RemoveAll(file); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	if folders {
		dirty = append(dirty, v.tracker.changes()...)
	}
	for _, file := range dirty {
		delete(v.placed, file)
	}
	v.lost = append(v.lost, dirty...)
	return nil
}

// switchLists takes other shared lists, and adds the paths in which they differ to stale.
func (v *View) switchLists(ctx context.Context, lists []string, origin Origin, stale []string) ([]string, error) {
	for hash, list := range v.members {
		if !slices.Contains(lists, hash) {
			delete(v.members, hash)
			for _, file := range list {
				stale = append(stale, file.Path)
				delete(v.shared, file.Path)
			}
		}
	}
	for _, hash := range lists {
		if v.members[hash] != nil {
			continue
		}
		list, err := v.store.fetchList(ctx, hash, origin)
		if err != nil {
			return nil, err
		}
		v.members[hash] = list
		for _, file := range list {
			stale, v.shared[file.Path] = append(stale, file.Path), file
		}
	}
	v.lists = lists
	return stale, nil
}

func (v *View) checkOut(ctx context.Context, commit string, lost []string, origin Origin) error {
	inGit := func(file string) bool { return file == ".git" || strings.HasPrefix(file, ".git/") }
	sourceLost := slices.ContainsFunc(lost, func(file string) bool { return !inGit(file) && !InRecord(file) })
	switch {
	case commit == "" && v.commit != "":
		return errors.New("the view holds source that is not granted")
	case commit == "":
		return nil
	case commit != v.commit || sourceLost:
		if err := v.store.fetchCommit(ctx, commit, origin); err != nil {
			return err
		}
		if _, err := v.git().Run("read-tree", "--reset", "-u", commit); err != nil {
			return err
		}
	case !slices.ContainsFunc(lost, inGit):
		return nil
	}
	index, _ := os.ReadFile(filepath.Join(v.Home, "index"))
	if v.commit != "" && !slices.ContainsFunc(lost, inGit) {
		v.commit = commit
		return cmp.Or(v.root.WriteFile(".git/HEAD", []byte(commit+"\n"), 0o600), v.root.WriteFile(".git/index", index, 0o600))
	}
	v.commit = commit
	if err := v.root.RemoveAll(".git"); err != nil {
		return err
	}
	return writeRepository(filepath.Join(v.Dir, ".git"), commit, map[string]string{"index": string(index), "objects/info/alternates": v.store.Objects() + "\n"})
}

// InRecord reports whether a path of a view is under aidlc/.
func InRecord(file string) bool { return file == "aidlc" || strings.HasPrefix(file, "aidlc/") }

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
