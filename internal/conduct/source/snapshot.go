package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/code"
)

// Snapshot returns the working tree as it stands: uncommitted and untracked files included, ignored ones not.
func (r *Repo) Snapshot() (code.Tree, error) {
	dirty, err := r.dirtyFiles()
	if err != nil {
		return "", err
	}
	var stamps strings.Builder
	stamps.WriteString(stamp.Of(r.index).String())
	for _, file := range dirty {
		stamps.WriteString(file + stamp.Of(filepath.Join(r.git.Dir, file)).String())
	}
	if r.lastSnapshot.stamps == stamps.String() {
		return r.lastSnapshot.tree, nil
	}
	tree, err := r.writeWorkingTree(dirty)
	if err == nil {
		r.lastSnapshot.stamps, r.lastSnapshot.tree = stamps.String(), tree
	}
	return tree, err
}

// largeIndex is the size, some 2,000 files, from which a second git process saves more than it costs.
const largeIndex = 160 << 10

// dirtyFiles lists the source files that differ from the index, or are not in it.
func (r *Repo) dirtyFiles() ([]string, error) {
	searches := [][]string{{"--modified", "--others"}}
	if info, err := os.Stat(r.index); err == nil && info.Size() > largeIndex {
		searches = [][]string{{"--modified"}, {"--others"}}
	}
	list := []string{"ls-files", "-z", "--exclude-standard", "--exclude=/" + globEscaper.Replace(r.prefix) + recordDir + "/"}
	found, err := iter.MapErr(searches, func(search *[]string) ([]string, error) {
		return r.git.Paths(nil, slices.Concat(list, *search)...)
	})
	// A path that ends in a slash is another repository.
	dirty := slices.DeleteFunc(slices.Concat(found...), func(file string) bool {
		return strings.HasPrefix(file, recordDir+"/") || strings.HasSuffix(file, "/")
	})
	slices.Sort(dirty)
	return slices.Compact(dirty), err
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

func (r *Repo) writeWorkingTree(dirty []string) (code.Tree, error) {
	scratch, err := os.MkdirTemp("", "conductor-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	if err := r.copyIndex(index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	private := r.git.With("GIT_INDEX_FILE=" + index)
	if len(dirty) > 0 {
		if _, err := private.Pipe(git.Input(dirty), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", fmt.Errorf("%w; make that file readable, or add it to .gitignore", err)
		}
	}
	whole, err := private.Run("write-tree")
	if err != nil {
		return "", fmt.Errorf("%w; finish or abort the merge that git has under way", err)
	}
	return r.SourceOf(whole)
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
	id, body, err := r.reader.Read(whole + ":" + strings.TrimSuffix(r.prefix, "/"))
	if err != nil && !errors.Is(err, git.ErrMissing) {
		return "", err
	}
	tree := r.objects.ParseTree(body)
	if _, hasRecord := tree[recordDir]; !hasRecord && len(tree) > 0 {
		return code.Tree(id), nil
	}
	delete(tree, recordDir)
	id, err = r.objects.WriteTree(tree)
	return code.Tree(id), err
}

// Ignored returns those of the paths that the user's git ignores.
func (r *Repo) Ignored(paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	ignored, _ := r.git.Paths(git.Input(paths), "check-ignore", "-z", "--stdin") // It fails when there are none.
	return ignored
}
