package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// Within reports whether a path is a folder, or lies below it.
func Within(path, folder string) bool {
	rest, starts := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return path == folder || starts && strings.HasPrefix(rest, "/")
}

// WithinAny is [Within] for any of several folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Outside returns the paths that lead into none of the folders.
func Outside(paths, folders []string) []string {
	known := resolver{}
	folders = known.all(folders)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return WithinAny(known.resolve(path).path, folders) })
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string { return resolver{}.resolve(path).path }

func resolveAll(paths []string) []string { return resolver{}.all(paths) }

// A resolver looks only once at a folder that several paths pass through. It must not outlast one decision.
type resolver map[string]resolved

type resolved struct {
	path   string
	exists bool
}

func (r resolver) resolve(path string) resolved {
	found, known := r[path]
	if known {
		return found
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" {
		return resolved{path, true}
	}
	found.path = filepath.Join(r.resolve(parent).path, name)
	entry := stamp.Of(found.path)
	found.exists = entry.Exists()
	if entry.Link() {
		target, err := filepath.EvalSymlinks(found.path)
		found = resolved{cmp.Or(target, found.path), err == nil}
	}
	r[path] = found
	return found
}

func (r resolver) all(paths []string) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = r.resolve(path).path
	}
	return all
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
	known := resolver{}
	for _, path := range text.SortedSet(paths) {
		if found := known.resolve(path); found.exists {
			add(found.path)
		}
	}
	return text.SortedSet(kept)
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

// socketsAmong lists the Unix sockets that a policy names one by one.
func socketsAmong(policy Policy) []string {
	return slices.DeleteFunc(slices.Concat(policy.Read, policy.Write), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode()&fs.ModeSocket == 0
	})
}
