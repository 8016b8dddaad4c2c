package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/sourcegraph/conc/iter"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
)

// A snapshot is a tree of the whole repository. It holds as long as the index and the dirty files keep their stamps.
type snapshot struct {
	stamps string
	tree   code.Tree
}

// Snapshot returns the project's working tree as it stands: uncommitted and untracked files included, ignored ones not.
func (r *Repo) Snapshot() (code.Tree, error) {
	whole, err := r.refresh(&r.ofProject, r.git, r.prefix+recordDir)
	if err != nil {
		return "", err
	}
	return r.SourceOf(string(whole))
}

// SnapshotOutside returns a snapshot of the rest of the repository, for a project that is a folder of it.
func (r *Repo) SnapshotOutside() (code.Tree, error) {
	if r.prefix == "" {
		return "", nil
	}
	return r.refresh(&r.ofSurroundings, r.Git, r.ProjectDir())
}

// refresh brings a snapshot into line with the files in git's folder, apart from those in another, which is named from the top.
func (r *Repo) refresh(last *snapshot, in git.Repo, except string) (code.Tree, error) {
	dirty, err := r.dirtyFiles(in, except)
	if err != nil {
		return "", err
	}
	var stamps strings.Builder
	stamps.WriteString(stamp.Of(r.index).String())
	for _, file := range dirty {
		stamps.WriteString(file + stamp.Of(filepath.Join(r.top, file)).String())
	}
	// No ref holds the last tree, so `git gc` may have taken it.
	if last.stamps == stamps.String() && r.Resolve(string(last.tree)) != "" {
		return last.tree, nil
	}
	tree, err := r.writeWorkingTree(dirty)
	if err == nil {
		*last = snapshot{stamps: stamps.String(), tree: tree}
	}
	return tree, err
}

// largeIndex is the size, some 2,000 files, from which a second git process saves more than it costs.
const largeIndex = 160 << 10

// dirtyFiles lists the files that differ from the index, or are not in it, by their paths in the repository.
func (r *Repo) dirtyFiles(in git.Repo, except string) ([]string, error) {
	searches := [][]string{{"--modified", "--others"}}
	if info, err := os.Stat(r.index); err == nil && info.Size() > largeIndex {
		searches = [][]string{{"--modified"}, {"--others"}}
	}
	list := []string{"ls-files", "-z", "--full-name", "--exclude-standard", "--exclude=" + code.IgnorePattern(except) + "/"}
	found, err := iter.MapErr(searches, func(search *[]string) ([]string, error) {
		return withBigFiles(in).Paths(nil, slices.Concat(list, *search)...)
	})
	// A path that ends in a slash is another repository.
	dirty := slices.DeleteFunc(slices.Concat(found...), func(file string) bool {
		return strings.HasPrefix(file, except+"/") || strings.HasSuffix(file, "/")
	})
	slices.Sort(dirty)
	return slices.Compact(dirty), err
}

