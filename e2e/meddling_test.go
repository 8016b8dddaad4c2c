package e2e

import (
	"os"
	"testing"
)

// These tests are of a person who goes on working in the repository while an intent is under way.

const intentBranch = "$(git for-each-ref --format='%(refname:short)' refs/heads/aidlc/)"

func committedSwarm(t *testing.T, units, cases string, settings ...string) *project {
	p := newProject(t, graph("{name: core}, "+units)+cases+"\nbuild.*.draft.*) code ;;", graphStage, boltStage).set(settings...)
	p.write("tests/accept.txt", "must hold\n")
	p.sh("git init -qb main; git add -A; git commit -qm first")
	p.begin()
	p.decide("approve")
	p.decide("approve")
	p.person(0, "answer", "Q1=A")
	return p
}

func TestMergingTheBranchUndoesNobodysCommits(t *testing.T) {
	p := committedSwarm(t, "{name: a}", "", "check: 'true'", "land: branch")
	p.sh("echo mine >mine.txt; sed -i s/one/mine/ app.txt; git add mine.txt app.txt; git commit -qm during")
	p.sh("git worktree add -q ../review " + intentBranch + "; cd ../review; echo touched >>core.txt; git commit -qam touch-up")
	has(t, p.want(4, "run"), "checked out", "git switch --detach")
	p.sh("git -C ../review switch -q --detach")
	p.want(3, "run")
	p.person(0, "approve")
	p.sh("git worktree add -q --detach ../later " + intentBranch + "; cd ../later; echo late >late.txt; git add .; git commit -qm late; git branch -f " + intentBranch)
	p.decide("amend", "build", "--unit", "a", "again")
	p.person(0, "approve")
	equal(t, p.sh("git merge -q --no-edit "+intentBranch+"; head -1 app.txt; cat mine.txt core.txt late.txt; ls a.txt"), "mine\nmine\ndraft\ntouched\nlate\na.txt")
}

func TestTheBranchIsAsThePersonLeftIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ change, want string }{
		"revert": {"git revert --no-edit HEAD", "a.txt app.txt mine.txt"},
		"amend":  {"git mv core.txt kernel.txt; git commit -q --amend --no-edit", "a.txt app.txt kernel.txt mine.txt"},
		"rebase": {"git rebase -q main", "a.txt app.txt core.txt mine.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			p := committedSwarm(t, "{name: a}", "", "check: 'true'", "land: branch")
			p.sh("touch mine.txt; git add mine.txt; git commit -qm during; git worktree add -q ../review " + intentBranch + "; cd ../review; " + c.change + "; git switch -q --detach")
			p.want(3, "run")
			p.person(0, "approve")
			equal(t, p.sh("git merge -q --no-edit "+intentBranch+" >/dev/null; echo *.txt"), c.want)
		})
	}
}

func TestTheBranchHoldsWhatWasApprovedAndNoMore(t *testing.T) {
	p := newProject(t, `*) work; touch $CONDUCTOR_STAGE-$CONDUCTOR_STEP-$n.txt ;;`, coding, "polish mode: inline, phase: construction, writes_source: true").set("land: branch")
	p.sh("git init -qb main; git add -A; git commit -qm first; git branch release; touch feature.txt; git add .; git commit -qm feature")
	p.begin()
	p.person(0, "approve")
	p.sh("git switch -q release")
	p.want(3, "run")
	p.sh("git switch -q main")
	p.decide("amend", "build", "more")
	p.decide("approve")
	p.person(0, "approve")
	p.decide("amend", "build", "a bad idea")
	p.person(0, "skip", "it was fine")
	equal(t, p.sh("git diff --name-status main..."+intentBranch+" | xargs"), "A build-draft-1.txt A build-revise-1.txt A polish-draft-1.txt")
}

func TestARetrySeesThePersonsRepairs(t *testing.T) {
	p := committedSwarm(t, "{name: a}", "", "check: test ! -e a.txt || test -e needed -a -e repaired", "retries: 0", "protect: [tests]")
	has(t, p.want(3, "run"), "The Bolt a cannot go on")
	p.person(0, "answer", "Q2=C")
	p.write("needed", "")
	p.sh(`b=$(git for-each-ref --format='%(refname:short)' refs/heads/aidlc-bolt/); git worktree add -q ../repair $b; cd ../repair
touch repaired; echo too >>tests/accept.txt; git add .; git commit -qm repair; git switch -q --detach`)
	has(t, p.want(3, "run"), "Gate: build")
	p.person(0, "approve")
	equal(t, p.sh("ls a.txt needed repaired | xargs; cat tests/accept.txt"), "a.txt needed repaired\nmust hold\ntoo")
}

