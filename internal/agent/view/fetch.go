package view

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/text"
)

// Origin is where a worker gets what it has not cached.
type Origin interface {
	Blobs(ctx context.Context, hashes []string) (map[string][]byte, error)
	Source(ctx context.Context, has []string) ([]byte, error)
	BasePack(ctx context.Context) ([]byte, error)
	Part(ctx context.Context, hash string, offset int64) ([]byte, error)
}

const (
	maxCachedBytes   = 64 << 20
	maxCachedLists   = 256
	maxRecentCommits = 4
)

func (s *Store) fetchCommit(ctx context.Context, d *wire.Delegation, origin Origin) error {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	source := fmt.Sprint(d.Commit, d.Refs)
	if s.commits[source] {
		return nil
	}
	if len(s.commits) == 0 {
		if err := s.fetchBase(ctx, d, origin); err != nil {
			return err
		}
	}
	if d.Commit != s.base.Commit || slices.ContainsFunc(d.Refs, func(ref wire.Ref) bool { return ref.Commit != "" && ref.Commit != d.Commit }) {
		pack, err := origin.Source(ctx, s.recent)
		if err != nil {
			return err
		}
		if err := s.unpack(pack); err != nil {
			return err
		}
	}
	s.commits[source] = true
	s.recent = append(s.recent, d.Commit)
	if len(s.recent) > maxRecentCommits {
		s.recent = s.recent[1:]
	}
	return nil
}

// fetchBase starts the store's repository with the committed history alone, which is all of it that may outlast the run.
// A store that was kept for another history starts afresh, so that no agent finds what has since been taken out of that.
func (s *Store) fetchBase(ctx context.Context, d *wire.Delegation, origin Origin) error {
	if d.Base == "" || d.Base != s.base.Commit {
		s.base, s.recent = base{}, nil
		if err := errors.Join(process.RemoveAll(s.gitDir()), git.LayOut(s.gitDir(), isSHA256(d.Commit), nil)); err != nil || d.Base == "" {
			return err
		}
		pack, err := origin.BasePack(ctx)
		if err != nil {
			return err
		}
		if err := s.unpack(pack); err != nil {
			return err
		}
		files, _ := fs.Glob(os.DirFS(s.Objects()), "pack/*") // The pattern is sound.
		s.base = base{Commit: d.Base, Files: files}
	}
	s.recent = []string{d.Base}
	return nil
}

func (s *Store) unpack(pack []byte) error {
	// Thousands of small packs would slow every git call.
	command := []string{"index-pack", "--stdin"}
	if len(s.recent) > 0 && isSmallPack(pack) {
		command = []string{"unpack-objects", "-q"}
	}
	_, err := s.git().WithConfig("core.fsync", "none").Pipe(pack, command...)
	return err
}

func isSmallPack(pack []byte) bool {
	const headerSize = 12 // Its last four bytes count the objects.
	return len(pack) >= headerSize && binary.BigEndian.Uint32(pack[headerSize-4:]) < 100
}

// fetchBlobs returns content by hash, from the cache where it can.
func (s *Store) fetchBlobs(ctx context.Context, hashes []string, origin Origin) (map[string][]byte, error) {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	found := map[string][]byte{}
	var missing []string
	for _, hash := range hashes {
		if data, cached := s.blobs[hash]; cached {
			found[hash] = data
		} else {
			missing = append(missing, hash)
		}
	}
	fetched, err := origin.Blobs(ctx, missing)
	if err != nil {
		return nil, err
	}
	for _, hash := range missing {
		data := fetched[hash]
		if text.Hash(data) != hash {
			return nil, fmt.Errorf("the conductor sent the wrong content for %s", hash)
		}
		found[hash] = data
		s.cacheBlob(hash, data)
	}
	return found, nil
}

// cacheBlob empties the cache when it is full.
func (s *Store) cacheBlob(hash string, data []byte) {
	if s.blobBytes+len(data) > maxCachedBytes {
		s.blobs = map[string][]byte{}
		s.blobBytes = 0
	}
	s.blobs[hash] = data
	s.blobBytes += len(data)
}

// fetchList returns a shared list of granted files.
func (s *Store) fetchList(ctx context.Context, hash string, origin Origin) ([]wire.File, error) {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	if list, cached := s.lists[hash]; cached {
		return list, nil
	}
	fetched, err := origin.Blobs(ctx, []string{hash})
	if err != nil {
		return nil, err
	}
	var list []wire.File
	if err := json.Unmarshal(fetched[hash], &list); err != nil {
		return nil, err
	}
	if len(s.lists) > maxCachedLists {
		clear(s.lists)
	}
	s.lists[hash] = list
	return list, nil
}
