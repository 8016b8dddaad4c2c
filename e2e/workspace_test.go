package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/record/status"
)

// threeRepos makes the clones api and web, which the workspace ignores, and the submodule libs/shared.
const threeRepos = `
for r in api web ../shared; do
  git init -qb main $r; printf 'one\ntwo\nthree\nfour\nfive\n' >$r/code.py; git -C $r add .; git -C $r commit -qm "start $(basename $r)"
done
printf '/api/\n/web/\n*.gen\n' >.gitignore; git init -qb main
git -c protocol.file.allow=always submodule -q add "$PWD/../shared" libs/shared; git add -A; git commit -qm first`

var allRepos = []string{".", "api", "libs/shared", "web"}

// inAll changes the second line in each of the three.
const inAll = `*.draft.*) work; sed -i s/two/TWO/ api/code.py web/code.py libs/shared/code.py ;;`

func newWorkspace(t *testing.T, cases string, stages ...string) *project {
	if stages == nil {
		stages = []string{coding}
	}
	p := newProject(t, cases, stages...)
	p.sh(threeRepos)
	return p
}

func (p *project) inEach(script string) (out string) {
	p.Helper()
	for _, folder := range allRepos {
		out += folder + ": " + p.in(p.path(folder)).sh(script) + "\n"
	}
	return out
}

func TestOneApprovalLandsInEachRepositoryByItsOwnRules(t *testing.T) {
	p := newWorkspace(t, `*.draft.*) work; git log --format=%s -- api >"$seen/log"; cat web/notes.md >"$seen/notes"
  sed -i s/two/TWO/ api/code.py libs/shared/code.py; mv web/code.py web/moved.py; echo new >api/types.gen; echo noise >api/debug.log
  echo secret >web/key.sql; echo dist/ >>.gitignore; git status --short >"$seen/status" ;;`)
	p.sh(`echo '*.log' >api/.git/info/exclude; cd web; echo '*.sql filter=rot' >.gitattributes; echo mine >notes.md
git config filter.rot.clean '` + rot13 + `'; git config filter.rot.smudge '` + rot13 + `'`)
	p.set("check: grep -q TWO api/code.py && grep -q TWO libs/shared/code.py && test -e web/moved.py -a -e api/types.gen || test -e web/code.py")
	const persons = "git rev-parse HEAD; git ls-files -s; git stash list"
	before := p.inEach(persons)
	has(t, p.begin(), "api, libs/shared, web", "check green")
	equal(t, p.status().Repos, []string{"api", "libs/shared", "web"})
	equal(t, p.log("WORKFLOW_STARTED")[0].Fields["Repos"], "api, libs/shared, web")
	has(t, p.read("aidlc/spaces/default/intents/intents.json"), `"repos": [`, `"libs/shared"`)
	has(t, p.read(p.record()+"/aidlc-state.md"), "Brownfield", "Python")
	has(t, p.seen("build.lead.draft.1", "brief"), "a repository of its own: api, libs/shared, web")
	has(t, p.seen("build.lead.draft.1", "log")+p.seen("build.lead.draft.1", "notes"), "start api", "mine")
	has(t, p.seen("build.lead.draft.1", "status"), "?? api/types.gen")
	lacks(t, p.seen("build.lead.draft.1", "status"), "debug.log")
	has(t, p.want(0, "diff"), "+++ b/api/types.gen", "rename from web/code.py", "+++ b/libs/shared/code.py")
	lacks(t, p.want(0, "diff"), "Conductor:")

	p.edit("api/code.py", "five", "mine")
	p.edit("libs/shared/code.py", "two", "in the way")
	unlanded := p.checkout()
	has(t, p.person(4, "approve"), "libs/shared/code.py")
	p.holdUntouched(unlanded, "one repository refused")
	p.edit("libs/shared/code.py", "in the way", "two")
	p.in(p.path("api")).person(0, "approve")
	equal(t, p.read("api/code.py")+p.read("web/key.sql")+p.read(".gitignore"), "one\nTWO\nthree\nfour\nmine\nsecret\n/api/\n/web/\n*.gen\ndist/\n")
	equal(t, p.inEach(persons), before)
	equal(t, p.inEach("git status --short -- . ':!aidlc' | cut -c4- | xargs"),
		".: .gitignore conductor.yaml libs/shared\napi: code.py types.gen\nlibs/shared: code.py\nweb: code.py .gitattributes key.sql moved.py notes.md\n")
	branch := p.status().Branch
	equal(t, p.sh("git -C web show "+branch+":key.sql; git ls-tree -r "+branch+" api libs web | cut -c1-6"), "frperg\n160000")

	p.inEach("git gc -q --prune=now; git fsck --no-dangling 2>&1")
	p.want(0, "undo-landing")
	equal(t, p.read("api/code.py")+p.read("web/code.py"), "one\ntwo\nthree\nfour\nmine\none\ntwo\nthree\nfour\nfive\n")
}

