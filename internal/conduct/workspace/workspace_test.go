package workspace

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/base/git/gittest"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/gitdb"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
)

func TestMain(m *testing.M) { gittest.Main(m) }

var (
	must = gittest.Must
	has  = gittest.Has
)

// twoMembers has a clone that the project ignores, and a submodule.
const twoMembers = `for r in api ../lib; do git init -q $r; printf 'one\ntwo\nthree\nfour\nfive\n' >$r/code.py; echo '*.log' >$r/.gitignore
git -C $r add .; git -C $r commit -qm start; done
printf '/api/\n.env\n' >.gitignore; git submodule -q add ../lib libs/lib`

type testWorkspace struct {
	*Workspace
	dir gittest.Dir
}

func open(dir gittest.Dir) testWorkspace {
	dir.Helper()
	opener := &Opener{Project: dir.Path}
	dir.Cleanup(opener.Close)
	w, _, err := opener.OpenChosen(nil)
	must(dir.T, err)
	return testWorkspace{w, dir}
}

// work returns the change that an agent makes to the working trees as they are now.
func (w testWorkspace) work(pairs ...string) code.Change {
	w.dir.Helper()
	from, err := w.Snapshot()
	must(w.dir.T, err)
	to, err := w.Store(from, gittest.Files(pairs...))
	must(w.dir.T, err)
	return code.Change{From: from, To: to}
}

const shouted = "one\nTWO\nthree\nfour\nfive\n"

func TestAFolderBecomesARepositoryOnlyOnceItIsOpened(t *testing.T) {
	t.Parallel()
	d := gittest.NewDir(t)
	_, err := Open(d.Path, nil)
	gittest.Equal(t, errors.Is(err, source.ErrNoRepository), true)
	opener := &Opener{Project: d.Path}
	defer opener.Close()
	_, chosen, err := opener.OpenChosen(nil)
	must(t, err)
	gittest.Equal(t, chosen.Created, true)

	opener.SetMembers([]string{"gone"})
	_, err = opener.Open()
	has(t, err, "the repository gone", "holds none")
}

func TestChoosingRepositories(t *testing.T) {
	t.Parallel()
	d := gittest.NewRepo(t, twoMembers)
	d.Sh("git init -q vendor/deep; git worktree add -q twin")
	gittest.Equal(t, DefaultRepos(d.Path), []string{"api", "libs/lib", "twin"})
	own, err := source.Open(d.Path)
	must(t, err)
	defer own.Close()
	for _, c := range []struct {
		named []string
		want  string
	}{
		{nil, "[api libs/lib] [{twin it is another working tree"},
		{[]string{"Libs/Lib/"}, "[libs/lib] [{api it was not chosen"},
		{[]string{".", "vendor/deep"}, "[vendor/deep] "},
		{[]string{"twin"}, "cannot be part of an intent"},
		{[]string{"../lib"}, "is no repository within this project"},
	} {
		chosen, err := Choose(own, d.Path, c.named)
		has(t, fmt.Sprintln(chosen.Members, chosen.LeftOut, err), c.want)
	}
}

func TestEachRepositoryStoresAndLandsItsOwnPart(t *testing.T) {
	t.Parallel()
	w := open(gittest.NewRepo(t, twoMembers))
	work := w.work("api/code.py", shouted, "libs/lib/code.py", shouted)
	folders, err := w.Changed(work)
	must(t, err)
	gittest.Equal(t, folders, []string{"api", "libs/lib"})
	patch, err := w.Diff(work)
	must(t, err)
	has(t, patch, "+++ b/api/code.py", "+++ b/libs/lib/code.py")
	ignored, err := w.IgnoredAdditions(work.To, gittest.Files("api/run.log", "", "run.log", ""))
	must(t, err)
	gittest.Equal(t, ignored, []string{"api/run.log"})
	gittest.Equal(t, [2]bool{w.IsForeign(work.To, "api/aidlc/x"), w.IsForeign(work.To, "api/x")}, [2]bool{true, false})

	w.dir.Sh("sed -i s/two/mine/ api/code.py")
	_, err = w.PlanLanding(work)
	has(t, err, "both changed api/code.py")
	w.dir.Sh("sed -i 's/mine/two/; s/five/mine/' api/code.py")
	planned, err := w.PlanLanding(work)
	must(t, err)
	must(t, w.Land(planned, "api"))
	now, err := w.Snapshot()
	must(t, err)
	missing, err := w.MissingParts(now, work)
	must(t, err)
	gittest.Equal(t, missing, []code.Change{{From: work.From, To: mustStore(w, work.From, "libs/lib/code.py", shouted)}})
	must(t, w.Land(planned, "libs/lib"))
	gittest.Equal(t, w.dir.Read("api/code.py")+w.dir.Read("libs/lib/code.py"), "one\nTWO\nthree\nfour\nmine\n"+shouted)
}

