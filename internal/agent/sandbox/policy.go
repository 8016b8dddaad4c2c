// Package sandbox confines a process, and all that it starts, to the files that it was given.
package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Policy lists what a process may use. All else is out of reach.
type Policy struct{ Read, Write []string }

var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/proc", "/sys",
	"/nix/store", "/snap", "/run/systemd/resolve", "/run/resolvconf", "/run/current-system",
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"}

// Base is the policy that every process starts from: the system, the toolchains on PATH, and what the settings add.
// Nothing in it reaches a hidden path, even where a granted folder holds one.
func Base(read, write, hidden []string) Policy {
	home, _ := os.UserHomeDir()
	read = slices.Concat(system, read)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			read = append(read, Installation(filepath.Join(dir, "program"), home))
		}
	}
	return Policy{Read: Around(read, hidden), Write: append(Around(write, hidden), devices...)}
}

// Installation is the folder that a program needs beside itself: its node_modules, or the folder above its bin.
func Installation(program, home string) string {
	if top, _, found := strings.Cut(program, "/node_modules/"); found {
		return top + "/node_modules"
	}
	dir := filepath.Dir(program)
	parent := filepath.Dir(dir)
	// These hold much more than one toolchain.
	shared := []string{"/", "/tmp", "/var", "/home", home, filepath.Join(home, ".local"), filepath.Join(home, ".cargo")}
	if name := filepath.Base(dir); (name == "bin" || name == "shims") && !slices.Contains(shared, parent) {
		return parent
	}
	if slices.Contains(shared, dir) {
		return program
	}
	return dir
}

// Around resolves paths, and replaces each folder that holds a hidden path by its other entries.
func Around(paths, hidden []string) []string {
	var secrets, kept []string
	for _, path := range hidden {
		secrets = append(secrets, resolve(path))
	}
	var add func(path string)
	add = func(path string) {
		switch {
		case withinAny(path, secrets): // It is left out.
		case slices.ContainsFunc(secrets, func(secret string) bool { return within(secret, path) }):
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				if entry.Type()&fs.ModeSymlink == 0 {
					add(filepath.Join(path, entry.Name()))
				}
			}
		case !withinAny(path, kept):
			kept = append(kept, path)
		}
	}
	for _, path := range paths {
		if found, err := filepath.EvalSymlinks(path); err == nil {
			add(found)
		}
	}
	return kept
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if found, err := filepath.EvalSymlinks(path); err == nil {
		return found
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolve(parent), filepath.Base(path))
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}