func TestRepositoriesThatAreLeftOutAreNamedAndUntouched(t *testing.T) {
	p := newWorkspace(t, `*.draft.*) work; mkdir -p web deep/tool; for r in api web libs/shared deep/tool; do echo new >$r/new.py; done ;;`)
	p.sh("sed -i /web/d .gitignore; git init -q deep/tool; git init -q --object-format=sha256 odd; git -C api worktree add -q ../api-2; ln -s ../shared linked")
	has(t, p.want(2, "run", "--repos", "api,wbe", "make a shop"), `"wbe"`, "api, ", "web")
	has(t, p.want(2, "run", "--repos", "odd", "make a shop"), "SHA-256")
	has(t, strings.Join(strings.Fields(p.begin("--repos", "API/")), " "),
		"web is left out, since it was not chosen", "libs/shared is left out", "deep/tool is left out", "linked is left out", "working tree of api", "SHA-256")
	has(t, p.seen("build.lead.draft.1", "view"), "api/code.py", "libs/shared/code.py")
	lacks(t, p.seen("build.lead.draft.1", "view"), "web/")
	equal(t, p.status().Gate.Dropped, []string{"deep/tool/new.py", "libs/shared/new.py", "web/new.py"})
	has(t, p.want(2, "run", "--repos", "web"), "started with")

	p.sh("mv api ../api")
	has(t, p.person(4, "approve"), "api", "clone it there")
	p.sh("mv ../api api")
	p.person(0, "approve")
	equal(t, p.sh("find . -name new.py"), "./api/new.py")
}

func TestEachRepositoryHasItsOwnStudy(t *testing.T) {
	p := newWorkspace(t, `reverse*) echo "study of $CONDUCTOR_UNIT, $n" >"$out" ;;`,
		"reverse-engineering mode: inline, produces: [architecture]", "then mode: inline, consumes: [architecture]")
	p.write("main.go", "package main\n")
	p.begin()
	has(t, p.seen("reverse-engineering.libs-shared.lead.draft.1", "brief"), "the repository libs/shared/")
	p.decide("reject", "--unit", "web", "more")
	p.decide("approve")
	equal(t, p.sh("cd aidlc/spaces/default/codekb; grep -r . . | sort"), "./api/architecture.md:study of api, 1\n"+
		"./libs-shared/architecture.md:study of libs-shared, 1\n./shop/architecture.md:study of shop, 1\n./web/architecture.md:study of web, 1")
	has(t, p.seen("then.lead.draft.1", "task"), "api/reverse-engineering/architecture.md", "shop/reverse-engineering/architecture.md")
	has(t, p.seen("then.lead.draft.1", "view"), "api/reverse-engineering/architecture.md", "codekb/web/architecture.md")
}

func TestALandingAcrossRepositoriesSaysWhatIsLeftAndIsFinished(t *testing.T) {
	p := newWorkspace(t, inAll)
	p.begin()
	p.sh("cp -a . ../saved")
	seen := map[string]bool{}
	for n, code := 1, killed; code == killed; n += 2 {
		must(t, os.RemoveAll(p.dir))
		p.in(p.home).sh("cp -a ../saved " + p.dir)
		code = p.with("AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1").dyingAtGitCall(n).start("approve").code()
		s := p.status()
		if !s.HalfLanded {
			continue
		}
		seen[strings.Join(s.Unlanded, " ")] = true
		for _, repo := range s.Repos {
			if !strings.Contains(p.read(repo+"/code.py"), "TWO") {
				has(t, strings.Join(s.Unlanded, " "), repo)
			}
		}
		p.want(0, "run")
		equal(t, p.inEach("git status --short --ignored -- . ':!aidlc' | xargs"), ".: m libs/shared !! api/ !! web/\napi: M code.py\nlibs/shared: M code.py\nweb: M code.py\n")
	}
	equal(t, [3]bool{seen["api libs/shared web"], seen["libs/shared web"], seen["web"]}, [3]bool{true, true, true})
}