func (r *Repo) writeWorkingTree(dirty []string) (code.Tree, error) {
	s, err := r.newScratch()
	if err != nil {
		return "", err
	}
	defer s.remove()
	if err := r.copyIndex(s.dir + "/index"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	private := withBigFiles(r.Git.With("GIT_INDEX_FILE=" + s.dir + "/index"))
	var present, gone []string
	for _, file := range dirty {
		if r.OnDisk(file).Exists() {
			present = append(present, file)
		} else {
			gone = append(gone, file)
		}
	}
	known, settled, present := r.recallStored(present)
	r.announceCopy(present)
	if gone != nil {
		if _, err := private.Pipe(git.Input(gone), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if len(known) > 0 {
		if _, err := private.Pipe(known.indexInfo(), "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
			return "", err
		}
	}
	if present != nil {
		if _, err := private.Pipe(git.Input(present), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", fmt.Errorf("%w; make that file readable, or add it to .gitignore", err)
		}
	}
	whole, err := private.Run("write-tree", "--missing-ok") // A partial clone need not have every file.
	if err != nil {
		return "", fmt.Errorf("%w; finish or abort the merge that git has under way", err)
	}
	if len(settled) > len(known) {
		r.rememberStored(settled, code.Tree(whole))
	}
	return code.Tree(whole), nil
}

// manyFiles is how many uncommitted files are more likely a forgotten ignore rule than work.
const manyFiles = 1000

// muchData is how many bytes of them are worth a word.
const muchData = 16 << 20

// announceCopy says that many files, or large ones, are about to be stored. It says nothing twice. The list is sorted.
func (r *Repo) announceCopy(files []string) {
	var largest string
	var total, most int64
	for _, file := range files {
		if size := r.OnDisk(file).Size(); !r.announced[file] {
			total += size
			if size > most {
				largest = file
				most = size
			}
		}
	}
	var what string
	switch {
	case total >= muchData:
		large := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return r.announced[file] || file != largest && r.OnDisk(file).Size() < muchData
		})
		what = fmt.Sprintf("%s is neither committed nor ignored, most of all in %s.", humanize.Bytes(uint64(total)), text.Clip(text.List(large), 500))
	case len(files)-len(r.announced) >= manyFiles:
		what = fmt.Sprintf("%d files are neither committed nor ignored, such as %s.", len(files), files[len(files)/2])
	default:
		return
	}
	r.announced = map[string]bool{}
	for _, file := range files {
		r.announced[file] = true
	}
	notice.Say(what + " That is copied into .git for the agents to see. If it is no source, stop with Ctrl-C and add it to .gitignore. " +
		"`conductor archive --free` gives the space back.")
}

// OnDisk returns the stamp of a path of the repository as git sees it: what lies beyond a symbolic link is not there.
func (r *Repo) OnDisk(file string) stamp.Stamp {
	for dir := range foldersAbove(file) {
		if dir != "." && !stamp.Of(filepath.Join(r.top, dir)).Folder() {
			return stamp.Stamp{}
		}
	}
	return stamp.Of(filepath.Join(r.top, file))
}

// copyIndex keeps the index's age. Git trusts a file's size and time only if the index is younger.
func (r *Repo) copyIndex(to string) error {
	info, err := os.Stat(r.index)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(r.index)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// SourceOf cuts the project out of a commit or a tree of the whole repository.
func (r *Repo) SourceOf(whole string) (code.Tree, error) {
	top := r.Resolve(whole + "^{tree}")
	if top == "" {
		return "", fmt.Errorf("%w: the tree of %s", git.ErrMissing, whole)
	}
	return r.Cut(code.Tree(top), r.prefix, r.excluded)
}

// SnapshotWith is Snapshot, and also holds those of these files that git does not look at:
// ignored ones, and those that it was told to assume unchanged.
func (r *Repo) SnapshotWith(files []string) (code.Tree, error) {
	tree, err := r.Snapshot()
	if err != nil {
		return "", err
	}
	unseen, err := r.unseenFiles(tree, files)
	if err != nil || unseen == nil {
		return tree, err
	}
	s, err := r.newScratch()
	if err != nil {
		return "", err
	}
	defer s.remove()
	entries, err := s.add(tree, unseen)
	if err != nil {
		return "", err
	}
	return r.Edit(tree, entries)
}

// unseenFiles returns those of the project's files that are on disk, and whose content a snapshot has not looked at.
func (r *Repo) unseenFiles(snapshot code.Tree, files []string) (unseenFiles []string, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	all, err := r.Skipped()
	for _, file := range files {
		assumed := cmp.Or(all.Assumed[r.prefix+file].ID, all.LeftOut[r.prefix+file].ID) != ""
		if found := r.OnDisk(r.prefix + file); found.Exists() && !found.Folder() && (assumed || !r.Has(snapshot, file)) {
			unseenFiles = append(unseenFiles, file)
		}
	}
	return unseenFiles, err
}
