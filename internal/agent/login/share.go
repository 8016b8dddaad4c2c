package login

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/conductor/conductor/internal/base/rooted"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

const (
	maxFile = 1 << 20
	// syncEvery is short, since the user's own CLI may need a new token at any moment.
	syncEvery = 100 * time.Millisecond
	// writeTakes is how long a file that is no JSON counts as one that is being written.
	writeTakes = 2 * time.Second
	// refreshTakes is how long one agent may keep the others from starting.
	refreshTakes = 30 * time.Second
)

// A Share is one agent's part in the shared copy of a login file. Locks on files order all workers of a machine.
type Share struct {
	File
	dir     string
	state   string       // The folder that holds the agent's link.
	members *flock.Flock // Held, as a shared lock, by every agent that uses the copy.
}

// Join makes sure that a folder below dir holds the shared copy of a file, and links that into an agent's state folder.
// It returns nil if the user has no such file.
func Join(dir, state string, file File) (*Share, error) {
	if _, err := os.Stat(file.Path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s := &Share{File: file, state: state, dir: filepath.Join(dir, text.Digest(file.Path))}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	s.members = flock.New(s.dir + "/members")
	if err := s.members.RLock(); err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(s.Folder(), 0o700), s.Relink()); err != nil {
		return nil, errors.Join(err, s.members.Close())
	}
	return s, nil
}

// Folder holds the copy, and nothing else of the user's.
func (s *Share) Folder() string { return filepath.Join(s.dir, "shared") }

// Copy is the file that agents use.
func (s *Share) Copy() string { return filepath.Join(s.Folder(), filepath.Base(s.Path)) }

// agreedFile holds what both files last had. No agent reaches it.
func (s *Share) agreedFile() string { return filepath.Join(s.dir, "agreed") }

// Version changes whenever the login does.
func (s *Share) Version() string {
	agreed, _ := os.ReadFile(s.agreedFile()) // It is missing only if the user's file has never been whole.
	return text.Hash(agreed)
}

// Sync carries a new token to the user's file, and anything else the other way.
// The token is in the copy, or in a file that the CLI has put in the place of its link.
func (s *Share) Sync() error {
	state, err := rooted.Open(s.state)
	if err != nil {
		return s.offer(nil)
	}
	defer state.Close()
	own, _ := state.Read(s.Link, maxFile) // The link itself leads out of the folder, and so is not read.
	return s.offer(own)
}

// Relink syncs, and puts the link in its place. The CLI must not be running.
func (s *Share) Relink() error {
	if err := s.Sync(); err != nil {
		return err
	}
	state, err := os.OpenRoot(s.state)
	if err != nil {
		return err
	}
	defer state.Close()
	return cmp.Or(state.MkdirAll(filepath.Dir(s.Link), 0o700), state.RemoveAll(s.Link), state.Symlink(s.Copy(), s.Link))
}

func (s *Share) offer(own []byte) error {
	lock := flock.New(s.dir + "/sync")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	folder, err := rooted.Open(s.Folder()) // Agents write there, and may have left a link.
	if err != nil {
		return err
	}
	defer folder.Close()
	name := filepath.Base(s.Path)
	shared, unreadable := folder.Read(name, maxFile)
	agreed, _ := os.ReadFile(s.agreedFile()) // It is missing the first time.
	users, err := os.ReadFile(s.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist): // The user has logged out.
		return errors.Join(folder.RemoveAll(name), os.RemoveAll(s.agreedFile()))
	case err != nil:
		return err
	case unreadable != nil:
		if err := folder.RemoveAll(name); err != nil {
			return err
		}
	case s.halfWritten(s.Path, users) || own == nil && s.halfWritten(s.Copy(), shared):
		return nil
	}
	best := users
	for _, other := range [][]byte{shared, own} {
		if other != nil && agreed != nil && s.sharedWins(best, other, agreed) {
			best = other
		}
	}
	if !bytes.Equal(best, users) {
		if err := replace(s.Path, best); err != nil {
			return err
		}
	}
	if unreadable != nil || !bytes.Equal(best, shared) {
		// Running agents must never read half of it.
		if err := cmp.Or(folder.RemoveAll("next"), folder.Write("next", best, 0o600, time.Now()), folder.Rename("next", name)); err != nil {
			return err
		}
	}
	if bytes.Equal(best, agreed) {
		return nil
	}
	return renameio.WriteFile(s.agreedFile(), best, 0o600)
}

func (s *Share) halfWritten(file string, content []byte) bool {
	info, err := os.Stat(file)
	whole := json.Valid(content) || s.Parse == nil && len(content) > 0
	return err == nil && !whole && time.Since(info.ModTime()).Abs() < writeTakes
}

// replace writes a file in one step if it can. One that is mounted by itself, as in a container, can only be overwritten.
func replace(file string, content []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil && renameio.WriteFile(target, content, 0o600) == nil {
		return nil
	}
	return os.WriteFile(file, content, 0o600)
}

// Keep waits while another agent refreshes the login. From then on it keeps the files in step, until stop is called.
// If the token is due, other agents wait in turn until this one has refreshed it, or closes working.
func (s *Share) Keep(ctx context.Context, working <-chan struct{}) (stop func(), err error) {
	turn := flock.New(s.dir + "/refresh")
	if _, err := turn.TryLockContext(ctx, syncEvery); err != nil {
		return nil, err
	}
	if err := s.Sync(); err != nil {
		return nil, errors.Join(err, turn.Close())
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer turn.Close()
		s.follow(ctx, turn, working)
	}()
	return func() { cancel(); <-done }, nil
}

func (s *Share) follow(ctx context.Context, turn *flock.Flock, working <-chan struct{}) {
	began, first := time.Now(), s.Version()
	agreed, _ := os.ReadFile(s.agreedFile()) // Without it, no token is due.
	refreshing := s.due(agreed, began)
	var seen [3]stamp.Stamp
	for ticks := time.Tick(syncEvery); ; {
		if turn.Locked() && (!refreshing || s.Version() != first || time.Since(began) > refreshTakes) {
			_ = turn.Unlock()
		}
		select {
		case <-ctx.Done():
			return
		case <-working:
			refreshing, working = false, nil
		case <-ticks:
		}
		target, _ := filepath.EvalSymlinks(s.Path) // A missing file has a stamp too.
		if now := [3]stamp.Stamp{stamp.Of(target), stamp.Of(s.Copy()), stamp.Of(filepath.Join(s.state, s.Link))}; now != seen && s.Sync() == nil {
			seen = now
		}
	}
}

// Leave ends the agent's part. The last one removes the copy, unless it holds a token that the user's file has not taken.
func (s *Share) Leave() {
	defer s.members.Close()
	if s.Sync() != nil || s.members.Unlock() != nil {
		return
	}
	if alone, _ := s.members.TryLock(); alone {
		_ = os.RemoveAll(s.Folder())
		_ = os.Remove(s.agreedFile())
	}
}
