package verdict

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/format/code"
)

// storeSource turns a step's changes to the source into a tree, which is empty if nothing has changed.
// It also returns the paths that the step does not own.
func (c Case) storeSource(files []bus.File, blocked bool) (tree code.Tree, foreign []string, err error) {
	if len(files) > bus.MaxFiles {
		return "", nil, invalid("the step changed %d files, past the limit of %d; add generated files to .gitignore", len(files), bus.MaxFiles)
	}
	own, foreign := c.ownSource(files)
	for _, file := range own {
		if err := checkFile(file); err != nil {
			return "", nil, err
		}
	}
	tree = c.Track.Work.To
	if len(own) > 0 {
		tree, err = c.Git.Store(tree, own)
	}
	if errors.Is(err, code.ErrBlocked) {
		return "", nil, invalid("%v; write it somewhere else", err)
	} else if err != nil {
		return "", nil, err
	}
	for _, file := range c.Track.Conflicts {
		if c.Job.Writable && !blocked && code.HasMarkers(c.Git.Read(tree, file)) {
			return "", nil, invalid("%s still holds conflict markers; keep what each side needs, and remove them", file)
		}
	}
	if tree == c.Track.Work.To {
		tree = ""
	}
	return tree, foreign, nil
}

func (c Case) ownSource(files []bus.File) (own []bus.File, foreign []string) {
	owned := map[string]bool{}
	var paths []string
	for _, file := range files {
		if c.Job.mayChange(file.Path) {
			owned[file.Path] = true
			paths = append(paths, file.Path)
		}
	}
	if paths != nil {
		for _, ignored := range c.Git.IgnoredAdditions(c.Job.Tree, paths) {
			delete(owned, ignored)
		}
	}
	for _, file := range files {
		if owned[file.Path] {
			own = append(own, file)
		} else {
			foreign = append(foreign, file.Path)
		}
	}
	return own, foreign
}

// mayChange reports whether a path is source that the job owns.
func (j *Job) mayChange(file string) bool {
	if !j.Writable || j.Copied[file] || !fs.ValidPath(file) || file == "." || strings.Contains(file, "\x00") {
		return false
	}
	// Some file systems ignore letter case.
	folded := "/" + strings.ToLower(file) + "/"
	under := func(reserved string) bool { return strings.HasPrefix(folded, "/"+strings.ToLower(reserved)+"/") }
	return !strings.Contains(folded, "/.git/") && !slices.ContainsFunc(j.Reserved, under)
}

func checkFile(file bus.File) error {
	switch {
	case file.Deleted:
		return nil
	case len(file.Data) > bus.MaxFile:
		return invalid("%s is larger than the limit of %d MB for one file; make it smaller", file.Path, bus.MaxFile>>20)
	case file.Link && leadsOut(file.Path, string(file.Data)):
		return invalid("%s is a symbolic link that leads out of the project; use a plain file, or a relative link inside it", file.Path)
	}
	return nil
}

func leadsOut(link, target string) bool {
	return path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(link), target))
}
