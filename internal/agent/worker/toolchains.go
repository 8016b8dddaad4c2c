package worker

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/base/stamp"
)

// Without namespaces, a job's view and home are at paths of their own, and the user's caches cannot be written safely.
// What follows makes up for that, as far as variables can.

// toolchainPaths lists what the user's toolchains read.
func (w *Worker) toolchainPaths() []string {
	paths := []string{w.goDownloads()}
	for _, f := range w.tools {
		if !f.Cache {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// toolchainEnv points toolchains to the user's files, which they would not find from a job's own home.
func (w *Worker) toolchainEnv() []string {
	var env []string
	for _, f := range w.tools {
		if !f.Cache && f.Variable != "" {
			env = append(env, f.Variable+"="+f.Path)
		}
	}
	if proxy := os.Getenv("GOPROXY"); proxy != "" && stamp.Of(w.goDownloads()).Exists() {
		env = append(env, "GOPROXY=file://"+w.goDownloads()+","+proxy)
	}
	return env
}

// goDownloads is the user's cache of Go modules, which serves agents as a read-only proxy.
func (w *Worker) goDownloads() string {
	goPath := cmp.Or(os.Getenv("GOPATH"), filepath.Join(w.home, "go"))
	modules := cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod"))
	return filepath.Join(modules, "cache", "download")
}

// buildCaches returns the folder of a job's build caches, and marks it as used.
// They outlast the step, but pass nothing from one agent to another, or to the referee.
func (w *Worker) buildCaches(job *bus.Job) string {
	owner := cmp.Or(job.Agent, "conductor's referee")
	dir := filepath.Join(w.cache, "toolchains", job.Project+"."+bus.Token(owner))
	if os.Chtimes(dir, time.Time{}, time.Now()) != nil {
		_ = os.MkdirAll(dir, 0o700) // A toolchain that needs it says so.
	}
	return dir
}

func buildCacheEnv(dir string) []string {
	return []string{
		"GOCACHE=" + dir + "/go-build",
		"GOPATH=" + dir + "/go",
		"GOMODCACHE=" + dir + "/go/pkg/mod",
		"npm_config_cache=" + dir + "/npm",
		"PIP_CACHE_DIR=" + dir + "/pip",
		"UV_CACHE_DIR=" + dir + "/uv",
		"CARGO_HOME=" + dir + "/cargo",
		"GRADLE_USER_HOME=" + dir + "/gradle",
	}
}

// searchPathsInto makes the search paths that lead into the person's checkout lead into a view,
// so that a check runs the agent's code and not the person's.
func (w *Worker) searchPathsInto(view string) (env []string) {
	if w.repository == "" {
		return nil
	}
	for _, name := range []string{"PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH"} {
		dirs := filepath.SplitList(os.Getenv(name))
		if name == "PYTHONPATH" {
			dirs = slices.Concat(dirs, w.editableRoots())
		}
		var moved []string
		for _, dir := range dirs {
			if sandbox.Within(dir, w.repository) {
				moved = append(moved, view+strings.TrimPrefix(dir, w.repository))
			}
			if name == "PATH" || !sandbox.Within(dir, w.repository) { // On PATH, it may hold installed programs that no view has.
				moved = append(moved, dir)
			}
		}
		if !slices.Equal(moved, dirs) {
			env = append(env, name+"="+strings.Join(moved, string(filepath.ListSeparator)))
		}
	}
	return env
}
