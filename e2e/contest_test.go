package e2e

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
)

// attempts lists each attempt at the gate: its number, its check, the tests of others that it passes and fails, and a star if it is chosen.
func (p *project) attempts() string {
	var rows []string
	for _, a := range p.status().Gate.Attempts {
		row := fmt.Sprintf("%s%d %s +%d -%d", a.Unit, a.Number, a.Check, a.PassedOfOthers, a.FailedOfOthers)
		if a.Chosen {
			row += " *"
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, ", ")
}

// byAttempt is the script of a step that each attempt takes in its own way.
func byAttempt(scripts ...string) string {
	all := `echo "attempt $CONDUCTOR_ATTEMPT" >"$out"; case $CONDUCTOR_ATTEMPT in` + "\n"
	for i, script := range scripts {
		all += fmt.Sprintf("%d) %s ;;\n", i+1, script)
	}
	return all + "esac"
}

// The attempts at half.sh. The right one is the largest.
const (
	mendsBoth = "mend 0; mend 1; test_of 1"
	mendsZero = "mend 0; test_of 0"
	mendsOne  = "mend 1; test_of 1"
)

func TestTheRightAttemptWinsInEveryOrder(t *testing.T) {
	t.Parallel()
	drafts := map[rune]string{
		'R': `fix; printf '\n\ndef test_fix():\n    assert refund(-7) == 0\n' >>test_shop.py; echo '# Nothing is paid for less than nothing.' >>shop.py`,
		'S': `sed -i 's/return max/return 0 if cents == 0 else max/' shop.py; add_test`,
		'K': `fix; add_test; sed -i '/^def test_large/i@pytest.mark.skip' test_shop.py`,
	}
	for _, order := range []string{"RSK", "RKS", "SRK", "SKR", "KRS", "KSR"} {
		t.Run(order, func(t *testing.T) {
			var scripts []string
			for _, kind := range order {
				scripts = append(scripts, drafts[kind])
			}
			p := withFault(t, "python", byAttempt(scripts...))
			right, special := strings.Index(order, "R")+1, strings.Index(order, "S")+1
			has(t, p.begin("--attempts", "3"), "Chosen, since it fails the fewest tests of the others", "weakens tests")
			has(t, p.attempts(), fmt.Sprint(right, " green +2 -0 *"), fmt.Sprint(special, " green +1 -1"))
			equal(t, p.steps(), "build.lead.draft build.lead.draft build.lead.draft build.judge.review")
		})
	}
}

func TestAttemptsAreBlindAndThePersonCanSwitch(t *testing.T) {
	p := newProject(t, "*.draft.*) "+byAttempt(mendsZero, mendsBoth+`; report '{"summary": "I mend both."}'`, "exit 1")+" ;;\n*.revise.1) mend 1 ;;",
		coding+", reviewer: judge").halving()
	p.set("retries: 0", "stages: {build: {mode: contest, attempts: [test, other, test]}}", fmt.Sprintf("harnesses: {other: {command: [sh, %s/agent.sh]}}", p.probe))
	has(t, p.want(0, "run", "--dry-run", "make a shop"), "contest", "3 attempts", "4 delegations", "up to 15 more times")
	has(t, p.begin("--sequential"), "2 other: check green, passes 1 of 1 test of the others", "3 test: It failed", "reject --attempt N")
	equal(t, p.attempts(), "1 green +0 -1, 2 green +1 -0 *, 3  +0 -0")
	for _, what := range []string{"brief", "content"} {
		equal(t, p.seen("build.lead.draft.3", what), p.seen("build.lead.draft.1", what))
	}
	has(t, p.read(p.artifact("build")), "attempt 2")
	has(t, p.want(0, "status", "--all"), "I mend both.")
	has(t, p.want(0, "diff", "--attempt", "1"), "tests/of0.sh", "+attempt 1")
	has(t, p.want(2, "diff", "--attempt", "3"), "no attempt 3")
	has(t, p.person(2, "reject", "--attempt", "2"), "attempt 2 already")

	p.sh("git gc -q --prune=now; echo Mine. >>" + p.artifact("build"))
	has(t, p.decide("reject", "--attempt", "1"), "FIXED: attempt-2-p1", "the person switched to it")
	has(t, p.seen("build.lead.revise.1", "brief"), "Attempt 2 has tests that pass on its own code, and fail on this", "half of 1 is 1")
	has(t, p.read(p.artifact("build")), "attempt 1", "Mine.")
	lacks(t, p.want(0, "status", "--all"), "I mend both.")
	p.person(0, "approve")
	equal(t, p.sh("ls tests | xargs; sh half.sh 0; sh half.sh 1"), "of0.sh of1.sh of8.sh\n0\n0")
}

func TestTheReviewerBreaksATieWithoutTheVendorsNames(t *testing.T) {
	p := newProject(t, "*.draft.*) "+byAttempt(mendsBoth, mendsBoth+"; echo '# Clearer.' >>half.sh; report '{\"summary\": \"I am Vendor.\"}'")+` ;;
*.compare.*) patch=$(grep -l Clearer $(find aidlc -name '*.patch')); git apply $patch && report "{\"winner\": \"$(basename $patch .patch)\", \"summary\": \"It has a comment.\"}" ;;`,
		coding+", reviewer: judge").halving()
	has(t, p.begin("--attempts", "2"), "the reviewer broke a tie", "It has a comment.")
	equal(t, p.attempts(), "1 green +1 -0, 2 green +1 -0 *")
	has(t, p.seen("build.judge.compare.1", "brief"), "Attempt B is in")
	lacks(t, p.seen("build.judge.compare.1", "brief")+p.seen("build.judge.compare.1", "content"), "Vendor", "attempt 2", "Attempt 2")
	equal(t, p.status().Gate.Dropped, []string{})
}

func TestAFailedStepOffersAContest(t *testing.T) {
	p := newProject(t, "*.draft.*) work; test_of 0 ;;\n*.revise.*) "+byAttempt("", "mend 0; echo >>half.sh", "mend 0")+" ;;", coding).halving().set("retries: 0")
	has(t, p.begin(), "D. Hold a contest")
	has(t, p.decide("answer", "Q1=D"), "the smallest change", "It changed no source")
	has(t, p.attempts(), "3 green +1 -0 *")
	has(t, p.seen("build.lead.revise.1", "brief"), "half of 0 is 1")
}

func TestEachBoltHasItsContestOnRemoteWorkers(t *testing.T) {
	draft := byAttempt(`echo bad >$CONDUCTOR_UNIT.txt`, `echo good >$CONDUCTOR_UNIT.txt`, `echo fine >$CONDUCTOR_UNIT.txt; echo >$CONDUCTOR_UNIT.more`)
	p := newProject(t, graph("{name: core}, {name: a}, {name: b}")+"build.*.draft.*) "+draft+" ;;", graphStage, boltStage).set("check: '! grep -qs bad *.txt'")
	p.begin("--attempts", "3")
	p.decide("approve")
	p.decide("approve")
	p.person(0, "answer", "Q1=A")
	run := p.start("run", "--workers", "0", "--listen", "127.0.0.1:0")
	p.worker()
	has(t, run.want(3), "a: 1 test: check red", "--unit NAME")
	has(t, p.want(2, "diff", "--attempt", "3"), "name one")
	p.decide("reject", "--unit", "a", "--attempt", "3")
	p.person(0, "approve")
	equal(t, p.sh("cat core.txt a.txt b.txt; ls *.more"), "good\nfine\ngood\na.more")
}

func TestPageSwitchesAnAttemptAndRewordsItsCommit(t *testing.T) {
	p := withProofs(t, "*.draft.*) "+byAttempt(mendsZero, mendsBoth)+" ;;\n*.review.*) finds 6 ;;", "reviewer: judge")
	p.begin("--attempts", "2")
	b := p.open()
	b.await("Attempts", "fails the fewest tests", "Evidence")
	b.look("contest")
	b.send("[href*=compare]")
	equal(t, b.eval(`new Set([...document.querySelectorAll(".compared > div:has(.patch)")].map(e => e.offsetTop + " " + (e.offsetLeft > 0))).size + " " + document.querySelectorAll(".compared > div").length`), "1 2")
	b.look("compared")
	b.send(`[value^="switch:1"]`)
	b.await("the person switched to it")
	b.click("#outward summary")
	b.eval(element("#message-0") + ".select()")
	b.write("#message-0", "fix: halve zero")
	b.send("#outward button")
	equal(t, p.status().Gate.Commits[0].Message, "fix: halve zero")
}

func TestASwitchLosesNoCommentOnAnotherBolt(t *testing.T) {
	p := swarm(t, "{name: a}, {name: b}", `build.b.lead.draft.1) exit 1 ;;
build.b.lead.draft.*) work; echo "attempt $CONDUCTOR_ATTEMPT" >b.txt ;;`, "check: 'true'", "retries: 0")
	p.want(3, "run")
	p.decide("answer", "Q2=D")
	u := newPageUser(p)
	form := url.Values{"gate": {p.status().Gate.ID}, "decision": {"switch:2:b"}, "line:1:a.txt\tdraft": {"shorter"}}
	response, err := u.client.PostForm(u.root+"/intents/default/"+filepath.Base(p.record())+"/decide", form)
	must(t, err)
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	has(t, string(page), "nobody would hear your comments on the files of a")
	equal(t, p.events("GATE_REJECTED"), "")
}
