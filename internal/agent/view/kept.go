package view

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/sourcegraph/conc"
)

// A store is kept between runs if its views would cost much to make again. It then holds the committed history, and each view's source
// and shelf. Nothing of the record, and no file that `copy` has given, stays in it. No agent gets a view before that is its grant again.

const keptFile = "kept.json"

// A view is worth keeping from so many entries, or so many bytes.
const (
	worthEntries = 2000
	worthBytes   = 16 << 20
)

// base is the committed history in a store's repository, with the files of its pack.
type base struct {
	Commit string
	Files  []string
}

type keptStore struct {
	// Boot names the machine's latest start. Nothing here is synced, so it is trusted only until the next.
	Boot  string
	Bytes int64
	Base  base
	Views map[string]keptView
}

type keptView struct {
	Folder string
	Large  map[string]wire.LargeFile
	Shelf  shelf
}

// CloseTo is [Store.Close], and moves the store to a folder instead if it is worth keeping.
func (s *Store) CloseTo(dir string) {
	kept := keptStore{Boot: durable.Boot(), Base: s.base, Views: map[string]keptView{}}
	var closing conc.WaitGroup
	for _, v := range s.idle {
		size, isFit := v.strip()
		if !isFit {
			closing.Go(v.Discard)
			continue
		}
		kept.Bytes += size
		kept.Views[filepath.Base(v.Home)] = keptView{Folder: v.folder, Large: v.large, Shelf: v.shelf}
		closing.Go(v.tracker.watcher.close)
		_ = v.root.Close()
	}
	s.idle = nil
	closing.Wait()
	if len(kept.Views) == 0 || s.dropAllBut(kept) != nil {
		return
	}
	data, _ := json.Marshal(kept) // It holds nothing that JSON cannot.
	if os.WriteFile(filepath.Join(s.dir, keptFile), data, 0o600) == nil && os.MkdirAll(filepath.Dir(dir), 0o700) == nil {
		_ = os.Rename(s.dir, dir) // Otherwise it goes with the worker's folder.
	}
}

// strip removes all but the source and the shelf, and returns their size. isFit is false for a view that is not to be kept.
func (v *View) strip() (size int64, isFit bool) {
	if <-v.cleaned != nil {
		return 0, false
	}
	entries, size := v.tracker.measure()
	if v.isFromEarlierRun {
		size = v.keptBytes
	}
	if size += v.shelf.Bytes; entries < worthEntries && size < worthBytes && !v.isFromEarlierRun {
		return 0, false
	}
	err := errors.Join(process.RemoveAll(v.Private), v.root.RemoveAll(".git"), v.root.RemoveAll(v.fromProject(recordDir)))
	for file := range v.written {
		if v.revoke(file, nil); stamp.Of(filepath.Join(v.Top, file)).Exists() {
			return 0, false
		}
	}
	return size, err == nil
}

// dropAllBut removes the objects that came after the base, and any view that is not kept.
func (s *Store) dropAllBut(kept keptStore) (err error) {
	entries, _ := os.ReadDir(s.dir) // Then the store cannot be moved either.
	for _, entry := range entries {
		if _, isKept := kept.Views[entry.Name()]; !isKept && entry.Name() != filepath.Base(s.gitDir()) {
			err = errors.Join(err, process.RemoveAll(filepath.Join(s.dir, entry.Name())))
		}
	}
	objects := os.DirFS(s.Objects())
	for _, pattern := range []string{"pack/*", "??"} {
		files, _ := fs.Glob(objects, pattern) // The patterns are sound.
		for _, file := range files {
			if !slices.Contains(s.base.Files, file) {
				err = errors.Join(err, process.RemoveAll(filepath.Join(s.Objects(), file)))
			}
		}
	}
	return err
}

// KeptSize is how many bytes the store that was kept in a folder holds. It is zero for one that is of no use.
func KeptSize(dir string) int64 { return readKept(dir).Bytes }

func readKept(dir string) (kept keptStore) {
	data, _ := os.ReadFile(filepath.Join(dir, keptFile)) // Without it, the store is of no use.
	if json.Unmarshal(data, &kept) != nil || kept.Boot != durable.Boot() {
		return keptStore{}
	}
	return kept
}

// TakeKept is [NewStore] for a store that was kept in a folder, and moves that to dir. It returns nil if that is of no use, or is taken.
func TakeKept(from, dir string) *Store {
	if KeptSize(from) == 0 || os.Rename(from, dir) != nil {
		return nil
	}
	s, kept := NewStore(dir), readKept(dir)
	if !slices.ContainsFunc(kept.Base.Files, func(file string) bool { return !stamp.Of(filepath.Join(s.Objects(), file)).Exists() }) {
		s.base = kept.Base
	}
	for name, was := range kept.Views {
		number, _ := strconv.Atoi(name) // It was made from one.
		s.views = max(s.views, number)
		v, err := newView(s, filepath.Join(dir, name), was.Folder)
		if err != nil {
			continue
		}
		v.isFromEarlierRun, v.keptBytes, v.large, v.shelf = true, kept.Bytes/int64(len(kept.Views))-was.Shelf.Bytes, was.Large, was.Shelf
		for file := range v.large {
			v.largeAs[file], _ = v.root.Lstat(file) // One that has gone is written again.
		}
		v.cleaned <- nil
		s.idle = append(s.idle, v)
	}
	// The last is taken first.
	slices.SortFunc(s.idle, func(a, b *View) int { return cmp.Compare(a.shelf.Bytes, b.shelf.Bytes) })
	return s
}
