package e2e

import (
	"strings"
	"testing"
)

// inRepository returns a project with one stage that changes source, and a person who adds files before the first commit.
func inRepository(t *testing.T, cases, files string, shapeNames ...string) *project {
	p := newProject(t, cases, coding)
	p.sh(files)
	var all []shape
	for _, name := range shapeNames {
		all = append(all, shapeNamed(name))
	}
	return p.shaped(all...)
}

// holdStoredAsByGitAdd checks that the intent's branch holds the very tree that the person would commit now.
func (p *project) holdStoredAsByGitAdd() {
	p.Helper()
	p.sh("git add -A -- . ':!aidlc' 2>/dev/null")
	equal(p.T, p.sh("git diff --cached --name-status "+p.status().Branch+" --"), "")
}

func TestViewsHoldTheCheckoutAndResultsAreStoredAsByGitAdd(t *testing.T) {
	t.Parallel()
	for _, s := range shapes {
		for _, place := range [][]string{{s.name}, {s.name, "monorepo"}} {
			if len(place) == 2 && s.group != "filter" && s.group != "line ends" {
				continue
			}
			t.Run(strings.Join(place, " in a "), func(t *testing.T) {
				p := inRepository(t, `*) work; cat old.sql notes.md >"$seen/read"; ls far >"$seen/far"
echo 'added to it' >>old.sql; echo 'a new secret of some length' >new.sql; sed -i s/first/best/ notes.md ;;`,
					`echo 'an old secret of some length' >old.sql; printf 'first\nsecond\n' >notes.md`, place...)
				notes := p.read("notes.md")
				p.begin()
				equal(t, p.seen("build.lead.draft.1", "read"), "an old secret of some length\n"+notes)
				equal(t, p.seen("build.lead.draft.1", "far") != "", p.exists("far"))
				has(t, p.want(0, "diff"), "+a new secret of some length", " an old secret of some length", "+best")
				p.sh("git gc -q --prune=now")
				p.person(0, "approve")
				equal(t, strings.ReplaceAll(p.read("old.sql")+p.read("new.sql"), "\r", ""), "an old secret of some length\nadded to it\na new secret of some length\n")
				equal(t, p.read("notes.md"), strings.Replace(notes, "first", "best", 1))
				p.holdStoredAsByGitAdd()
			})
		}
	}
}

func TestNoSecretIsEverStoredInTheClear(t *testing.T) {
	p := inRepository(t, `*) work; mkdir vault; echo 'vault/** filter=git-crypt' >>.gitattributes; echo hunter2 | tee -a old.sql new.sql >vault/key ;;`,
		"echo hunter1 >old.sql", "git-crypt")
	p.begin()
	p.person(0, "approve")
	equal(t, p.read("vault/key"), "hunter2\n")
	lacks(t, p.sh("git cat-file --batch-all-objects --batch; find aidlc -type f -exec cat {} +"), "hunter1", "hunter2")
}

func TestConflictInAFilteredFileLeavesItWhole(t *testing.T) {
	p := inRepository(t, `*.draft.*) work; echo agent >data.sql ;; *) cp data.sql "$seen/read"; echo both >data.sql ;;`, "echo old >data.sql", "lfs", "monorepo")
	p.begin()
	p.write("data.sql", "mine\n")
	has(t, p.person(4, "approve"), "changed data.sql;")
	p.decide("reject", "merge my edits")
	equal(t, p.seen("build.lead.revise.1", "read"), "mine\n")
	has(t, p.seen("build.lead.revise.1", "brief"), "Markers cannot show")
	p.person(0, "approve")
	equal(t, p.read("data.sql"), "both\n")
}

