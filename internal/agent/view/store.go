package view

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/git"
)

// Store is a worker's cache of one project: its source, its granted files and its idle views.
type Store struct {
	dir string

	fetching  sync.Mutex
	base      base
	commits   map[string]bool
	recent    []string // The last commits fetched, whose objects the next pack can leave out.
	blobs     map[string][]byte
	blobBytes int
	lists     map[string][]wire.File

	mu    sync.Mutex
	idle  []*View
	views int // How many have been made.
}

// NewStore returns a store that keeps its files in dir.
func NewStore(dir string) *Store {
	return &Store{dir: dir, commits: map[string]bool{}, blobs: map[string][]byte{}, lists: map[string][]wire.File{}}
}

// Objects is the folder that git in a view must be able to read.
func (s *Store) Objects() string { return filepath.Join(s.gitDir(), "objects") }

// git runs in the store's own repository, whose settings no agent can write.
func (s *Store) git() git.Repo { return git.Isolated(s.gitDir()) }

func (s *Store) gitDir() string { return filepath.Join(s.dir, "git") }

// Open returns a view that holds exactly a delegation's grant. An idle view is reused, so only the difference is written.
func (s *Store) Open(ctx context.Context, d *wire.Delegation, origin Origin) (*View, error) {
	if v := s.takeIdle(d); v != nil {
		if err := <-v.cleaned; err == nil && v.Prepare(ctx, d, origin) == nil {
			return v, nil
		}
		v.Discard() // Its last agent may have left it in any state.
	}
	s.mu.Lock()
	s.views++
	home := filepath.Join(s.dir, strconv.Itoa(s.views))
	s.mu.Unlock()
	v, err := newView(s, home, d.Folder)
	if err != nil {
		return nil, err
	}
	if err := v.Prepare(ctx, d, origin); err != nil {
		v.Discard()
		return nil, err
	}
	return v, nil
}

// takeIdle prefers a view that has the same shared lists, and then the one released last.
func (s *Store) takeIdle(d *wire.Delegation) *View {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return nil
	}
	at := len(s.idle) - 1
	for i, v := range s.idle {
		if slices.Equal(v.lists, d.Shared) {
			at = i
		}
	}
	v := s.idle[at]
	s.idle = slices.Delete(s.idle, at, at+1)
	return v
}

// Close removes the idle views.
func (s *Store) Close() {
	var removals conc.WaitGroup
	for _, v := range s.idle {
		removals.Go(func() {
			<-v.cleaned
			v.Discard()
		})
	}
	removals.Wait()
}

// Remove is Close, and removes the source too.
func (s *Store) Remove() {
	s.Close()
	_ = process.RemoveAll(s.dir) // What is left goes with the worker's folder.
}