func mustStore(w testWorkspace, tree code.Tree, pairs ...string) code.Tree {
	w.dir.Helper()
	stored, err := w.Store(tree, gittest.Files(pairs...))
	must(w.dir.T, err)
	return stored
}

func TestAnAgentCannotRemoveARepository(t *testing.T) {
	t.Parallel()
	w := open(gittest.NewRepo(t, twoMembers))
	tree := w.work().From
	for _, files := range [][]string{{"api/code.py", "-", "api/.gitignore", "-"}, {"libs", "a file"}} {
		if _, err := w.Store(tree, gittest.Files(files...)); !errors.Is(err, code.ErrUnstorable) {
			t.Errorf("%q gives %v", files, err)
		}
	}
}

func TestConflictsAreNamedByTheirPathsInTheProject(t *testing.T) {
	t.Parallel()
	w := open(gittest.NewRepo(t, twoMembers))
	ours, theirs := w.work("api/code.py", "ours\n", "app.txt", shouted), w.work("api/code.py", "theirs\n")
	merged, marked, _, err := w.Reconcile(ours.From, ours.To, theirs.To)
	must(t, err)
	gittest.Equal(t, marked, []string{"api/code.py"})
	gittest.Equal(t, w.Read(merged, "app.txt"), shouted)
	without, err := w.Without(ours.To, []code.Change{ours})
	must(t, err)
	gittest.Equal(t, without, ours.From)
}

func TestABranchMovesInEachRepositoryAndAnotherCloneRecoversItsTree(t *testing.T) {
	t.Parallel()
	w := open(gittest.NewRepo(t, twoMembers))
	work := w.work("api/code.py", shouted)
	commit, err := w.CommitWithHead(work.To, gitdb.WithTrailer("Work", "shop"), time.Time{}, "")
	must(t, err)
	must(t, w.Protect("refs/conductor/unfinished", []string{commit}))
	must(t, w.SetRefs(map[string]string{"refs/heads/aidlc/shop": commit}))
	gittest.Equal(t, w.dir.Sh("git -C api rev-parse aidlc/shop; git -C libs/lib branch --list 'aidlc/*'"), w.PinOf(commit, "api").Commit)
	gittest.Equal(t, [2]bool{w.MemberHas("aidlc/shop"), w.MemberHasLeft(commit)}, [2]bool{true, false})

	w.dir.Sh("for r in \"\" api libs/lib; do git clone -q --no-local ./$r ../other/$r; done")
	other := open(w.dir.In("../other"))
	must(t, other.Require(code.BranchesOf("shop"), work.To))
	has(t, other.Require(code.BranchesOf("shop"), w.work("app.txt", "never committed\n").To), "this clone lacks code")

	w.dir.Sh("cd api; git worktree add -q ../../look aidlc/shop; cd ../../look; echo mine >mine; git add .; git commit -qm mine")
	gittest.Equal(t, w.CheckedOut("refs/heads/aidlc/shop"), true)
	followed, err := w.SourceOf(w.WithMembersCommits(commit, "aidlc/shop", gitdb.WithTrailer("Follow", "shop"), time.Time{}))
	must(t, err)
	merged, conflicts, err := w.MergeInMembers(work.To, w.PersonsWork("aidlc/shop", commit))
	must(t, err)
	gittest.Equal(t, [3]any{merged, len(conflicts), w.Read(followed, "api/mine")}, [3]any{followed, 0, "mine\n"})
}

func TestIgnoredFilesThatACheckNeedsAreFound(t *testing.T) {
	t.Parallel()
	w := open(gittest.NewRepo(t, "printf '.env\\ndata/\\n' >.gitignore; echo 'module shop' >go.mod; touch main.go"))
	w.dir.Sh("touch .env; mkdir -p data/deep; touch data/deep/a")
	tree := w.work().From
	proposal, err := w.ProposeCheck(tree, "")
	must(t, err)
	gittest.Equal(t, [2]any{proposal.Check, proposal.Copy}, [2]any{"go test ./...", []string{".env"}})
	patterns := []string{"data", "*.txt", ".git"}
	extras, err := w.Extras(tree, patterns)
	must(t, err)
	gittest.Equal(t, [2][]string{extras, w.IgnoredMatches(tree, patterns)}, [2][]string{{"data/deep/a"}, {"data"}})
}

func TestAPlanRefusesARepositoryThatIsNotThere(t *testing.T) {
	if _, err := LikelyMembers(t.TempDir(), []string{"nope"}); !refusal.IsMisuse(err) {
		t.Errorf("got %v", err)
	}
}