func TestARedStartCanBeMended(t *testing.T) {
	p := newProject(t, `*.draft.*) code ;;`, boltStage).set("check: test -e mended")
	p.write("main.py", "print(1)\n")
	has(t, p.begin(), "before any agent")
	p.person(0, "answer", "Q1=B")
	p.write("mended", "")
	has(t, p.want(3, "run"), "Gate: build", "check green; review READY")
}

func TestMergingMyEditsKeepsThemAll(t *testing.T) {
	p := committedSwarm(t, "{name: a}", `
build.a.*.draft.*) work; sed -i s/three/agent/ app.txt; printf '\0agent' >logo.png ;;
build.a.*.revise.1) work; git show HEAD~1:logo.png | tr -d '\0' >"$seen/other" ;;
build.a.*.revise.2) sed -i '/^[<=>]/d' app.txt ;;`, "check: 'true'", "protect: [tests]")
	p.want(3, "run")
	p.sh(`sed -i s/three/mine/ app.txt; echo too >>tests/accept.txt; printf '\0mine' >logo.png`)
	has(t, p.person(4, "approve"), "app.txt, logo.png")
	has(t, p.decide("reject", "--unit", "a", "merge my edits"), "Gate: build", "Two changes to logo.png")
	equal(t, p.seen("build.a.lead.revise.1", "other"), "agent")
	has(t, p.seen("build.a.lead.revise.2", "task"), "still holds conflict markers")
	p.person(0, "approve")
	equal(t, p.read("app.txt")+p.read("tests/accept.txt")+p.read("logo.png"), "one\ntwo\nagent\nmine\nfour\nfive\nmust hold\ntoo\n\x00mine")
}

func TestTheWholeIntentLandsAfterAStash(t *testing.T) {
	p := committedSwarm(t, "{name: a}", "", "check: 'true'")
	p.want(3, "run")
	p.sh("git stash -qu -- core.txt")
	p.person(0, "approve")
	equal(t, p.read("core.txt")+p.read("a.txt"), "draft\ndraft\n")
}

func TestARecordThatGoesBackStopsTheRun(t *testing.T) {
	p := newProject(t, "", mob)
	p.begin()
	p.sh("git add -A; git commit -qm record")
	p.person(0, "reject", "again")
	run := p.start("run", "--wait")
	run.await("Gate: plan")
	p.sh("git stash -qu")
	has(t, run.want(1), "gone back in time")
	p.sh("git stash pop -q")
	has(t, p.want(3, "run"), "Gate: plan")
	equal(t, len(p.log("GATE_REJECTED")), 1)
}

func TestSkippedBoltsComeBackInOrder(t *testing.T) {
	p := committedSwarm(t, "{name: a}, {name: b, depends_on: [a]}", `
build.a.*.draft.1|build.a.*.revise.*) report '{"blocked": "no key"}' ;;
build.b.*.draft.*) test -e a.txt && code ;;`, "check: 'true'")
	p.want(3, "run")
	p.decide("answer", "Q2=B")
	has(t, p.person(4, "reject", "--unit", "b", "build it"), "naming the units a,b")
	p.decide("reject", "--unit", "a", "here is the key")
	equal(t, p.units()["b"].State, "done")
	has(t, p.decide("reject", "--unit", "a", "it leaks"), "keep the code that it merged before")
	has(t, p.decide("answer", "Q3=B"), "Only its revision was skipped")
}

func TestLandingIsWholeOrNotAtAll(t *testing.T) {
	p := newProject(t, `*) work; rm -r tool; echo file >tool; echo more >>secret; mkdir web; cd web; git init -q; echo app >index.js ;;`, coding)
	p.sh("mkdir -p tool/cache tool/empty; echo main >tool/main.py; touch tool/cache/x; echo cache >.gitignore; echo key >secret; chmod 600 secret")
	p.begin()
	has(t, p.person(4, "approve"), "tool/cache/x")
	equal(t, p.read("tool/main.py"), "main\n")
	p.sh("rm tool/cache/x")
	p.person(0, "approve")
	equal(t, p.read("tool")+p.read("secret")+p.read("web/index.js"), "file\nkey\nmore\napp\n")
	info, err := os.Stat(p.path("secret"))
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
}