func TestAPersonsCommitsInAMemberAreTakenIn(t *testing.T) {
	p := newWorkspace(t, inAll).set("land: branch")
	p.begin()
	branch := p.status().Branch
	p.sh("git -C api switch -q " + branch + "; echo mine >api/mine.py; git -C api add .; git -C api commit -qm mine")
	has(t, p.person(4, "approve"), "in api", "checked out")
	p.sh("git -C api switch -q main")
	has(t, p.person(4, "approve"), "conductor run")
	p.want(3, "run")
	has(t, p.want(0, "diff"), "b/api/mine.py")
	p.person(0, "approve")
	equal(t, p.sh("git -C api merge -q "+branch+"; git -C api log -1 --format=%s -- mine.py; grep TWO api/code.py"), "mine\nTWO")
}

func TestAStashInOneRepositoryLosesNoBolt(t *testing.T) {
	p := newWorkspace(t, graph("{name: core}, {name: next}")+`build.*.draft.*) work; touch api/$CONDUCTOR_UNIT.py web/$CONDUCTOR_UNIT.py ;;`, graphStage, boltStage)
	p.set("check: 'true'").begin()
	p.decide("approve")
	p.decide("approve")
	p.sh("git -C web stash -qu")
	p.decide("answer", "Q1=A")
	has(t, p.want(0, "diff"), "b/web/core.py")
	lacks(t, p.want(0, "diff"), "b/api/core.py")
	p.person(0, "approve")
	equal(t, p.sh("ls api web | xargs"), "api: code.py core.py next.py web: code.py core.py next.py")
}

func TestAnotherCloneOfTheWorkspaceCarriesOn(t *testing.T) {
	p := newWorkspace(t, inAll)
	p.begin()
	p.sh(`git add -A; git commit -qm record; git clone -q --no-local . ../other; cd ../other; git clone -q --no-local ../shop/libs/shared libs/shared; git clone -q --no-local ../shop/api`)
	other := p.in(p.dir + "/../other")
	has(t, other.person(4, "approve"), "repository web", "clone it there")
	other.sh("git clone -q --no-local ../shop/web")
	other.person(0, "approve")
	equal(t, other.sh("grep -l TWO */code.py libs/*/code.py | xargs"), "api/code.py web/code.py libs/shared/code.py")
}

func TestRemoteWorkersGetEveryRepository(t *testing.T) {
	p := newWorkspace(t, `*.draft.*) work; wc -c <web/film.bin >api/size; mv web/film.bin web/moved.bin; echo new >libs/shared/new.py ;;`)
	p.sh("head -c 17000000 /dev/zero >web/film.bin")
	run := p.start("run", "--workers", "0", "--listen", "127.0.0.1:0", "make a shop")
	p.worker()
	run.want(3)
	p.person(0, "approve")
	equal(t, p.sh("cat api/size libs/shared/new.py; wc -c <web/moved.bin"), "17000000\nnew\n17000000")
}

func TestCommitGoesThroughTheRepositoriesAndMovesTheSubmodule(t *testing.T) {
	p := newWorkspace(t, inAll)
	p.write(p.home+"/.gitconfig", "[user]\nname = Dee Veloper\nemail = dee@example.com\n")
	p.begin()
	p.person(0, "approve")
	equal(t, p.status().Status, status.Completed)
	has(t, p.want(0, "commit"), "In api: Made 1 commit on main", "Update the submodule libs/shared")
	equal(t, p.inEach("git status --short -- . ':!aidlc'; git rev-list --count HEAD"), ".: 2\napi: 2\nlibs/shared: 2\nweb: 2\n")
	equal(t, fmt.Sprint(strings.Count(p.want(0, "commit"), "already")), "4")
}

func TestAnAgentCannotEmptyARepository(t *testing.T) {
	p := newWorkspace(t, `*.draft.1) work; mv api backend ;; *.draft.2) work; echo new >api/new.py ;;`)
	p.begin()
	has(t, p.seen("build.lead.draft.2", "brief"), "in api", "deletes every file")
}

func TestASubmoduleOfASubmoduleComesWithItsParent(t *testing.T) {
	p := newWorkspace(t, `*.draft.*) work; echo new >libs/shared/inner/new.py ;;`)
	p.sh(`echo 'module x' >libs/shared/go.mod; git -C libs/shared -c protocol.file.allow=always submodule -q add "$PWD/web" inner`)
	p.set("repos: [inner]", "check: 'true'").begin()
	equal(t, p.status().Repos, []string{"libs/shared", "libs/shared/inner"})
	p.person(0, "approve")
	equal(t, p.sh("git -C libs/shared/inner status --short; rm conductor.yaml"), "?? new.py")
	has(t, p.want(0, "init"), "(cd libs/shared &&")
}
