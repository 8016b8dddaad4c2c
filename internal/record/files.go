package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/internal/base/rooted"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/history"
)

// MaxFile is the largest file of a record that is read.
const MaxFile = 32 << 20

// Folder is the record's files, with those that the open transaction has written.
func (r *Record) Folder() layout.Folder {
	return layout.Folder{Paths: r.Paths, Files: r, ProjectName: filepath.Base(r.Project), Repos: r.Ledger.Repos}
}

// Read returns the text of a file under aidlc/, and whether it can be read.
func (r *Record) Read(file string) (string, bool) { return r.Folder().Read(file) }

// Bytes returns a file under aidlc/ exactly. A link that leads out of aidlc/ cannot be read.
func (r *Record) Bytes(file string) ([]byte, error) {
	if content, ok := r.pending[file]; ok {
		return []byte(content), nil
	}
	if steps, id, isFact := history.PlaceOfFact(file); isFact {
		return r.readStep(steps, id)
	}
	return r.readBytes(file)
}

// Exists reports whether there is such a file, without reading it.
func (r *Record) Exists(file string) bool {
	_, written := r.pending[file]
	return written || stamp.Of(r.Abs(file)).Exists()
}

// List returns the names in a folder as it is on disk. One that is missing holds nothing.
func (i Intent) List(dir string) (files, folders []string) {
	entries, _ := os.ReadDir(i.Abs(dir))
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
	}
	return files, folders
}

func (r *Record) readBytes(file string) ([]byte, error) {
	if r.root == nil {
		return nil, fs.ErrNotExist
	}
	data, err := r.root.Read(strings.TrimPrefix(file, layout.Root+"/"), MaxFile)
	if errors.Is(err, rooted.ErrTooLarge) {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", file, MaxFile>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return data, nil
}
