package worker

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/stamp"
)

// withheld are the prefixes of variables that no agent inherits: the conductor's own, and ways to act as the user.
var withheld = []string{"CONDUCTOR_", "AIDLC_", "NATS_", "GIT_", "SSH_AUTH_SOCK=", "CLAUDECODE=", "CLAUDE_PROJECT_DIR=", "OLDPWD=", "DBUS_SESSION", "TMUX"}

// toolHomes are where version managers keep their toolchains, below the user's home.
var toolHomes = map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "RBENV_ROOT": ".rbenv", "ASDF_DATA_DIR": ".asdf", "VOLTA_HOME": ".volta"}

func (w *Worker) prepareSandbox() error {
	settings := w.Settings.Sandbox
	if _, err := sandbox.Available(); settings.Mode == "off" || err != nil && settings.Mode == "auto" {
		if settings.Mode == "auto" {
			w.Warn(fmt.Sprintf("Agents run without Conductor's sandbox: %v. Set sandbox.mode to off to say so, or to required to refuse.", err))
		}
		return nil
	} else if err != nil {
		return fmt.Errorf("sandbox.mode is required, but %w; use a machine that has it, or set the mode to auto", err)
	}
	sandbox.Seal()
	config, _ := os.UserConfigDir()
	own, _ := filepath.Abs(configs.FileName)
	w.hidden = slices.Concat([]string{w.cache, filepath.Join(config, "conductor"), own}, w.expand(w.Settings.Effects.Paths))
	for _, secret := range []string{w.Settings.Bus.Creds, w.Settings.Bus.Key, w.Settings.Bus.URLFile} {
		if secret != "" {
			w.hidden = append(w.hidden, w.expand([]string{secret})...)
		}
	}
	read := append(w.expand(settings.Read), w.goDownloads(), filepath.Join(config, "go", "env"), os.Getenv("GOROOT"), os.Getenv("JAVA_HOME"),
		os.Getenv("SSL_CERT_FILE"), os.Getenv("NODE_EXTRA_CA_CERTS"))
	for name, dir := range toolHomes {
		read = append(read, cmp.Or(os.Getenv(name), filepath.Join(w.home, dir)))
	}
	if w.Project != "" {
		w.hidden = append(w.hidden, filepath.Join(w.Project, "aidlc"), filepath.Join(w.Project, ".git"), filepath.Join(w.Project, configs.FileName))
	}
	w.base = new(sandbox.Base(slices.DeleteFunc(read, func(path string) bool { return path == "" }), w.expand(settings.Write), w.hidden))
	return nil
}

// expand makes paths from the settings absolute.
func (w *Worker) expand(paths []string) []string {
	var expanded []string
	for _, path := range paths {
		if rest, found := strings.CutPrefix(path, "~"); found {
			path = w.home + rest
		} else if !filepath.IsAbs(path) {
			path, _ = filepath.Abs(filepath.Join(w.Project, path))
		}
		expanded = append(expanded, filepath.Clean(path))
	}
	return expanded
}

// goDownloads is the user's cache of Go modules, which serves agents as a read-only proxy.
func (w *Worker) goDownloads() string {
	return filepath.Join(cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(cmp.Or(os.Getenv("GOPATH"), filepath.Join(w.home, "go")), "pkg", "mod")), "cache", "download")
}

func (w *Worker) inheritedEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(w.Settings.Effects.Env, name) || w.base != nil && strings.HasPrefix(name, "XDG_") ||
			slices.ContainsFunc(withheld, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	if w.base == nil {
		return env
	}
	for name, dir := range toolHomes {
		if dir = filepath.Join(w.home, dir); os.Getenv(name) == "" && stamp.Of(dir).Exists() {
			env = append(env, name+"="+dir)
		}
	}
	if config, err := os.UserConfigDir(); err == nil && os.Getenv("GOENV") == "" {
		env = append(env, "GOENV="+filepath.Join(config, "go", "env"))
	}
	if proxy := os.Getenv("GOPROXY"); proxy != "" && stamp.Of(w.goDownloads()).Exists() {
		env = append(env, "GOPROXY=file://"+w.goDownloads()+","+proxy)
	}
	return env
}

// confine returns how a job's programs run: their variables, and their sandbox.
func (w *Worker) confine(job *bus.Job, v *view.View) process.Spec {
	private := v.Private
	inherited := slices.DeleteFunc(slices.Clone(w.env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !job.Once && slices.Contains(job.Withheld, name)
	})
	spec := process.Spec{Dir: v.Dir, Mark: v.Home, Env: append(inherited,
		"TMPDIR="+private+"/tmp", "CONDUCTOR_AGENT="+job.Agent, "CONDUCTOR_STAGE="+job.Stage, "CONDUCTOR_UNIT="+job.Unit, "CONDUCTOR_STEP="+job.Step,
		"CONDUCTOR_OUTPUTS="+strings.Join(job.Task.Outputs, "\n"), "CONDUCTOR_SLOT="+strconv.Itoa(job.Slot),
		"CONDUCTOR_TASK="+private+"/task.json", "CONDUCTOR_REPORT="+private+"/report.json")}
	var effects []string
	if job.Once {
		effects = w.expand(w.Settings.Effects.Paths)
		for _, name := range w.Settings.Effects.Env {
			if value, set := os.LookupEnv(name); set {
				spec.Env = append(spec.Env, name+"="+value)
			}
		}
	}
	if w.base == nil {
		return spec
	}
	// Build caches outlast the step, but pass nothing from one agent to another, or to the referee.
	caches := filepath.Join(w.cache, "toolchains", job.Project+"."+bus.Token(cmp.Or(job.Agent, "conductor's referee")))
	if os.Chtimes(caches, time.Time{}, time.Now()) != nil {
		_ = os.MkdirAll(caches, 0o700) // A toolchain that needs it says so.
	}
	spec.Env = append(spec.Env, "HOME="+private, "GOCACHE="+caches+"/go-build", "GOPATH="+caches+"/go", "GOMODCACHE="+caches+"/go/pkg/mod",
		"npm_config_cache="+caches+"/npm", "PIP_CACHE_DIR="+caches+"/pip", "UV_CACHE_DIR="+caches+"/uv", "CARGO_HOME="+caches+"/cargo", "GRADLE_USER_HOME="+caches+"/gradle")
	spec.Policy = &sandbox.Policy{
		Read:  append(slices.Clip(w.base.Read), w.store(job.Project).Objects()),
		Write: slices.Concat(w.base.Write, effects, []string{v.Dir, private, caches}),
	}
	// What the settings grant below the user's home is found at its usual place in the agent's.
	for _, path := range slices.Concat(effects, w.expand(w.Settings.Sandbox.Read), w.expand(w.Settings.Sandbox.Write)) {
		if rest, found := strings.CutPrefix(path, w.home+"/"); found && os.MkdirAll(filepath.Dir(filepath.Join(private, rest)), 0o700) == nil {
			_ = os.Symlink(path, filepath.Join(private, rest))
		}
	}
	return spec
}