func TestMonorepoIsSeenWholeAndOnlyTheProjectChanges(t *testing.T) {
	p := inRepository(t, `*) work; cp ../../far/away.txt ../../shared.txt "$seen"; echo mine >>../../far/away.txt; echo x >code.txt; echo x >run.tmp ;;`, ":", "monorepo")
	p.write("../../.gitignore", "*.tmp\n")
	p.write("../../shared.txt", "not committed\n")
	p.begin()
	equal(t, p.seen("build.lead.draft.1", "shared.txt")+p.seen("build.lead.draft.1", "away.txt"), "not committed\n"+p.read("../../far/away.txt"))
	gate := p.status().Gate
	equal(t, [][]string{gate.Dropped, gate.Ignored}, [][]string{{"../../far/away.txt"}, {"run.tmp"}})
	p.person(0, "approve")
	equal(t, p.sh("git status --porcelain -- ../.. ':!aidlc' | xargs"), "?? .gitignore ?? apps/shop/code.txt ?? shared.txt")
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	t.Parallel()
	for _, filter := range []string{"blob:none", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			p := inRepository(t, `*) code; git log --stat >"$seen/log" || exit 1 ;;`, ":")
			p.sh(`for n in 1 2 3; do echo $n >far/away.txt; git commit -qam "change $n"; done
git config uploadpack.allowFilter true; git clone -q --filter=` + filter + ` "file://$PWD" ../clone 2>/dev/null`)
			clone := p.in(p.dir + "/../clone")
			const packs = "ls .git/objects/pack"
			before := clone.sh(packs)
			clone.begin()
			has(t, p.seen("build.lead.draft.1", "log"), "change 3")
			clone.person(0, "approve")
			equal(t, clone.read("code.txt"), "draft\n")
			equal(t, clone.sh(packs), before)
		})
	}
}

func TestAnyNameCanBeAFiles(t *testing.T) {
	const names = `'release notes 2.md' 'a blob 12' "$(printf 'caf\351')" "$(printf 'two\nlines')" ':colon' -- '*' 'ends in a space '`
	p := inRepository(t, `*) work; for name in `+names+`; do echo agent >>"./$name"; echo agent >"./new $name"; done ;;`,
		`for name in `+names+`; do echo old >"./$name"; done`)
	p.begin()
	has(t, p.want(0, "diff"), `caf\351`)
	p.person(0, "approve")
	p.sh(`for name in ` + names + `; do test "$(cat "./$name" "./new $name" | xargs)" = 'old agent agent'; done`)
	p.holdStoredAsByGitAdd()
}

func TestFoldersMoveAndBecomeLinks(t *testing.T) {
	p := inRepository(t, `*) work; mv lib pkg; mv conf settings; ln -s settings conf; rm flat; mkdir flat; echo x >flat/inner ;;`,
		"mkdir lib conf; echo a >lib/a; echo c >conf/c; echo f >flat")
	p.begin()
	p.write("lib/mine", "written since\n")
	p.person(0, "approve")
	equal(t, p.read("lib/mine")+p.read("pkg/a")+p.read("conf/c")+p.read("flat/inner"), "written since\na\nc\nx\n")
	p.sh("test -L conf -a ! -e lib/a")
}

func TestIgnoredSourceIsNamedToItsAgentAndAtTheGate(t *testing.T) {
	p := inRepository(t, `
*.draft.*) code; mkdir lib node_modules; echo 'needed = 1' >lib/util.py; echo 'key = 1' >local.py; touch node_modules/x.js ;;
*.revise.*) sed -i /^lib/d .gitignore; mkdir lib; cp $(find aidlc -name util.py.txt) lib/util.py ;;`, `printf 'lib/\nlocal.py\nnode_modules\n' >.gitignore`)
	has(t, p.begin(), "local.py")
	has(t, p.seen("build.lead.revise.1", "brief"), "lib/util.py", "local.py")
	equal(t, p.status().Gate.Ignored, []string{"local.py"})
	p.person(0, "approve")
	equal(t, p.read("lib/util.py"), "needed = 1\n")
	equal(t, p.read(p.record()+"/inception/build/ignored/local.py.txt"), "key = 1\n")
	lacks(t, p.sh("git status --porcelain -uall"), "local.py")
}

