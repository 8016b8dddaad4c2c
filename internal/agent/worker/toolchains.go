package worker

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/stamp"
)

// toolHomes are where version managers keep their toolchains, below the user's home.
var toolHomes = map[string]string{
	"RUSTUP_HOME":   ".rustup",
	"PYENV_ROOT":    ".pyenv",
	"RBENV_ROOT":    ".rbenv",
	"ASDF_DATA_DIR": ".asdf",
	"VOLTA_HOME":    ".volta",
}

// toolchainPaths lists what the user's toolchains read, beyond the folders on PATH.
func (w *Worker) toolchainPaths() []string {
	config, _ := os.UserConfigDir()
	paths := []string{w.goDownloads(), filepath.Join(config, "go", "env")}
	for _, name := range []string{"GOROOT", "JAVA_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} {
		if path := os.Getenv(name); path != "" {
			paths = append(paths, path)
		}
	}
	for name, dir := range toolHomes {
		paths = append(paths, cmp.Or(os.Getenv(name), filepath.Join(w.home, dir)))
	}
	return paths
}

// toolchainEnv points toolchains to the user's files, which they would not find from the home of a sandboxed agent.
func (w *Worker) toolchainEnv() []string {
	var env []string
	for name, folder := range toolHomes {
		dir := filepath.Join(w.home, folder)
		if os.Getenv(name) == "" && stamp.Of(dir).Exists() {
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
