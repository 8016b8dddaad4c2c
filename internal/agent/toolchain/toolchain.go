// Package toolchain finds what the user's development tools need: their programs, their caches and their settings.
// It works from lists, so that nothing else in the user's home reaches an agent.
package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Folder is where a tool keeps its programs, or what it has downloaded or built.
type Folder struct {
	// Path is the user's own, and At where a step's tool looks for it. They differ where an XDG variable, which no step
	// inherits, has moved the folder. An empty Path only asks for a folder that can be written.
	Path, At string
	// Cache is true for a folder that is of no use unless it can be written.
	Cache bool
	// Variable, if set, can point the tool to the folder. With Linked, the tool only ever looks below its home.
	Variable string
	Linked   bool
}

// A usual folder lies below the home, unless its variable names another place. With parts, only those are given.
type usual struct {
	name, variable string
	parts          []string
}

var programFolders = []usual{
	{name: ".rustup", variable: "RUSTUP_HOME"}, {name: ".pyenv", variable: "PYENV_ROOT"}, {name: ".rbenv", variable: "RBENV_ROOT"},
	{name: ".asdf", variable: "ASDF_DATA_DIR"}, {name: ".volta", variable: "VOLTA_HOME"}, {name: ".nvm", variable: "NVM_DIR"},
	{name: ".local/share/mise", variable: "MISE_DATA_DIR"}, {name: ".sdkman/candidates"}, {name: ".gem/ruby"}, {name: ".local/share/gem/ruby"},
	{name: ".local/lib"}, {name: ".local/pipx", variable: "PIPX_HOME"}, {name: ".local/share/pipx"},
	{name: ".local/share/uv/python", variable: "UV_PYTHON_INSTALL_DIR"}, {name: ".local/share/uv/tools", variable: "UV_TOOL_DIR"},
	{name: ".cache/ms-playwright", variable: "PLAYWRIGHT_BROWSERS_PATH"}, {name: ".cache/Cypress"}, {name: ".cache/puppeteer"},
	{variable: "GOROOT"}, {variable: "JAVA_HOME"}, {variable: "VIRTUAL_ENV"}, {variable: "CONDA_PREFIX"}, {variable: "ANDROID_HOME"},
	{variable: "SSL_CERT_DIR"},
}

var cacheFolders = []usual{
	{name: "go", variable: "GOPATH", parts: []string{"pkg"}}, {variable: "GOMODCACHE"}, {name: ".cache/go-build", variable: "GOCACHE"},
	{name: ".cache/golangci-lint"}, {name: ".cache/staticcheck"},
	{name: ".npm", variable: "npm_config_cache", parts: []string{"_cacache", "_npx"}}, {name: ".cache/yarn", variable: "YARN_CACHE_FOLDER"},
	{name: ".yarn/berry"}, {name: ".local/share/pnpm"}, {name: ".cache/pnpm"}, {name: ".cache/node/corepack", variable: "COREPACK_HOME"},
	{name: ".cache/node-gyp"}, {name: ".bun/install"}, {name: ".cache/deno", variable: "DENO_DIR"},
	{name: ".cache/pip", variable: "PIP_CACHE_DIR"}, {name: ".cache/uv", variable: "UV_CACHE_DIR"}, {name: ".cache/pypoetry"},
	{name: ".local/share/virtualenvs", variable: "WORKON_HOME"}, {name: ".cache/pre-commit"},
	{name: ".cargo", variable: "CARGO_HOME", parts: []string{"registry", "git"}}, {variable: "CARGO_TARGET_DIR"},
	{name: ".gradle", variable: "GRADLE_USER_HOME", parts: []string{"caches", "wrapper", "jdks"}},
	{name: ".m2", parts: []string{"repository", "wrapper"}}, {name: ".ivy2/cache"}, {name: ".cache/coursier"},
	{name: ".nuget/packages"}, {name: ".cache/composer"}, {name: ".pub-cache/hosted"}, {name: ".hex/packages"}, {name: ".cache/zig"},
	{name: ".cache/ccache", variable: "CCACHE_DIR"}, {name: ".cache/sccache", variable: "SCCACHE_DIR"},
}

