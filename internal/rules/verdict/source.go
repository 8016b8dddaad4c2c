package verdict

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/ignored"
)

// stored is what became of a step's changes to the source.
type stored struct {
	// tree is empty if nothing has changed.
	tree code.Tree
	// foreign are the paths that the step does not own, and ignored the new files that an ignore rule keeps out.
	foreign []string
	ignored []wire.File
	// changed are the files that the step has changed.
	changed []wire.File
}

func (c Case) storeSource(result *wire.Result, blocked bool) (stored, error) {
	deleted := 0
	for _, file := range result.Source {
		if file.Deleted {
			deleted++
		}
	}
	if err := wire.TooManyFiles(len(result.Source)-deleted, deleted); err != nil {
		return stored{}, invalid("%v; add generated files to .gitignore", err)
	}
	own, s, err := c.ownSource(result)
	if err != nil {
		return stored{}, err
	}
	for i, file := range own {
		if err := c.checkFile(file); err != nil {
			return stored{}, err
		}
		if own[i].Original, err = c.Job.originalOf(file); err != nil {
			return stored{}, err
		}
	}
	tree, err := c.store(own)
	if err != nil {
		return stored{}, err
	}
	if c.Job.Writable && !blocked {
		if err := c.checkResolved(tree); err != nil {
			return stored{}, err
		}
	}
	if tree != c.Track.Work.To {
		s.tree, s.changed = tree, own
	}
	return s, nil
}

func (c Case) store(files []wire.File) (code.Tree, error) {
	if len(files) == 0 {
		return c.Track.Work.To, nil
	}
	tree, err := c.Git.Store(c.Track.Work.To, files)
	switch {
	case errors.Is(err, code.ErrBlocked):
		return "", invalid("%v; write it somewhere else", err)
	case errors.Is(err, code.ErrUnstorable):
		return "", invalid("%v", err)
	}
	return tree, err
}

func (c Case) checkResolved(tree code.Tree) error {
	if len(c.Track.Conflicts) == 0 {
		return nil
	}
	changed, err := c.Git.ChangedPaths(code.Change{From: c.Track.Work.From, To: tree})
	for _, file := range changed {
		// A fact is JSON, in which each byte of a name that is no UTF-8 has become a replacement character.
		if slices.Contains(c.Track.Conflicts, string([]rune(file))) && code.HasMarkers(c.Git.Read(tree, file)) {
			return invalid("%s still holds conflict markers; keep what each side needs, and remove them", file)
		}
	}
	return err
}

// ownSource trusts no worker to have applied the ignore rules.
func (c Case) ownSource(result *wire.Result) (own []wire.File, s stored, err error) {
	for _, file := range result.Source {
		if c.Job.mayChange(file.Path) && !c.Git.IsForeign(c.Job.Tree, file.Path) {
			own = append(own, file)
		} else {
			s.foreign = append(s.foreign, file.Path)
		}
	}
	var missed []string
	if own != nil {
		if missed, err = c.Git.IgnoredAdditions(c.Job.Tree, own); err != nil {
			return nil, stored{}, err
		}
	}
	contents := map[string][]byte{}
	for _, file := range slices.Concat(own, result.Ignored) {
		contents[file.Path] = file.Data
	}
	names := slices.Clone(missed)
	for _, file := range result.Ignored {
		if c.Job.mayChange(strings.TrimSuffix(file.Path, "/")) {
			names = append(names, file.Path)
		}
	}
	s.ignored = ignored.Report(names, func(file string, _ int) ([]byte, bool) { return contents[file], contents[file] != nil })
	missed = text.SortedSet(missed)
	return slices.DeleteFunc(own, func(file wire.File) bool {
		_, found := slices.BinarySearch(missed, file.Path)
		return found
	}), s, nil
}

// mayChange reports whether a path is source that the job owns.
func (j *Sent) mayChange(file string) bool {
	if !j.Writable || j.Copied[file] || !fs.ValidPath(string([]rune(file))) || file == "." || strings.Contains(file, "\x00") {
		return false
	}
	// Some file systems ignore letter case.
	folded := "/" + strings.ToLower(file) + "/"
	under := func(reserved string) bool { return strings.HasPrefix(folded, "/"+strings.ToLower(reserved)+"/") }
	return !strings.Contains(folded, "/.git/") && !slices.ContainsFunc(j.Reserved, under)
}

func (c Case) checkFile(file wire.File) error {
	switch {
	case file.Deleted:
		return nil
	case len(file.Data) > wire.MaxFile:
		return invalid("%s is larger than the limit of %d MB for one file; make it smaller", file.Path, wire.MaxFile>>20)
	case file.Link && leadsOut(c.Job.inRepository(file.Path), string(file.Data)):
		return invalid("%s is a symbolic link that leads out of the repository; use a plain file, or a relative link inside it", file.Path)
	}
	return nil
}

// originalOf returns the path of the large file that a result's file was moved from, or "" if it has content of its own.
func (j *Sent) originalOf(file wire.File) (string, error) {
	if file.Hash == "" || file.Data != nil {
		return "", nil
	}
	for _, large := range j.Large {
		original, _ := filepath.Rel(j.inRepository("."), large.File.Path) // Both are relative to the repository.
		if large.File.Hash == file.Hash && filepath.IsLocal(original) {
			return original, nil
		}
	}
	return "", invalid("%s is none of the project's large files; make it smaller", file.Path)
}

func (j *Sent) inRepository(file string) string { return path.Join(j.Folder, file) }

func leadsOut(link, target string) bool {
	return path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(link), target))
}

// StoreEdit stores what a person has changed in the view of a job, by the rules that hold for an agent. It returns "" for no change,
// and the paths that are left out.
func (c Case) StoreEdit(result *wire.Result) (tree code.Tree, leftOut []string, err error) {
	c.Track = &history.Track{CodeState: history.CodeState{Work: code.Change{From: c.Job.Tree, To: c.Job.Tree}}}
	s, err := c.storeSource(result, false)
	if refused, isRefusal := errors.AsType[*failure](err); isRefusal {
		err = errors.New(refused.Reason)
	}
	return s.tree, slices.Concat(result.Dropped, s.foreign), err
}
