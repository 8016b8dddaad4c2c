// Package worker turns delegations into results: it makes the view, runs the agent in its sandbox, and collects what changed.
// It knows nothing of the record.
package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/toolchain"
	"github.com/conductor/conductor/internal/base/hosts"
	"github.com/conductor/conductor/internal/base/secret"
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
	// Admit, if set, returns once a job may start.
	Admit func(ctx context.Context, say func(string)) (release func(), err error)
}

// Worker takes delegations from a bus.
type Worker struct {
	Options
	name        string
	home        string // The user's.
	repository  string // The top of the one that holds Project.
	cache       string // Outlasts the worker.
	dir         string // Goes with the worker.
	lock        *flock.Flock
	credentials []string        // The names of the variables that look like one.
	secrets     []secret.Secret // Those in its variables and its settings.

	confiner      confiner
	confinement   Confinement
	base          sandbox.Policy // What every job may use.
	forbidden     []string       // The paths that no setting gives.
	listed        []string       // The paths that the settings give.
	tools         []toolchain.Folder
	registries    hosts.List        // Where the user's package tools are set to fetch.
	secretFiles   []string          // The tools' settings that hold a credential, and that the settings give.
	homeFiles     map[string]string // The tools' settings, by their paths in a job's home.
	homeDigest    string            // The digest of homeFiles.
	editableRoots func() []string

	closing      sync.WaitGroup
	dismissGuard func()
	warned       sync.Map

	mu       sync.Mutex
	stores   map[string]*store
	made     int // How many stores there have been.
	renewals int // How often the folder has had to be made again.
	// cleanTreeChecks holds the checks that have turned out to demand a clean working tree.
	cleanTreeChecks sync.Map
	// public says, by a commit and a secret's value, whether the one holds the other.
	public sync.Map
}

// New prepares a worker and its folder.
func New(options Options) (*Worker, error) {
	w := &Worker{Options: options, stores: map[string]*store{}}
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
	w.credentials = secret.Credentials(os.Environ())
	w.secrets = secret.InVariables(os.Environ())
	for _, own := range w.Settings.Harnesses {
		w.secrets = append(w.secrets, secret.InVariables(own.Env)...)
	}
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
	self := w.self()
	self.Harnesses = Harnesses(w.Settings)
	self.Project = project
	return bus.Receive(dial, self, w.handle)
}

func (w *Worker) self() wire.Worker {
	c := w.confinement
	return wire.Worker{Name: w.name, Slots: w.Slots, Agents: w.Agents, Sandboxed: w.sandboxed(), Namespaces: c.Overlays, Runtime: c.Closes && !c.Overlays}
}

// Close removes the worker's folder, and the caches that have long been idle.
func (w *Worker) Close() {
	w.closeStores()
	w.pruneStores()
	w.removeFolder()
	w.dismissGuard()
	w.tidyCache()
}

func (w *Worker) warnOnce(warning string) {
	if _, known := w.warned.LoadOrStore(warning, true); !known {
		w.Warn(warning)
	}
}
