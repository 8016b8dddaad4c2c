package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether a path is a folder, or lies below it.
func Within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// WithinAny is [Within] for any of several folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Outside returns the paths that lead into none of the folders.
func Outside(paths, folders []string) []string {
	folders = resolveAll(folders)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return WithinAny(Resolve(path), folders) })
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string {
	if found, err := filepath.EvalSymlinks(path); err == nil {
		return found
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Resolve(parent), filepath.Base(path))
}

func resolveAll(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i] = Resolve(path)
	}
	return resolved
}

// around resolves paths, and replaces each folder that holds a hidden path by its other entries.
func around(paths, hidden []string) []string {
	var kept []string
	var add func(path string)
	add = func(path string) {
		holds := func(secret string) bool { return secret != path && Within(secret, path) }
		if !slices.ContainsFunc(hidden, holds) {
			kept = append(kept, path)
			return
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if inner := filepath.Join(path, entry.Name()); entry.Type()&fs.ModeSymlink == 0 && !slices.Contains(hidden, inner) {
				add(inner)
			}
		}
	}
	for _, path := range paths {
		if found, err := filepath.EvalSymlinks(path); err == nil {
			add(found)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

// maxLinks is how many links the kernel follows in one path.
const maxLinks = 40

// linksOn adds to found, by its own resolved path, the target of each link that a path passes through.
func linksOn(path string, found map[string]string, followed int) {
	if resolved, _ := filepath.EvalSymlinks(path); resolved == path {
		return
	}
	reached := "/"
	for name := range strings.SplitSeq(path, "/") {
		reached = filepath.Join(reached, name)
		target, err := os.Readlink(reached)
		if err != nil {
			continue
		}
		found[reached] = target
		if !filepath.IsAbs(target) {
			target = filepath.Dir(reached) + "/" + target
		}
		if followed < maxLinks {
			linksOn(target, found, followed+1)
		}
		reached = Resolve(reached)
	}
}
