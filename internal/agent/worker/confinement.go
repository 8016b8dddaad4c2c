package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/toolchain"
	"github.com/conductor/conductor/internal/base/stamp"
)

// Confinement is how a worker keeps its jobs in.
type Confinement struct {
	Kind sandbox.Kind
	// Lack says why there is no better kind, and how to get it. It is nil for the best, and for the one that the settings ask for.
	Lack error
	// Withheld are the tools' settings files that hold a credential, and that sandbox.read does not list.
	Withheld []string
}

// Confinement says what the worker has found.
func (w *Worker) Confinement() Confinement { return w.confinement }

func (w *Worker) sandboxed() bool { return w.confinement.Kind != sandbox.None }

func (w *Worker) enclosed() bool { return w.confinement.Kind == sandbox.Namespaces }

// keeper says who keeps this worker's agents in.
func (w *Worker) keeper() harness.Sandbox {
	switch {
	case w.sandboxed():
		return harness.OurSandbox
	case w.Settings.Sandbox.Mode == "off":
		return harness.NoSandbox
	}
	return harness.OwnSandbox
}

// onlyForActs reports whether effects.paths keeps a file from every step but an act.
func (w *Worker) onlyForActs(file string) bool {
	return sandbox.WithinAny(file, w.expand(w.Settings.Effects.Paths))
}

// prepareSandbox chooses the kind, and works out the policy that every job starts from.
func (w *Worker) prepareSandbox() error {
	settings := w.Settings.Sandbox
	if settings.Mode == "off" {
		return nil
	}
	w.forbidden = w.forbiddenPaths()
	read, write := w.granted(settings.Read), w.granted(settings.Write)
	w.listed = slices.Concat(read, write)
	w.base = sandbox.Policy{Read: slices.Concat(sandbox.System, read), Write: write, Hidden: slices.Clone(w.forbidden)}
	if w.repository != "" {
		w.base.Hidden = append(w.base.Hidden, w.repository) // A check must never find the person's copy of the source.
	}
	w.findTools()
	if err := w.furnishHome(); err != nil {
		return fmt.Errorf("prepare the agents' home: %w", err)
	}
	if err := w.chooseKind(); err != nil {
		return err
	}
	if w.sandboxed() {
		sandbox.Seal()
	}
	return nil
}

func (w *Worker) chooseKind() error {
	settings, c := w.Settings.Sandbox, &w.confinement
	if settings.Kind != string(sandbox.Landlock) {
		if c.Lack = w.tryNamespaces(); c.Lack == nil {
			c.Kind = sandbox.Namespaces
			return nil
		}
	}
	switch {
	case settings.Closed():
		return fmt.Errorf("a list of hosts in sandbox.network needs namespaces, but %w; or set the network to open", c.Lack)
	case settings.NeedsNamespaces():
		return fmt.Errorf("sandbox.kind is namespaces, but %w; or set the kind to auto", c.Lack)
	}
	_, err := sandbox.LandlockABI()
	switch {
	case err == nil:
		c.Kind = sandbox.Landlock
	case settings.Kind == string(sandbox.Landlock):
		return fmt.Errorf("sandbox.kind is landlock, but %w; use a machine that has it, or set the kind to auto", err)
	case settings.Mode == "required":
		return fmt.Errorf("sandbox.mode is required, but %w; use a machine that has a sandbox, or set the mode to auto", both(c.Lack, err))
	default:
		c.Lack = both(c.Lack, err)
		w.Warn(fmt.Sprintf("Agents run without Conductor's sandbox, in their CLI's own if it has one: %v. "+
			"Set sandbox.mode to off to say so, or to required to refuse.", c.Lack))
	}
	return nil
}

func both(first, second error) error {
	if errors.Is(first, second) {
		return first
	}
	return fmt.Errorf("%w, and %w", second, first)
}

// tryNamespaces enters a room like a step's, since much can forbid one: the kernel, a container, AppArmor or a file system.
func (w *Worker) tryNamespaces() error {
	if err := sandbox.TakesChanges(w.dir); err != nil {
		return err
	}
	w.overlaidTools = w.toolPolicy()
	room, err := sandbox.Enclose(w.base.With(w.overlaidTools).With(sandbox.Policy{OwnNetwork: w.Settings.Sandbox.Closed()}), w.dir)
	if err == nil {
		w.closing.Go(room.Close)
	}
	return err
}

// forbiddenPaths lists what no setting gives an agent: other views, settings, credentials, and the project's record and history.
func (w *Worker) forbiddenPaths() []string {
	config, _ := os.UserConfigDir()
	settingsFile, _ := filepath.Abs(configs.FileName)
	paths := []string{w.cache, filepath.Join(config, "conductor"), settingsFile}
	paths = append(paths, w.expand(w.Settings.Effects.Paths)...)
	for _, secret := range []string{w.Settings.Bus.Creds, w.Settings.Bus.Key, w.Settings.Bus.URLFile} {
		if secret != "" {
			paths = append(paths, w.absolute(secret))
		}
	}
	if w.Project != "" {
		paths = append(paths, w.Project+"/aidlc", w.Project+"/.git", w.Project+"/"+configs.FileName, w.repository+"/.git")
	}
	return paths
}

// repositoryOf returns the top of the repository that holds a project. One that holds the user's home too is passed over.
func repositoryOf(project, home string) string {
	for dir := project; dir != "" && !sandbox.Within(cmp.Or(home, "/"), dir); dir = filepath.Dir(dir) {
		if stamp.Of(dir + "/.git").Exists() {
			return dir
		}
	}
	return project
}

// granted returns the paths that a setting gives. An agent has a home of its own, so the user's is given entry by entry.
func (w *Worker) granted(setting []string) []string {
	paths := w.expand(setting)
	if sandbox.WithinAny(w.home, paths) {
		entries, _ := os.ReadDir(w.home)
		for _, entry := range entries {
			paths = append(paths, filepath.Join(w.home, entry.Name()))
		}
	}
	return sandbox.Outside(paths, w.forbidden)
}

// expand makes paths from the settings absolute, and adds what those with a glob match.
func (w *Worker) expand(paths []string) []string {
	var expanded []string
	for _, path := range paths {
		path = w.absolute(strings.TrimSuffix(os.ExpandEnv(path), "/**"))
		expanded = append(expanded, path)
		if !stamp.Of(path).Exists() {
			matches, _ := doublestar.FilepathGlob(path) // What is no glob is a plain path.
			expanded = append(expanded, matches...)
		}
	}
	return expanded
}

func (w *Worker) absolute(path string) string {
	if rest, found := strings.CutPrefix(path, "~"); found {
		path = w.home + rest
	} else if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(w.Project, path))
	}
	return filepath.Clean(path)
}

// findTools lists the folders of the user's tools. Of those in the project, only installed packages are given.
func (w *Worker) findTools() {
	folders := toolchain.Folders(w.home)
	if w.Project != "" {
		for _, path := range w.expand(w.Settings.Copy) {
			for _, python := range toolchain.Interpreter(path, w.home) {
				folders = append(folders, toolchain.Folder{Path: python, At: python})
			}
		}
	}
	forbidden := slices.Clone(w.forbidden)
	for i, path := range forbidden {
		forbidden[i] = sandbox.Resolve(path)
	}
	w.tools = slices.DeleteFunc(folders, func(f toolchain.Folder) bool {
		path := sandbox.Resolve(cmp.Or(f.Path, f.At))
		isSource := w.repository != "" && sandbox.Within(path, w.repository) && !toolchain.IsEnvironment(path)
		return isSource || sandbox.WithinAny(path, forbidden) || sandbox.Within(w.home, path)
	})
}
