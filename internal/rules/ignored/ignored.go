// Package ignored decides what becomes of a new file of an agent's that an ignore rule keeps out of the source.
package ignored

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/rules/detect"
)

// Limits on what one step says of such files.
const (
	maxNames    = 200
	maxKept     = 50
	maxKeptSize = 256 << 10
)

// caches are folders that only tools fill. Nobody is told of them.
var caches = []string{
	"node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis",
	".gradle", ".next", ".nuxt", ".turbo", ".cache", ".terraform", ".dart_tool",
}

// outputs are folders that a build fills, unless they stand below one of sourceFolders.
var (
	outputs       = []string{"build", "dist", "out", "target", "bin", "obj", "coverage", "htmlcov", "vendor", "venv", "tmp"}
	sourceFolders = []string{"src", "lib", "app", "internal", "pkg", "cmd"}
)

var otherSource = []string{".css", ".scss", ".sql", ".json", ".yaml", ".yml", ".toml", ".md", ".h", ".proto", ".svelte", ".tmpl", ".graphql"}

// Name is what the gate calls an ignored file: its path, that of a build's folder with a closing slash, or "" for a cache.
func Name(file string) string {
	folders := strings.Split(path.Dir(file), "/")
	if slices.ContainsFunc(folders, isCache) || path.Ext(file) == ".pyc" {
		return ""
	}
	for i, folder := range folders {
		if slices.Contains(sourceFolders, folder) {
			break
		}
		if slices.Contains(outputs, folder) {
			return path.Join(folders[:i+1]...) + "/"
		}
	}
	return file
}

func isCache(folder string) bool {
	return slices.Contains(caches, folder) || strings.HasSuffix(folder, ".egg-info")
}

// LooksLikeSource reports whether an ignored file was probably written by hand, so that the rule is the mistake.
func LooksLikeSource(file string) bool {
	return Name(file) == file && (detect.IsSource(file) || slices.Contains(otherSource, path.Ext(file)))
}

// Report returns what a result says of ignored files. Those that look like source come first, with their text.
// read returns a file's content if it has at most so many bytes.
func Report(files []string, read func(file string, limit int) ([]byte, bool)) []wire.File {
	var kept, named []wire.File
	seen := map[string]bool{"": true}
	for _, file := range files {
		name := Name(file)
		if seen[name] {
			continue
		}
		seen[name] = true
		if LooksLikeSource(file) && len(kept) < maxKept {
			if data, fits := read(file, maxKeptSize); fits && len(data) <= maxKeptSize && utf8.Valid(data) {
				kept = append(kept, wire.File{Path: file, Data: data})
				continue
			}
		}
		named = append(named, wire.File{Path: name})
	}
	all := slices.Concat(kept, named)
	return all[:min(len(all), maxNames)]
}

// Feedback tells a lead of the source files that were not kept, and of the folder that holds copies of them.
func Feedback(files []string, copies string) string {
	return "An ignore rule matches these new files, so they are not part of the source, and the check does not see them:\n- " +
		strings.Join(files, "\n- ") +
		"\nIf one belongs to the work, change the rule in .gitignore, which `git check-ignore -v FILE` shows, or choose another path, " +
		"and write it again. Your text is under " + copies + "/, with .txt added to each name. If they are generated, change nothing."
}
