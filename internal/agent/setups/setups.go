// Package setups keeps what a project's setup has made, so that it runs once for each state of its inputs.
package setups

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/text"
)

// The results of one project that are kept: the latest used, as long as they are in use now and then.
const (
	maxResults = 8
	maxIdle    = 30 * 24 * time.Hour
)

const recordFile = "result.json"

// Record says what a result was made from, and what it has no files for.
type Record struct {
	// Recipe stands for the command, and for all that it depends on outside the view.
	Recipe string `json:"recipe"`
	// Inputs holds the digest of each input, by its name.
	Inputs map[string]string `json:"inputs"`
	// Removed are the paths of the view that the setup has removed.
	Removed []string `json:"removed,omitempty"`
	// Mounted are the folders in [Result.Nested].
	Mounted []string `json:"mounted,omitempty"`
	// Unkept is true for a setup that failed, or that left a service running. The result then has no files.
	Unkept bool `json:"unkept,omitempty"`
}

// Result is the folder of one run of a setup. Nobody removes it until it is released.
type Result struct {
	Record
	Dir string

	lock *flock.Flock
}

// Store holds the results of one project. Many processes may use it at once.
type Store struct{ Dir string }

// Digests returns the digest of each named input as it is now.
type Digests func(inputs []string) map[string]string

// Find returns the latest result of a recipe whose inputs are as they are now, or nil.
// Failing that, it returns the inputs of the recipe's latest result, which the next run is likely to read too.
func (s Store) Find(recipe string, digests Digests) (found *Result, likely []string) {
	for r := range s.results(recipe) {
		inputs := slices.Sorted(maps.Keys(r.Inputs))
		if likely == nil {
			likely = inputs
		}
		if maps.Equal(r.Inputs, digests(inputs)) && r.hold() {
			return r, nil
		}
	}
	return nil, likely
}

// Latest returns the latest result of a recipe, whatever its inputs were, or nil.
func (s Store) Latest(recipe string) *Result {
	for r := range s.results(recipe) {
		if r.hold() {
			return r
		}
	}
	return nil
}

func (s Store) results(recipe string) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		for _, dir := range s.latestFirst() {
			r := &Result{Dir: dir}
			data, err := os.ReadFile(r.recordFile())
			if err == nil && json.Unmarshal(data, &r.Record) == nil && r.Recipe == recipe && !yield(r) {
				return
			}
		}
	}
}

// hold also marks the result as used, which fails if it has just been removed.
func (r *Result) hold() bool {
	r.lock = flock.New(r.Dir, flock.SetFlag(os.O_RDONLY))
	if held, _ := r.lock.TryRLock(); held && os.Chtimes(r.recordFile(), time.Time{}, time.Now()) == nil {
		return true
	}
	_ = r.lock.Close()
	return false
}

func (r *Result) recordFile() string { return filepath.Join(r.Dir, recordFile) }

// latestFirst lists the folders of results by their last use. Those without a record come last.
func (s Store) latestFirst() []string {
	entries, _ := os.ReadDir(s.Dir)
	var dirs []string
	used := map[string]time.Time{}
	for _, entry := range entries {
		if dir := filepath.Join(s.Dir, entry.Name()); entry.IsDir() {
			dirs, used[dir] = append(dirs, dir), lastUse(dir)
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return used[b].Compare(used[a]) })
	return dirs
}

func lastUse(dir string) time.Time {
	info, err := os.Stat(filepath.Join(dir, recordFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Turn waits until nobody else is running a recipe on the same inputs. Those on others do not wait for each other.
func (s Store) Turn(ctx context.Context, recipe string, inputs map[string]string) (done func(), err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	state, _ := json.Marshal(inputs)
	// Two digits bound the number of these files, which can never be removed safely.
	lock := flock.New(filepath.Join(s.Dir, text.Digest(recipe, string(state))[:2]+".lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// Begin makes the folder of a result, which nobody finds until it is saved. It first makes room for it.
func (s Store) Begin() (*Result, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	store := flock.New(s.Dir, flock.SetFlag(os.O_RDONLY)) // No other process may take the new folder for an abandoned one.
	defer store.Close()
	if err := store.Lock(); err != nil {
		return nil, err
	}
	s.prune(maxResults - 1)
	dir, err := os.MkdirTemp(s.Dir, "")
	if err != nil {
		return nil, err
	}
	r := &Result{Dir: dir, lock: flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	return r, r.lock.RLock()
}

// Save lets others find the result.
func (r *Result) Save() error {
	data, _ := json.Marshal(r.Record)
	return os.WriteFile(r.recordFile(), data, 0o600) // Half of it is no JSON, and is passed over.
}

// Release ends the use of a result.
func (r *Result) Release() { _ = r.lock.Close() }

// Prune removes, of the results that nobody is using, those that are abandoned or long idle.
func (s Store) Prune() {
	store := flock.New(s.Dir, flock.SetFlag(os.O_RDONLY))
	defer store.Close()
	if locked, _ := store.TryLock(); locked {
		s.prune(maxResults)
	}
}

func (s Store) prune(keep int) {
	for i, dir := range s.latestFirst() {
		if i < keep && time.Since(lastUse(dir)) < maxIdle {
			continue
		}
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		if unused, _ := lock.TryLock(); unused {
			_ = os.Remove(filepath.Join(dir, recordFile))
			_ = process.RemoveAll(dir) // What is left goes the next time.
		}
		_ = lock.Close()
	}
}

// Forget keeps all results from being found again.
func (s Store) Forget() {
	for _, dir := range s.latestFirst() {
		_ = os.Remove(filepath.Join(dir, recordFile))
	}
}
