// Package viewsource makes the commits that agents' views check out. A view holds what the person's checkout would: files
// as git's filters write them, none that a sparse checkout leaves out, and the recent history without aidlc/.
//
// The commits are kept in a repository of their own, which borrows the person's objects. So no decrypted file is ever
// stored among the person's objects, and reading never makes a partial clone fetch.
package viewsource

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/conduct/gitdb"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
)

// A Builder makes the source of the views of one workspace. Only [Builder.Pack] and [Builder.ReadLarge] are safe for concurrent use.
type Builder struct {
	workspace *workspace.Workspace
	// root builds the project's own repository, and holds the builders of the others.
	root *repoBuilder
	// recalled counts the surveys that earlier runs have made.
	recalled int
}

// New makes a builder whose repository lies below parent, and removes what earlier conductors have left there.
func New(w *workspace.Workspace, parent string) (*Builder, error) {
	_ = os.RemoveAll(parent) // An earlier conductor may be removing its own part.
	dir := filepath.Join(parent, rand.Text())
	var borrowed string
	for _, part := range w.Parts() {
		borrowed += part.Objects.Dir + "\n"
	}
	if err := git.LayOut(dir, w.Objects.SHA256, map[string]string{"objects/info/alternates": borrowed}); err != nil {
		return nil, err
	}
	db := gitdb.New(git.Isolated(dir), git.Objects{Dir: dir + "/objects", SHA256: w.Objects.SHA256, Temporary: true})
	root := &repoBuilder{DB: db, repo: w.Parts()[0].Repo, surveys: map[string]treeSurvey{}, cleanup: &crashCleanup{dir: dir}}
	for _, m := range w.Members() {
		root.members = append(root.members, member{m, &repoBuilder{DB: db, repo: m.Repo, surveys: root.surveys, cleanup: root.cleanup}})
	}
	b := &Builder{workspace: w, root: root, recalled: root.recallSurveys()}
	if err := b.Refresh(); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the builder's git process, and removes its repository.
func (b *Builder) Close() {
	b.root.rememberSurveys(b.recalled)
	b.root.Close()
	_ = os.RemoveAll(b.root.Git.Dir)
	b.root.cleanup.run()
}

// Refresh has later views follow the checkout as it is now, in all that is no part of the project's source.
func (b *Builder) Refresh() error { return b.root.refresh() }

// Excludes returns the person's ignore rules that stand in no .gitignore, which views follow too.
func (b *Builder) Excludes() string { return b.root.repo.Excludes() }

// HoldsDecrypted reports whether any view has had a file that git stores only through a filter.
func (b *Builder) HoldsDecrypted() bool { return b.root.cleanup.armed }

// A View is the source of one view.
type View struct {
	wire.Source
	// Shows is as much of the work's trail as the view's commits hold.
	Shows code.Trail
}

// Build returns the view of some work: the recent history, and then a commit for each state of the work.
// If this clone lacks the work's tree, the view holds the working tree. A caller that must not accept that requires the tree first.
func (b *Builder) Build(trail code.Trail) (View, error) {
	if b.workspace.Resolve(string(trail.Work.To)) == "" {
		checkout, err := b.workspace.Snapshot()
		if err != nil {
			return View{}, err
		}
		trail = code.At(checkout)
	}
	trail = b.withoutMissing(trail)
	states, err := b.statesOf(trail)
	if err != nil {
		return View{}, err
	}
	built, err := b.root.build(states)
	return View{Source: built, Shows: trail}, err
}

// withoutMissing leaves out the parts of a trail whose trees this clone lacks. The work can go on without them.
func (b *Builder) withoutMissing(trail code.Trail) code.Trail {
	isMissing := func(change code.Change) bool {
		return !b.workspace.Recover(change.From) || !b.workspace.Recover(change.To)
	}
	if slices.ContainsFunc(trail.Merged, isMissing) {
		return code.Trail{Work: trail.Work}
	}
	if slices.ContainsFunc(trail.Revision, isMissing) {
		trail.Revision = nil
	}
	return trail
}

// workStates are the source as some work began, and as it is now. Unrevised is set if the work's last revision changed the source.
type workStates struct{ Began, Unrevised, Now code.Tree }

func (b *Builder) statesOf(trail code.Trail) (work workStates, err error) {
	work.Now = trail.Work.To
	if work.Began, err = b.workspace.Without(trail.Work.From, trail.Merged); err != nil || len(trail.Revision) == 0 {
		return work, err
	}
	work.Unrevised, err = b.workspace.Without(trail.Work.To, trail.Revision)
	return work, err
}

// build commits each state of some work on top of the recent history.
func (b *repoBuilder) build(work workStates) (wire.Source, error) {
	shapes := map[code.Tree]viewTree{"": {}}
	for _, tree := range []code.Tree{work.Began, work.Unrevised, work.Now} {
		if _, known := shapes[tree]; known {
			continue
		}
		shape, err := b.shapeWithMembers(tree)
		if err != nil {
			return wire.Source{}, err
		}
		shapes[tree] = shape
	}
	began, unrevised, now := shapes[work.Began], shapes[work.Unrevised], shapes[work.Now]
	past, err := b.recentHistory()
	if err != nil {
		return wire.Source{}, err
	}
	start, commit, err := b.commitWork(past, workStates{began.tree, unrevised.tree, now.tree})
	return wire.Source{
		Commit: commit, Folder: b.repo.ProjectDir(), Large: now.large, Tags: past.tags, Refs: past.refs,
		Base: past.commit, Start: start, Place: b.repo.Git.Dir, Decrypted: now.decrypted,
	}, err
}

// commitWork makes the commits that a brief names by their distance from HEAD. start is the one that the work began with.
func (b *repoBuilder) commitWork(past filteredHistory, work workStates) (start, commit string, err error) {
	commit = past.commit
	add := func(tree code.Tree, message string) {
		if err == nil {
			commit, err = b.Objects.Commit(string(tree), message, time.Time{}, commit)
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

var objectID = lazy.MustCompile(`^[0-9a-f]{40,64}$`)

// Pack returns the objects of a commit and of some refs, without those of the commits that a worker has.
func (b *Builder) Pack(commit string, refs []wire.Ref, has []string) ([]byte, error) {
	revisions := commit + "\n"
	for _, ref := range refs {
		if ref.Commit != "" {
			revisions += ref.Commit + "\n"
		}
	}
	for _, known := range has {
		if objectID().MatchString(known) {
			revisions += "^" + known + "\n^" + known + "^{tree}\n"
		}
	}
	pack, err := b.root.Git.WithConfig("pack.useBitmaps", "false").WithConfig("pack.compression", "1").
		Pipe([]byte(revisions), "pack-objects", "-q", "--revs", "--stdout", "--no-sparse", "--window=0", "--threads=1")
	if err != nil && len(has) > 0 {
		return b.Pack(commit, refs, nil) // The worker's commits came from another conductor.
	}
	return pack, err
}

// ReadLarge returns the part of a view's large file that starts at offset.
func (b *Builder) ReadLarge(id string, offset int64) ([]byte, error) {
	return b.root.readLarge(id, offset, wire.MaxPart)
}
