package view

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/text"
)

// Origin is where a worker gets what it has not cached.
type Origin interface {
	Blobs(ctx context.Context, hashes []string) (map[string][]byte, error)
	Source(ctx context.Context, has []string) ([]byte, error)
}

const (
	maxCached = 64 << 20
	// raw turns off every conversion, so a view holds exactly the bytes of its tree.
	raw = "* -text -filter -ident -working-tree-encoding\n"
)

// Store is a worker's cache of one project: its source, its granted files and its idle views.
type Store struct {
	dir string

	fetching sync.Mutex
	commits  map[string]bool
	recent   []string
	blobs    map[string][]byte
	cached   int
	lists    map[string][]bus.File

	mu    sync.Mutex
	idle  []*View
	views int
}

// NewStore returns a store that keeps its files in dir.
func NewStore(dir string) *Store {
	return &Store{dir: dir, commits: map[string]bool{}, blobs: map[string][]byte{}, lists: map[string][]bus.File{}}
}

// Objects is the folder that git in a view must be able to read.
func (s *Store) Objects() string { return filepath.Join(s.dir, "git", "objects") }

// git runs in the store's own repository, whose settings no agent can write.
func (s *Store) git() git.Repo {
	return git.Repo{Dir: s.dir, Env: []string{"GIT_DIR=" + filepath.Join(s.dir, "git"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}}
}

// writeRepository lays out the least that git takes for a repository.
func writeRepository(dir, commit string, more map[string]string) error {
	config := "[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
	if len(commit) == 64 {
		config = "[core]\n\trepositoryformatversion = 1\n\tbare = false\n[extensions]\n\tobjectformat = sha256\n"
	}
	files := map[string]string{
		"HEAD": commit + "\n", "config": config + "[user]\n\tname = agent\n\temail = agent@localhost\n",
		"info/attributes": raw, "info/exclude": "/aidlc/\n",
	}
	maps.Copy(files, more)
	for _, folder := range []string{"objects/info", "refs", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) fetchCommit(ctx context.Context, commit string, origin Origin) error {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	if s.commits[commit] {
		return nil
	}
	if len(s.commits) == 0 {
		if err := writeRepository(filepath.Join(s.dir, "git"), commit, map[string]string{"HEAD": "ref: refs/heads/none\n"}); err != nil {
			return err
		}
	}
	pack, err := origin.Source(ctx, s.recent)
	if err != nil {
		return err
	}
	// Thousands of small packs would slow every git call.
	unpack := []string{"-c", "core.fsync=none", "index-pack", "--stdin"}
	if len(s.commits) > 0 && len(pack) >= 12 && binary.BigEndian.Uint32(pack[8:]) < 100 {
		unpack = []string{"unpack-objects", "-q"}
	}
	if _, err := s.git().Pipe(pack, unpack...); err != nil {
		return err
	}
	s.commits[commit], s.recent = true, append(s.recent[max(len(s.recent)-3, 0):], commit)
	return nil
}

// fetchBlobs returns content by hash, from the cache where it can.
func (s *Store) fetchBlobs(ctx context.Context, hashes []string, origin Origin) (map[string][]byte, error) {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	found := map[string][]byte{}
	missing := slices.DeleteFunc(hashes, func(hash string) bool {
		data, cached := s.blobs[hash]
		found[hash] = data
		return cached
	})
	fetched, err := origin.Blobs(ctx, missing)
	if err != nil {
		return nil, err
	}
	for _, hash := range missing {
		if found[hash] = fetched[hash]; text.Hash(fetched[hash]) != hash {
			return nil, fmt.Errorf("the conductor sent the wrong content for %s", hash)
		}
		if s.cached += len(fetched[hash]); s.cached > maxCached {
			s.blobs, s.cached = map[string][]byte{}, len(fetched[hash])
		}
		s.blobs[hash] = fetched[hash]
	}
	return found, nil
}

// fetchList returns a shared list of granted files.
func (s *Store) fetchList(ctx context.Context, hash string, origin Origin) ([]bus.File, error) {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	if list, cached := s.lists[hash]; cached {
		return list, nil
	}
	var list []bus.File
	fetched, err := origin.Blobs(ctx, []string{hash})
	if err = cmp.Or(err, json.Unmarshal(fetched[hash], &list)); err != nil {
		return nil, err
	}
	if len(s.lists) > 64 {
		clear(s.lists)
	}
	s.lists[hash] = list
	return list, nil
}

// Open returns a view that holds exactly a delegation's grant. An idle view is reused, so only the difference is written.
func (s *Store) Open(ctx context.Context, d *bus.Delegation, origin Origin) (*View, error) {
	if v := s.takeIdle(d); v != nil {
		if <-v.tidied == nil && v.Prepare(ctx, d, origin) == nil {
			return v, nil
		}
		v.Discard() // Its last agent may have left it in any state.
	}
	s.mu.Lock()
	s.views++
	home := filepath.Join(s.dir, strconv.Itoa(s.views))
	s.mu.Unlock()
	v, err := newView(s, home)
	if err != nil {
		return nil, err
	}
	if err := v.Prepare(ctx, d, origin); err != nil {
		v.Discard()
		return nil, err
	}
	return v, nil
}

func (s *Store) takeIdle(d *bus.Delegation) *View {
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
		removals.Go(func() { <-v.tidied; v.Discard() })
	}
	removals.Wait()
}
