package worker

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/text"
)

// A store is a project's, with how many steps are using it.
type store struct {
	*view.Store
	users int
	// fleeting is true if it has held a decrypted file, and so goes with the last of those steps.
	fleeting bool
}

// takeStore keeps the steps that are granted no source apart, since a step can read all objects of its store.
func (w *Worker) takeStore(d *wire.Delegation) *view.Store {
	project := fmt.Sprint(d.Project, " ", d.Commit != "")
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stores[project] == nil {
		w.made++
		w.stores[project] = &store{Store: w.newStore(filepath.Join(w.dir, strconv.Itoa(w.made)), d.Commit != "")}
	}
	s := w.stores[project]
	s.users++
	s.fleeting = s.fleeting || d.Decrypted != nil
	return s.Store
}

func (w *Worker) releaseStore(released *view.Store) {
	if w.isLastOfFleeting(released) {
		released.Remove()
	}
}

func (w *Worker) isLastOfFleeting(released *view.Store) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for project, s := range w.stores {
		if s.Store != released {
			continue
		}
		s.users--
		if s.users == 0 && s.fleeting {
			delete(w.stores, project)
			return true
		}
	}
	return false
}

// The stores that are kept between runs are the latest used, of all projects, that fit in so many bytes.
const (
	maxKeptBytes = 16 << 30
	maxKeptIdle  = 7 * 24 * time.Hour
)

func (w *Worker) newStore(dir string, hasSource bool) *view.Store {
	if !hasSource {
		return view.NewStore(dir)
	}
	for _, kept := range keptIn(w.cache, w.Project) {
		if s := view.TakeKept(kept, dir); s != nil {
			return s
		}
	}
	return view.NewStore(dir)
}

func keptIn(cache, project string) []string {
	return slices.DeleteFunc(foldersOf(filepath.Join(cache, "views")), func(dir string) bool {
		return project == "" || !strings.HasPrefix(filepath.Base(dir), text.Digest(project))
	})
}

// closeStores keeps those of the worker's own project for its next run, unless they have held a decrypted file.
func (w *Worker) closeStores() {
	for _, s := range w.stores {
		if w.Project == "" || s.fleeting {
			s.Close()
		} else {
			s.CloseTo(filepath.Join(w.cache, "views", text.Digest(w.Project)+"-"+rand.Text()[:8]))
		}
	}
}

// pruneStores moves a store into the worker's own folder to remove it, so that no other worker takes half of one.
func (w *Worker) pruneStores() {
	keptAt := func(dir string) time.Time {
		info, err := os.Stat(dir)
		if err != nil {
			return time.Time{}
		}
		return info.ModTime()
	}
	all, room := w.inCache("views"), int64(maxKeptBytes)
	slices.SortFunc(all, func(a, b string) int { return keptAt(b).Compare(keptAt(a)) })
	for _, dir := range all {
		if size := view.KeptSize(dir); size > 0 && size <= room && time.Since(keptAt(dir)) < maxKeptIdle {
			room -= size
		} else {
			_ = os.Rename(dir, filepath.Join(w.dir, filepath.Base(dir))) // Another worker may have taken it.
		}
	}
}

// KeptViews returns how many bytes of a project's views are kept for its next run, and a function that removes them.
func KeptViews(project string) (size int64, remove func() error) {
	cache, _ := makeCache() // Then nothing is kept.
	kept := keptIn(cache, project)
	for _, dir := range kept {
		size += max(view.KeptSize(dir), 1)
	}
	return size, func() (err error) {
		for _, dir := range kept {
			if taken := filepath.Join(filepath.Dir(dir), "gone-"+filepath.Base(dir)); os.Rename(dir, taken) == nil {
				err = errors.Join(err, process.RemoveAll(taken))
			}
		}
		return err
	}
}
