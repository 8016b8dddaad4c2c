package toolchain

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/base/text"
)

// Installation is the folder that a program needs beside itself: its node_modules, or the folder above its bin.
func Installation(program, home string) string {
	if top, _, found := strings.Cut(program, "/node_modules/"); found {
		return top + "/node_modules"
	}
	dir := filepath.Dir(program)
	parent := filepath.Dir(dir)
	// These hold much more than one toolchain.
	shared := []string{"/", "/tmp", "/var", "/home", home}
	for _, name := range []string{".local", ".cargo", "go"} {
		shared = append(shared, filepath.Join(home, name))
	}
	if name := filepath.Base(dir); (name == "bin" || name == "shims") && !slices.Contains(shared, parent) {
		return parent
	}
	if slices.Contains(shared, dir) {
		return program
	}
	return dir
}

// IsEnvironment reports whether a folder holds only installed packages: it is a node_modules, or Python's virtual environment.
func IsEnvironment(dir string) bool {
	return filepath.Base(dir) == "node_modules" || exists(dir+"/pyvenv.cfg")
}

// onPath lists what the programs on PATH need, beyond the system's folders.
func onPath(home string) (paths []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || sandbox.WithinAny(dir, sandbox.System) {
			continue
		}
		installation := Installation(filepath.Join(dir, "program"), home)
		if !exists(installation) {
			continue
		}
		paths = append(paths, installation)
		if installation == filepath.Clean(dir) {
			paths = append(paths, linkedFrom(dir, home)...)
		}
	}
	for _, path := range paths {
		paths = append(paths, Interpreter(path, home)...)
	}
	return paths
}

// linkedFrom follows the links of a folder such as ~/.local/bin, which pipx and its like fill.
func linkedFrom(dir, home string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		program, err := filepath.EvalSymlinks(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue
		}
		if installation := Installation(program, home); IsEnvironment(installation) {
			paths = append(paths, installation)
		} else if info, err := os.Stat(program); err == nil && info.Mode().IsRegular() {
			paths = append(paths, program) // Its folder may be another of the user's projects.
		}
	}
	return paths
}

// Interpreter returns the installation of Python that a folder builds on, if that is a virtual environment.
func Interpreter(dir, home string) []string {
	bin := readPairs(dir + "/pyvenv.cfg")["home"]
	if !filepath.IsAbs(bin) {
		return nil
	}
	return []string{Installation(bin+"/python", home)}
}

// usualTools are those that are often installed as snaps.
var usualTools = []string{
	"go", "golangci-lint", "node", "npm", "yarn", "python3", "uv", "ruby", "cargo", "rustup", "java", "gradle", "mvn", "kotlin", "dotnet", "flutter",
	"cmake", "chromium", "firefox", "claude", "codex", "gemini", "opencode",
}

// Snaps lists the usual tools, and those that a command names, that PATH leads to as snaps.
func Snaps(command string) (names []string) {
	for _, name := range text.SortedSet(append(strings.Fields(command), usualTools...)) {
		program, err := exec.LookPath(name)
		if err == nil && name != "snap" && (strings.HasSuffix(filepath.Dir(program), "/snap/bin") || filepath.Base(sandbox.Resolve(program)) == "snap") {
			names = append(names, name)
		}
	}
	return names
}
