package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// These tests are of several intents whose work meets in one working tree.

// atMostDone returns a project whose check passes while app.txt has at most so many lines that are done, and nothing is broken.
func atMostDone(t *testing.T, most int, cases string) *project {
	return inRepository(t, cases+ownLine, ":").set(fmt.Sprintf("check: test $(grep -c done app.txt) -le %d && ! grep -r broken *.txt", most))
}

func (p *project) checkAtGate(intent string) string {
	p.Helper()
	return string(p.statusOf(intent).Gate.Units[0].Check)
}

func TestApprovalChecksTwoIntentsTogetherFirst(t *testing.T) {
	p := atMostDone(t, 2, `*.revise.*) work; sed -i 's/done five/five/' app.txt; touch apart.txt ;;`)
	one, three, five := p.beginLine("one"), p.beginLine("three"), p.beginLine("five")
	lacks(t, p.person(0, "approve", "--intent", one), "check: green")

	// The person's own edits, in the same file and in another, are neither checked nor lost.
	p.sh("echo broken >mine.txt; sed -i '1i broken' app.txt")
	has(t, p.person(0, "approve", "--intent", three), "check: green", three+": Approved.")
	equal(t, p.read("app.txt"), "broken\ndone one\ntwo\ndone three\nfour\nfive\n")
	p.sh("rm mine.txt; sed -i 1d app.txt")

	before := p.checkout()
	has(t, p.person(4, "approve", "--intent", five), "check: red", "nothing has landed")
	p.holdUntouched(before, "the two are red together")
	equal(t, p.checkAtGate(five), "red")
	lacks(t, p.want(0, "diff", "--intent", five), "+done one")

	p.person(0, "reject", "make the check pass", "--intent", five)
	has(t, p.want(3, "run", "--intent", five), "check green")
	has(t, p.seen("build.lead.revise.1", "task"), `"passed": false`)
	p.person(0, "approve", "--intent", five)
	has(t, p.want(0, "undo-landing"), five)
	has(t, p.want(0, "undo-landing"), three)
}

func TestApprovalChecksTheWorkWithWhatHasBeenCommittedSince(t *testing.T) {
	p := atMostDone(t, 1, "")
	p.beginLine("five")
	p.sh("touch pulled.txt; git add pulled.txt; git commit -qm harmless; sed -i 's/one/done one/' app.txt; git commit -qm pulled app.txt")
	has(t, p.person(4, "approve"), "check: red")
	p.sh("git reset -q --keep HEAD~")
	has(t, p.person(0, "approve"), "check: green")
}

func TestWorkThatIsRedTogetherLandsOnceTheOtherIsGone(t *testing.T) {
	t.Parallel()
	for name, wayOut := range map[string]string{"undone": "conductor undo-landing", "mended by hand": "sed -i 's/done one/one/' app.txt"} {
		t.Run(name, func(t *testing.T) {
			p := atMostDone(t, 1, "")
			one, five := p.beginLine("one"), p.beginLine("five")
			p.person(0, "approve", "--intent", one)
			p.person(4, "approve", "--intent", five)
			p.sh(wayOut)
			p.person(0, "approve", "--intent", five)
			equal(t, p.read("app.txt"), "one\ntwo\nthree\nfour\ndone five\n")
		})
	}
}

func TestALandingIsNoticedWhateverBecameOfItsRefs(t *testing.T) {
	p := atMostDone(t, 1, "")
	one, five := p.beginLine("one"), p.beginLine("five")
	p.person(0, "approve", "--intent", one)
	p.sh("git for-each-ref --format='delete %(refname)' 'refs/conductor/" + one + "-*/**' refs/heads/aidlc/" + one + " | git update-ref --stdin" +
		"; git reflog expire --expire=now --all; git gc -q --prune=now")
	has(t, p.want(3, "run", "--intent", five), "check red", "Another intent has landed changes")
}

