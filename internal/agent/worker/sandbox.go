package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/view"
)

func (w *Worker) sandboxed() bool { return w.base != nil }

// prepareSandbox works out the policy that every job starts from, unless agents are to run without a sandbox.
func (w *Worker) prepareSandbox() error {
	settings := w.Settings.Sandbox
	if settings.Mode == "off" {
		return nil
	}
	if _, err := sandbox.Available(); err != nil {
		if settings.Mode != "auto" {
			return fmt.Errorf("sandbox.mode is required, but %w; use a machine that has it, or set the mode to auto", err)
		}
		w.Warn(fmt.Sprintf("Agents run without Conductor's sandbox: %v. Set sandbox.mode to off to say so, or to required to refuse.", err))
		return nil
	}
	sandbox.Seal()
	w.hidden = w.hiddenPaths()
	read := slices.Concat(w.expand(settings.Read), w.toolchainPaths())
	w.base = new(sandbox.Base(read, w.expand(settings.Write), w.hidden))
	return nil
}

// hiddenPaths lists what agents are kept out of: other views, settings, credentials, and the project's record and history.
func (w *Worker) hiddenPaths() []string {
	config, _ := os.UserConfigDir()
	settingsFile, _ := filepath.Abs(configs.FileName)
	hidden := []string{w.cache, filepath.Join(config, "conductor"), settingsFile}
	hidden = append(hidden, w.expand(w.Settings.Effects.Paths)...)
	for _, secret := range []string{w.Settings.Bus.Creds, w.Settings.Bus.Key, w.Settings.Bus.URLFile} {
		if secret != "" {
			hidden = append(hidden, w.absolute(secret))
		}
	}
	if w.Project != "" {
		for _, name := range []string{"aidlc", ".git", configs.FileName} {
			hidden = append(hidden, filepath.Join(w.Project, name))
		}
	}
	return hidden
}

// confine returns how a job's programs run: their variables, and their sandbox.
func (w *Worker) confine(job *bus.Job, v *view.View) process.Spec {
	spec := process.Spec{Dir: v.Dir, Mark: v.Home, Env: w.jobEnv(job, v)}
	if !w.sandboxed() {
		return spec
	}
	var effects []string
	if job.Once {
		effects = w.expand(w.Settings.Effects.Paths)
	}
	caches := w.buildCaches(job)
	spec.Env = slices.Concat(spec.Env, []string{"HOME=" + v.Private}, buildCacheEnv(caches))
	spec.Policy = &sandbox.Policy{
		Read:  append(slices.Clip(w.base.Read), w.store(job.Project).Objects()),
		Write: slices.Concat(w.base.Write, effects, []string{v.Top, v.Private, caches}),
	}
	granted := slices.Concat(effects, w.expand(w.Settings.Sandbox.Read), w.expand(w.Settings.Sandbox.Write))
	w.linkIntoHome(v.Private, granted)
	return spec
}

// linkIntoHome makes each path that is below the user's home appear at the same path below an agent's.
func (w *Worker) linkIntoHome(agentHome string, paths []string) {
	for _, path := range paths {
		rest, belowHome := strings.CutPrefix(path, w.home+"/")
		if !belowHome {
			continue
		}
		link := filepath.Join(agentHome, rest)
		if os.MkdirAll(filepath.Dir(link), 0o700) == nil {
			_ = os.Symlink(path, link)
		}
	}
}

// expand makes paths from the settings absolute.
func (w *Worker) expand(paths []string) []string {
	var expanded []string
	for _, path := range paths {
		expanded = append(expanded, w.absolute(path))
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
