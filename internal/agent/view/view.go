// Package view makes the private folders that agents work in, and finds what they changed there.
package view

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/rooted"
	"github.com/conductor/conductor/internal/base/stamp"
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