// Folders lists those that the user has, and the installation of every folder on PATH.
func Folders(home string) []Folder {
	var found []Folder
	goSettings := readGoSettings(home)
	for i, u := range slices.Concat(programFolders, cacheFolders) {
		named := cmp.Or(os.Getenv(u.variable), os.Getenv(strings.ToUpper(u.variable)), goSettings[u.variable])
		named, _, _ = strings.Cut(named, string(filepath.ListSeparator))
		found = append(found, u.find(home, named, i >= len(programFolders))...)
	}
	for _, path := range onPath(home) {
		found = append(found, Folder{Path: path, At: path})
	}
	return found
}

// CacheNames lists the places below a home at which tools make their caches.
func CacheNames() (names []string) {
	for _, u := range cacheFolders {
		if u.name != "" && u.parts == nil {
			names = append(names, u.name)
		}
		for _, part := range u.parts {
			names = append(names, filepath.Join(u.name, part))
		}
	}
	return names
}

func (u usual) find(home, named string, cache bool) (found []Folder) {
	whole := Folder{Path: named, At: named, Cache: cache}
	switch {
	case filepath.IsAbs(named) && cache && (u.parts != nil || !exists(named)):
		found = append(found, Folder{At: named, Cache: true})
	case filepath.IsAbs(named):
	case u.name == "":
		return nil
	default:
		whole.Path = inHome(home, u.name)
		whole.At = filepath.Join(home, u.name)
		whole.Variable = u.variable
		whole.Linked = u.variable == ""
	}
	wanted := []Folder{whole}
	if u.parts != nil {
		wanted = nil
	}
	for _, part := range u.parts {
		wanted = append(wanted, Folder{Path: filepath.Join(whole.Path, part), At: filepath.Join(whole.At, part), Cache: cache})
	}
	for _, f := range wanted {
		if !exists(f.Path) {
			continue
		}
		found = append(found, f)
		if !cache && f.Path != f.At { // Programs name one another by their full paths.
			found = append(found, Folder{Path: f.Path, At: f.Path})
		}
	}
	return found
}

// inHome returns the user's own path for a name below the home.
func inHome(home, name string) string {
	for prefix, variable := range map[string]string{".cache/": "XDG_CACHE_HOME", ".config/": "XDG_CONFIG_HOME", ".local/share/": "XDG_DATA_HOME"} {
		if rest, below := strings.CutPrefix(name, prefix); below && filepath.IsAbs(os.Getenv(variable)) {
			return filepath.Join(os.Getenv(variable), rest)
		}
	}
	return filepath.Join(home, name)
}

// readGoSettings returns what `go env -w` has set.
func readGoSettings(home string) map[string]string {
	return readPairs(cmp.Or(os.Getenv("GOENV"), inHome(home, ".config/go/env")))
}

// readPairs reads lines of the form name = value. A file that cannot be read has none.
func readPairs(file string) map[string]string {
	data, _ := os.ReadFile(file)
	return pairsOf(string(data))
}

func pairsOf(content string) map[string]string {
	pairs := map[string]string{}
	for line := range strings.Lines(content) {
		if name, value, found := strings.Cut(line, "="); found {
			pairs[strings.TrimSpace(name)] = strings.Trim(value, " \t\r\n\"'")
		}
	}
	return pairs
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// GoProxy returns where Go fetches modules, for a program with some variables.
func GoProxy(home string, env []string) string {
	for _, pair := range env {
		if value, _ := strings.CutPrefix(pair, "GOPROXY="); value != pair && value != "" {
			return value
		}
	}
	if set := readGoSettings(home)["GOPROXY"]; set != "" && !HoldsCredential(set) {
		return set
	}
	return "https://proxy.golang.org,direct"
}
