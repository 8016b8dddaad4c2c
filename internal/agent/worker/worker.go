// Package worker turns delegations into results: it makes the view, runs the agent in its sandbox, and collects what changed.
// It knows nothing of the record.
package worker

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/toolchain"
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
	name       string
	home       string // The user's.
	repository string // The top of the one that holds Project.
	cache      string // Outlasts the worker.
	dir        string // Goes with the worker.
	lock       *flock.Flock
	env        []string // The variables that every job inherits.

	confinement   Confinement
	base          sandbox.Policy // What every job may use.
	forbidden     []string       // The paths that no setting gives.
	listed        []string       // The paths that the settings give.
	tools         []toolchain.Folder
	overlaidTools sandbox.Policy
	homeFiles     map[string]string // The tools' settings, by their paths in a job's home.
	furnished     string            // The digest of homeFiles.
	editableRoots func() []string

	closing      sync.WaitGroup
	dismissGuard func()
	warned       sync.Map

	mu       sync.Mutex
	stores   map[string]*view.Store
	renewals int // How often the folder has had to be made again.
	// cleanTreeChecks holds the checks that have turned out to demand a clean working tree.
	cleanTreeChecks sync.Map
}

// New prepares a worker and its folder.
func New(options Options) (*Worker, error) {
	w := &Worker{Options: options, stores: map[string]*view.Store{}}
	host, _ := os.Hostname()
	w.name = fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:4]))
	w.home, _ = os.UserHomeDir()
	w.repository = repositoryOf(w.Project, w.home)
	w.editableRoots = sync.OnceValue(func() []string { return toolchain.EditableRoots(w.repository, w.home) })
	if err := w.makeFolder(); err != nil {
		return nil, fmt.Errorf("make the worker's folder: %w; set XDG_CACHE_HOME to a folder that can be written", err)
	}
	if err := w.setUp(); err != nil {
		w.removeFolder()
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

// Name is the one by which the bus knows the worker.
func (w *Worker) Name() string { return w.name }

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
	return bus.Dial{URL: s.NATS, Creds: s.Bus.Creds, CA: s.Bus.CA, Cert: s.Bus.Cert, Key: s.Bus.Key, Replicas: s.Bus.Replicas}
}

// Join connects the worker to a bus. The project's name, if there is one, is the only project that it serves.
func (w *Worker) Join(dial bus.Dial, project string) (*bus.Receiver, error) {
	self := bus.Worker{
		Name:       w.name,
		Slots:      w.Slots,
		Harnesses:  Harnesses(w.Settings),
		Agents:     w.Agents,
		Project:    project,
		Sandboxed:  w.sandboxed(),
		Namespaces: w.enclosed(),
	}
	return bus.Receive(dial, self, w.handle)
}

// Close removes the worker's folder, and the caches that have long been idle.
func (w *Worker) Close() {
	for _, store := range w.stores {
		store.Close()
	}
	w.removeFolder()
	w.dismissGuard()
	w.tidyCache()
}

func (w *Worker) warnOnce(warning string) {
	if _, known := w.warned.LoadOrStore(warning, true); !known {
		w.Warn(warning)
	}
}

func (w *Worker) store(project string) *view.Store {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stores[project] == nil {
		w.stores[project] = view.NewStore(filepath.Join(w.dir, fmt.Sprint(w.renewals, "-", len(w.stores))))
	}
	return w.stores[project]
}
