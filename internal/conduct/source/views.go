package source

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// largeFile is the size above which a file travels beside a view's commit. No agent may return one so large.
const largeFile = wire.MaxFile

// Views makes the commits that agents' views check out. Those hold what the person's checkout would: files as git's
// filters write them, and none that a sparse checkout leaves out.
//
// They are kept in a repository of their own, which borrows the person's objects. So no decrypted file is ever
// stored among those, and reading never makes a partial clone fetch.
type Views struct {
	store
	repo *Repo
	git  git.Repo

	surveys  map[string]treeSurvey
	history  filteredHistory
	sparse   skippedFiles
	forms    workingForms
	large    sync.Map // Of *largeSource, by the id that workers ask for.
	surround code.Tree
	// members shape their own folders, each by its own rules, in the same objects.
	members []memberViews
	cleanup *crashCleanup
}

// NewViews makes the repository below a folder, and removes what earlier conductors have left there.
func (r *Repo) NewViews(parent string, members []Member) (*Views, error) {
	_ = os.RemoveAll(parent) // One of them may be removing its own.
	dir := filepath.Join(parent, rand.Text())
	borrowed := r.objects.Dir + "\n"
	for _, m := range members {
		borrowed += m.objects.Dir + "\n"
	}
	if err := git.LayOut(dir, r.objects.SHA256, map[string]string{"objects/info/alternates": borrowed}); err != nil {
		return nil, err
	}
	v := &Views{repo: r, git: git.Isolated(dir), surveys: map[string]treeSurvey{}, cleanup: &crashCleanup{dir: dir}}
	v.objects = git.Objects{Dir: dir + "/objects", SHA256: r.objects.SHA256, Temporary: true}
	v.reader = v.git.NewReader()
	for _, m := range members {
		v.members = append(v.members, memberViews{m, &Views{store: v.store, repo: m.Repo, git: v.git, surveys: v.surveys, cleanup: v.cleanup}})
	}
	return v, v.Refresh()
}

// Close ends the git process, and removes the folder.
func (v *Views) Close() {
	v.reader.Close()
	_ = os.RemoveAll(v.git.Dir)
	v.cleanup.run()
}

// HoldsDecrypted reports whether any view has had a file that git stores only through a filter.
func (v *Views) HoldsDecrypted() bool { return v.cleanup.armed }

// Refresh looks again at all of the checkout that is no part of the project's source.
func (v *Views) Refresh() (err error) {
	if v.surround, err = v.repo.outsideSnapshot(); err != nil {
		return err
	}
	for _, m := range v.members {
		if err := m.views.Refresh(); err != nil {
			return err
		}
	}
	v.sparse, err = v.repo.unwatched()
	return err
}

// Source is what a view of some work holds.
type Source struct {
	// Commit, Folder, Large, Tags, Refs, Base and Start are as in a [wire.Delegation].
	Commit, Folder string
	Large          []wire.LargeFile
	Tags           []wire.Tag
	Refs           []wire.Ref
	Base, Start    string
	// Place is the top of the person's checkout.
	Place string
	// Decrypted is as in a [wire.Delegation].
	Decrypted []string
}

// Work is the source as some work began, and as it is now. Unrevised is set if the work's last revision changed it.
type Work struct{ Began, Unrevised, Now code.Tree }

// Of returns the source for some work: the recent history without aidlc/, then each state of the work.
func (v *Views) Of(work Work) (Source, error) {
	shapes := map[code.Tree]viewTree{"": {}}
	for _, tree := range []code.Tree{work.Began, work.Unrevised, work.Now} {
		if _, known := shapes[tree]; known {
			continue
		}
		shape, err := v.shapeWithMembers(tree)
		if err != nil {
			return Source{}, err
		}
		shapes[tree] = shape
	}
	began, unrevised, now := shapes[work.Began], shapes[work.Unrevised], shapes[work.Now]
	past, err := v.recentHistory()
	if err != nil {
		return Source{}, err
	}
	start, commit, err := v.commitWork(past, Work{began.tree, unrevised.tree, now.tree})
	return Source{
		Commit: commit, Folder: v.repo.projectDir(), Large: now.large, Tags: past.tags, Refs: past.refs,
		Base: past.commit, Start: start, Place: v.repo.top, Decrypted: now.decrypted,
	}, err
}

// commitWork makes the commits that a brief names by their distance from HEAD. start is the one that the work began with.
func (v *Views) commitWork(past filteredHistory, work Work) (start, commit string, err error) {
	commit = past.commit
	add := func(tree code.Tree, message string) {
		if err == nil {
			commit, err = v.objects.Commit(string(tree), message, time.Time{}, commit)
		}
	}
	if work.Began != past.tree {
		add(work.Began, "The source when this work began")
	}
	start = commit
	if work.Unrevised != "" {
		add(work.Unrevised, "The work before its last revision")
		add(work.Now, "The last revision")
	} else if work.Now != work.Began {
		add(work.Now, "The work so far")
	}
	return start, commit, err
}

// viewTree is a project's source within its repository, as the person's checkout would hold it.
type viewTree struct {
	// tree has none of the large files.
	tree      code.Tree
	large     []wire.LargeFile
	decrypted []string
}

func (v *Views) shape(source code.Tree) (viewTree, error) {
	whole, err := v.within(v.surround, source)
	if err != nil {
		return viewTree{}, err
	}
	if whole, err = v.withoutSparse(whole); err != nil {
		return viewTree{}, err
	}
	found, err := v.survey(string(whole))
	if err != nil {
		return viewTree{}, err
	}
	if found.missing != "" {
		return viewTree{}, fmt.Errorf("this clone lacks the content of %s; fetch it, as `git checkout` does, or leave it out with "+
			"`git sparse-checkout`, and then `conductor run`", found.missing)
	}
	working, err := v.inWorkingForm(whole, found)
	if err != nil {
		return viewTree{}, err
	}
	return v.withOwnVersions(working, whole)
}

// within puts a project's source into a tree of the whole repository.
func (v *Views) within(whole, source code.Tree) (code.Tree, error) {
	if v.repo.prefix == "" {
		return source, nil
	}
	return v.Edit(whole, map[string]git.Entry{v.repo.projectDir(): {Mode: git.Folder, ID: string(source)}})
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Pack returns the objects of a commit and of some refs, without those of the commits that a worker has. It may be called concurrently.
func (v *Views) Pack(commit string, refs []wire.Ref, has []string) ([]byte, error) {
	revisions := commit + "\n"
	for _, ref := range refs {
		if ref.Commit != "" {
			revisions += ref.Commit + "\n"
		}
	}
	for _, known := range has {
		if objectID.MatchString(known) {
			revisions += "^" + known + "\n^" + known + "^{tree}\n"
		}
	}
	pack, err := v.git.WithConfig("pack.useBitmaps", "false").WithConfig("pack.compression", "1").
		Pipe([]byte(revisions), "pack-objects", "-q", "--revs", "--stdout", "--no-sparse", "--window=0", "--threads=1")
	if err != nil && len(has) > 0 {
		return v.Pack(commit, refs, nil) // The worker's commits came from another conductor.
	}
	return pack, err
}