func TestLargeFileReachesARemoteWorkersView(t *testing.T) {
	p := inRepository(t, `*) code; cksum <model.bin >"$seen/sum" ;;`, "seq 2500000 >model.bin")
	run := p.start("run", "make a shop", "--listen", "127.0.0.1:0", "--workers", "0")
	p.worker()
	has(t, run.want(3), "1 file changed")
	equal(t, p.seen("build.lead.draft.1", "sum"), p.sh("cksum <model.bin")+"\n")
}

func TestManyUntrackedFilesAreAnnounced(t *testing.T) {
	p := inRepository(t, `*) code ;;`, ":")
	p.sh("mkdir dump; cd dump; seq 1000 | xargs touch")
	equal(t, strings.Count(p.begin(), "1000 files are neither committed nor ignored"), 1)
}

func TestFilterThatFailsStopsTheRunAtOnce(t *testing.T) {
	p := inRepository(t, `*.draft.*) work; echo new >new.sql ;; *) work ;;`, ":", "own filter")
	p.sh("git config filter.rot.required true; git config filter.rot.smudge false")
	p.set("check: test -e new.sql")
	has(t, p.want(1, "run", "make a shop"), "new.sql", "the filter must work")
	p.sh("git config filter.rot.smudge 'sh ./rot13.sh'")
	has(t, p.want(3, "run"), "check green")
	equal(t, p.steps(), "build.lead.draft")
}

func TestLockedCloneStoresNoNewSecret(t *testing.T) {
	p := inRepository(t, `*) work; echo hunter2 >new.sql ;;`, "echo old >old.sql", "git-crypt").set("retries: 0")
	p.sh("git commit -qam settings; git-crypt export-key ../key; git-crypt lock")
	has(t, p.begin(), "new.sql would be stored in the clear", "git-crypt unlock")
	p.sh("git-crypt unlock ../key")
	p.decide("answer", "Q1=A")
	has(t, p.want(0, "diff"), "new.sql")
	p.person(0, "approve")
	equal(t, p.read("new.sql"), "hunter2\n")
	lacks(t, p.sh("git cat-file --batch-all-objects --batch"), "hunter2")
}

func TestUnfetchedLFSFileCanMoveOffline(t *testing.T) {
	p := inRepository(t, `*) work; mv old.sql new.sql ;;`, "echo data >old.sql", "lfs").set("check: test -e new.sql")
	p.sh("git show HEAD:old.sql >old.sql; rm -r .git/lfs/objects")
	pointer := p.read("old.sql")
	has(t, p.begin(), "check green")
	p.person(0, "approve")
	equal(t, p.read("new.sql"), pointer)
}

func TestFolderWithALargeFileCanMove(t *testing.T) {
	p := inRepository(t, `*) work; mv assets media ;;`, "mkdir assets; seq 2500000 >assets/model.bin", "monorepo").set("check: test -s media/model.bin")
	sum := p.sh("cksum <assets/model.bin")
	has(t, p.begin(), "check green")
	p.person(0, "approve")
	equal(t, p.sh("test ! -e assets; cksum <media/model.bin"), sum)
}

func TestAgentCannotReplaceWhatASparseCheckoutHides(t *testing.T) {
	p := inRepository(t, `*.draft.1) work; mkdir far; echo mine >far/away.txt ;; *) code ;;`, ":", "partial and offline")
	has(t, p.begin(), "far/away.txt exists outside the sparse checkout", "Gate: build")
}

func TestViewHoldsThePersonsVersionOfAnUnwatchedFile(t *testing.T) {
	p := inRepository(t, `*) code; cp app.txt "$seen" ;;`, ":")
	p.sh("git update-index --skip-worktree app.txt; echo local >app.txt")
	p.begin()
	equal(t, p.seen("build.lead.draft.1", "app.txt"), "local\n")
	p.person(0, "approve")
	p.holdStoredAsByGitAdd()
}
