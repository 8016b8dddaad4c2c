package edits

import (
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/format/layout"
)

// Fingerprints identifies artifacts as they are now, and reads each once.
type Fingerprints struct {
	folder layout.Folder
	known  map[string]string
}

// NewFingerprints starts with nothing read.
func NewFingerprints(folder layout.Folder) Fingerprints {
	return Fingerprints{folder: folder, known: map[string]string{}}
}

// Of returns a file's fingerprint.
func (f Fingerprints) Of(file string) string {
	if f.known[file] == "" {
		f.known[file] = Fingerprint(f.folder.Text(file))
	}
	return f.known[file]
}

// Changed returns the files whose fingerprints are no longer those given.
func (f Fingerprints) Changed(then map[string]string) (changed []string) {
	for _, file := range slices.Sorted(maps.Keys(then)) {
		if f.Of(file) != then[file] {
			changed = append(changed, file)
		}
	}
	return changed
}
