package source

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
)

// Extras lists the files that views need and trees lack: those that match a copy pattern, and those of submodules that are no members.
func (r *Repo) Extras(tree code.Tree, patterns []string) ([]string, error) {
	copied := slices.DeleteFunc(r.matching(patterns), func(file string) bool { return neverGiven(file) || r.Has(tree, file) })
	inSubmodules, err := r.submoduleFiles()
	if err != nil {
		return nil, err
	}
	return text.SortedSet(append(copied, inSubmodules...)), nil
}

func neverGiven(file string) bool {
	return strings.HasPrefix(file+"/", recordDir+"/") || slices.Contains(strings.Split(file, "/"), ".git")
}

// IgnoredMatches lists the outermost files and folders that match a copy pattern, and of which a tree has nothing.
func (r *Repo) IgnoredMatches(tree code.Tree, patterns []string) []string {
	var paths []string
	var add func(name string)
	add = func(name string) {
		switch {
		case neverGiven(name):
		case name != "." && !r.Has(tree, name):
			paths = append(paths, name)
		case stamp.Of(filepath.Join(r.git.Dir, name)).Folder():
			entries, _ := os.ReadDir(filepath.Join(r.git.Dir, name))
			for _, entry := range entries {
				add(path.Join(name, entry.Name()))
			}
		}
	}
	for _, name := range CopyMatches(r.git.Dir, patterns) {
		add(name)
	}
	return text.SortedSet(paths)
}

// CopyMatches lists the files and folders of a project that the patterns of the setting copy name, without what is below those folders.
func CopyMatches(project string, patterns []string) (names []string) {
	for _, pattern := range patterns {
		// Settings have checked the pattern.
		found, _ := doublestar.Glob(os.DirFS(project), strings.TrimSuffix(path.Clean(pattern), "/**"), doublestar.WithNoFollow())
		names = append(names, found...)
	}
	return names
}

// matching lists the files that match a pattern, or are in a folder that does.
func (r *Repo) matching(patterns []string) (files []string) {
	for _, pattern := range patterns {
		for _, glob := range []string{path.Clean(pattern), path.Clean(pattern) + "/**"} {
			// Settings have checked the pattern.
			found, _ := doublestar.Glob(os.DirFS(r.git.Dir), glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
			files = append(files, found...)
		}
	}
	return files
}

func (r *Repo) submoduleFiles() ([]string, error) {
	if _, err := os.Stat(filepath.Join(r.top, ".gitmodules")); err != nil {
		return nil, nil //nolint:nilerr // The repository has no submodules.
	}
	own, err := r.git.Paths(nil, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	all, err := r.git.Paths(nil, "ls-files", "-z", "--recurse-submodules")
	if err != nil {
		return nil, err
	}
	slices.Sort(own)
	return slices.DeleteFunc(all, func(file string) bool {
		_, found := slices.BinarySearch(own, file)
		return found || r.IsExcluded(file)
	}), nil
}
