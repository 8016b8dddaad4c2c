// Package worker turns delegations into results: it makes the view, runs the agent in its sandbox, and collects what changed.
// It knows nothing of the record.
package worker

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/text"
)

// Options describe one worker.
type Options struct {
	Settings configs.Settings
	Slots    int
	// Agents, if set, are all that the worker serves.
	Agents []string
	// Project is the folder of the project, for a worker inside the conductor. Agents are kept out of it.
	Project string
	Log     *slog.Logger
	// Warn gets what the user must know, once.
	Warn func(string)
}

// Worker takes delegations from a bus.
type Worker struct {
	Options
	name         string
	home         string          // The user's.
	cache        string          // Outlasts the worker.
	dir          string          // Goes with the worker.
	hidden       []string        // The paths that no sandbox may reach.
	base         *sandbox.Policy // What every job may use, or nil without a sandbox.
	env          []string        // The variables that every job inherits.
	dismissGuard func()

	mu     sync.Mutex
	stores map[string]*view.Store
}

// New prepares a worker and its folder.
func New(options Options) (*Worker, error) {
	w := &Worker{Options: options, stores: map[string]*view.Store{}}
	host, _ := os.Hostname()
	w.name = fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:4]))
	w.home, _ = os.UserHomeDir()
	if err := w.makeFolder(); err != nil {
		return nil, fmt.Errorf("make the worker's folder: %w; set XDG_CACHE_HOME to a folder that can be written", err)
	}
	if err := w.setUp(); err != nil {
		_ = os.RemoveAll(w.dir)
		return nil, err
	}
	return w, nil
}

func (w *Worker) setUp() (err error) {
	if err := w.prepareSandbox(); err != nil {
		return err
	}
	w.env = w.inheritedEnv()
	w.dismissGuard, err = process.Guard(w.dir)
	return err
}

func (w *Worker) makeFolder() error {
	cache, err := makeCache()
	if err != nil {
		return err
	}
	if w.cache, err = filepath.EvalSymlinks(cache); err != nil {
		return err
	}
	w.dir, err = os.MkdirTemp(w.cache+"/work", "")
	return err
}

// makeCache makes Conductor's folder in the user's cache or, failing that, in the temporary folder.
func makeCache() (string, error) {
	if userCache, err := os.UserCacheDir(); err == nil {
		cache := filepath.Join(userCache, "conductor")
		if os.MkdirAll(cache+"/work", 0o700) == nil {
			return cache, nil
		}
	}
	cache := filepath.Join(os.TempDir(), fmt.Sprintf("conductor-%d", os.Getuid()))
	if err := os.MkdirAll(cache+"/work", 0o700); err != nil {
		return "", err
	}
	return cache, os.Chmod(cache, 0o700)
}

// Harnesses lists what a worker with these settings can run.
func Harnesses(settings configs.Settings) []string {
	var names []string
	for _, cli := range harness.Installed() {
		names = append(names, cli.Name)
	}
	for name, definition := range settings.Harnesses {
		if len(definition.Command)+len(definition.ACP) > 0 {
			names = append(names, name)
		}
	}
	return text.SortedSet(names)
}

// Dial says how the settings reach an outside bus.
func Dial(s configs.Settings) bus.Dial {
	return bus.Dial{URL: s.NATS, Creds: s.Bus.Creds, CA: s.Bus.CA, Cert: s.Bus.Cert, Key: s.Bus.Key}
}

// Join connects the worker to a bus. The project's name, if there is one, is the only project that it serves.
func (w *Worker) Join(dial bus.Dial, project string) (*bus.Receiver, error) {
	self := bus.Worker{
		Name:      w.name,
		Slots:     w.Slots,
		Harnesses: Harnesses(w.Settings),
		Agents:    w.Agents,
		Project:   project,
		Sandboxed: w.sandboxed(),
	}
	return bus.Receive(dial, self, w.handle)
}

// Close removes the worker's folder, and the caches that have long been idle.
func (w *Worker) Close() {
	for _, store := range w.stores {
		store.Close()
	}
	_ = process.RemoveAll(w.dir)
	w.dismissGuard()
	const day = 24 * time.Hour
	w.removeIdle("work/*", 7*day)
	w.removeIdle("toolchains/*", 30*day)
}

// removeIdle removes the folders of the cache that match a pattern, and have not changed for so long.
func (w *Worker) removeIdle(pattern string, age time.Duration) {
	folders, _ := filepath.Glob(filepath.Join(w.cache, pattern))
	for _, folder := range folders {
		if info, err := os.Stat(folder); err == nil && time.Since(info.ModTime()) > age {
			_ = process.RemoveAll(folder)
		}
	}
}

func (w *Worker) store(project string) *view.Store {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stores[project] == nil {
		w.stores[project] = view.NewStore(filepath.Join(w.dir, strconv.Itoa(len(w.stores))))
	}
	return w.stores[project]
}
