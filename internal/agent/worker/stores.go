package worker

import (
	"path/filepath"
	"strconv"

	"github.com/conductor/conductor/internal/agent/view"
)

// A store is a project's, with how many steps are using it.
type store struct {
	*view.Store
	users int
	// fleeting is true if it has held a decrypted file, and so goes with the last of those steps.
	fleeting bool
}

func (w *Worker) takeStore(project string, decrypted bool) *view.Store {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stores[project] == nil {
		w.made++
		w.stores[project] = &store{Store: view.NewStore(filepath.Join(w.dir, strconv.Itoa(w.made)))}
	}
	s := w.stores[project]
	s.users++
	s.fleeting = s.fleeting || decrypted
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