func TestUndoneWorkIsCheckedBeforeItLandsAgain(t *testing.T) {
	p := newProject(t, `build.*) code ;;`, coding, second).set("check: test ! -e broken")
	p.begin()
	p.person(0, "approve")
	p.want(0, "undo-landing")
	p.write("broken", "")
	has(t, p.want(3, "run"), "The check fails on the code as it stands now")
	p.person(4, "approve")
	p.sh("rm broken")
	p.person(0, "approve")
	equal(t, p.read("code.txt"), "draft\n")
}

func TestAGateIsCheckedAgainByAChangedCheck(t *testing.T) {
	p := atMostDone(t, 1, "")
	p.beginLine("one")
	p.edit("conductor.yaml", "-le 1", "-le 0")
	has(t, p.want(3, "run"), "check red")
}

func TestServeChecksAGateAgainByItself(t *testing.T) {
	p := atMostDone(t, 2, "").raced()
	one, three, five := p.beginLine("one"), p.beginLine("three"), p.beginLine("five")
	p.start("serve", "--http", "127.0.0.1:0").await("Open this link")
	p.person(0, "approve", "--intent", one)
	p.person(0, "approve", "--intent", three)
	until(t, "the red check", func() bool { return p.checkAtGate(five) == "red" })
}

func TestThePromptApprovesOnceTheCheckHasPassed(t *testing.T) {
	p := inRepository(t, ownLine, ":").set(`check: if grep -q 'done one' app.txt && grep -q 'done five' app.txt; then touch "$PROBE/together"; fi`)
	one, five := p.beginLine("one"), p.beginLine("five")
	run, keyboard := p.terminal("run", "--intent", five)
	run.await("a approve")
	p.person(0, "approve", "--intent", one)
	run.await("check: green")
	until(t, "the second prompt", func() bool { return strings.Count(run.output(), "a approve") > 1 })
	_, err := keyboard.WriteString("a\n")
	must(t, err)
	has(t, run.want(0), five+": Recorded.")
	equal(t, p.exists(p.probe+"/together"), true)
}

var printedCommand = regexp.MustCompile("`conductor ([^`]*)`")

func TestEachPrintedCommandActsOnTheIntentThatPrintedIt(t *testing.T) {
	p := inRepository(t, ownLine, ":").with("AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1")
	one := p.beginLine("one")
	printed := map[string]string{}
	for _, command := range printedCommand.FindAllStringSubmatch(p.want(0, "status"), -1) {
		printed[strings.Fields(command[1])[0]] = "conductor " + command[1]
	}
	five := p.beginLine("five")
	has(t, p.sh(printed["diff"]), "+done one")
	said := p.sh(printed["reject"])
	has(t, said, one+": Sent back", "`conductor run --intent "+one+"`")
	equal(t, []bool{p.statusOf(one).Gate != nil, p.statusOf(five).Gate != nil}, []bool{false, true})
	has(t, p.command("sh", "-c", printed["approve"]).start().want(4), "That gate was closed", "--intent "+one)
	has(t, p.want(4, "approve", "--gate", "build-1-none"), "conductor intents")
}

func TestAnUndoThatWasInterruptedTakesNoOtherLanding(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]string{"at once": ":", "after a run has finished it": "conductor run >/dev/null"} {
		t.Run(name, func(t *testing.T) {
			p := inRepository(t, ownLine, ":")
			for _, line := range []string{"one", "five"} {
				p.beginLine(line)
				p.person(0, "approve")
			}
			journalled := `grep -qs WORKTREE_DISCARDED aidlc/spaces/*/intents/*/audit/*`
			equal(t, p.dyingAtGitCallIf(journalled).start("undo-landing").code(), killed)
			p.sh(meanwhile)
			has(t, p.want(0, "undo-landing"), "was interrupted")
			equal(t, p.read("app.txt"), "done one\ntwo\nthree\nfour\nfive\n")
			p.want(0, "undo-landing")
			equal(t, p.read("app.txt"), "one\ntwo\nthree\nfour\nfive\n")
		})
	}
}
