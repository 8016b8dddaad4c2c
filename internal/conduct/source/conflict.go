package source

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// ConflictError names the files in which the user's own edits and the intent's code disagree.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	return "your working tree and the intent's code both changed " + text.Clip(strings.Join(slices.Compact(e.Files), ", "), 2000)
}

func conflictIn(files []string) error {
	for i, file := range files {
		files[i] = displacedSuffix.ReplaceAllString(file, "")
	}
	return &ConflictError{files}
}

// hiddenConflicts finds files that a landing would overwrite though the snapshot does not hold them:
// ignored ones, and those that git was told to assume unchanged.
func (r *Repo) hiddenConflicts(changes []FileChange) ([]string, error) {
	deleted := map[string]bool{}
	for _, c := range changes {
		deleted[c.Path] = c.Deleted()
	}
	var conflicts []string
	var toCompare []FileChange
	for _, c := range changes {
		info, err := os.Lstat(filepath.Join(r.git.Dir, c.Path))
		onDisk := err == nil && !info.IsDir()
		writesFile := !c.Deleted() && c.To.Mode != git.Submodule
		fitsOnALine := !strings.ContainsAny(c.Path, "\n\r\"")
		switch {
		case !onDisk && writesFile:
			staying := slices.DeleteFunc(r.inTheWay(c.Path), func(file string) bool { return deleted[file] })
			conflicts = append(conflicts, staying...)
		case !onDisk: // There is nothing to lose.
		case c.Added():
			conflicts = append(conflicts, c.Path)
		case info.Mode().IsRegular() && c.From.Mode != git.Link && fitsOnALine:
			toCompare = append(toCompare, c)
		}
	}
	edited, err := r.editedOnDisk(toCompare)
	return append(conflicts, edited...), err
}

// editedOnDisk lists the files that are not as their change expects, neither byte for byte nor after git's filters.
func (r *Repo) editedOnDisk(changes []FileChange) ([]string, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	var paths []byte
	for _, c := range changes {
		paths = append(paths, r.prefix+c.Path+"\n"...)
	}
	out, err := r.atTop().Pipe(paths, "hash-object", "--stdin-paths")
	if err != nil {
		return nil, err
	}
	var edited []string
	for i, id := range strings.Fields(string(out)) {
		c := changes[i]
		content, _ := os.ReadFile(filepath.Join(r.git.Dir, c.Path))
		if id != c.From.ID && string(content) != r.blob(c.From.ID) {
			edited = append(edited, c.Path)
		}
	}
	return edited, nil
}

// inTheWay lists what keeps a file from being made: a file where it needs a folder, or those in a folder of its name.
func (r *Repo) inTheWay(file string) []string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if found := stamp.Of(filepath.Join(r.git.Dir, dir)); found.Exists() && !found.Folder() {
			return []string{dir}
		}
	}
	var files []string
	_ = fs.WalkDir(os.DirFS(r.git.Dir), file, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			files = append(files, name)
		}
		return nil
	})
	return files
}

func (r *Repo) blob(id string) string {
	_, body, _ := r.reader.Read(id)
	return string(body)
}
