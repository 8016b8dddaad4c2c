package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// ownLine has each intent's agent change the line that its request names.
const ownLine = `*) work; line=$(sed -n 's/.*shop with a till for \([a-z]*\).*/\1/p' "$seen/brief" | head -n 1)
sed -i "s/^$line/done $line/" app.txt; for file in $CONDUCTOR_OUTPUTS; do echo "about $line" >>"$file"; done ;;`

func (p *project) beginLine(line string, flags ...string) (intent string) {
	p.want(3, append([]string{"run", "make a shop with a till for " + line}, flags...)...)
	return p.status().Intent
}

func TestApprovalsAtTheSameMomentAllLand(t *testing.T) {
	p := inRepository(t, ownLine, ":").with("AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1")
	intents := []string{p.beginLine("one"), p.beginLine("three"), p.beginLine("five")}
	var approvals []*child
	for _, intent := range intents {
		approvals = append(approvals, p.start("approve", "--intent", intent))
	}
	for _, approval := range approvals {
		approval.want(0)
	}
	equal(t, p.read("app.txt"), "done one\ntwo\ndone three\nfour\ndone five\n")
	equal(t, strings.Count(p.read("aidlc/spaces/default/intents/intents.json"), `"complete"`), 3)
}

func TestIntentsOfOneNameKeepTheirOwnBranches(t *testing.T) {
	p := inRepository(t, ownLine, ":")
	p.beginLine("one")
	p.sh("git worktree add -q ../other -b other")
	other := p.in(p.dir + "/../other")
	other.beginLine("five")
	p.person(0, "approve")
	other.person(0, "approve")
	equal(t, p.read("app.txt")+other.read("app.txt"), "done one\ntwo\nthree\nfour\nfive\none\ntwo\nthree\nfour\ndone five\n")
}

func TestClonesThatEachStartAnIntentMerge(t *testing.T) {
	p := inRepository(t, ownLine, ":")
	p.sh("git clone -q . ../a; git clone -q . ../b")
	a, b := p.in(p.dir+"/../a"), p.in(p.dir+"/../b")
	for line, clone := range map[string]*project{"one": a, "five": b} {
		clone.beginLine(line)
		clone.person(0, "approve")
		clone.sh("git add -A; git commit -qm " + line)
	}
	a.sh("git pull -q --no-rebase --no-edit ../b main")
	equal(t, strings.Count(a.read("aidlc/spaces/default/intents/intents.json"), `"complete"`), 2)
	a.want(0, "doctor")
}

func TestPersonChoosesBetweenTwoClonesDecisions(t *testing.T) {
	t.Parallel()
	for _, side := range []string{"ours", "theirs"} {
		for _, choice := range [][]string{{"approve"}, {"reject", "once more"}} {
			t.Run(fmt.Sprint(side, choice), func(t *testing.T) {
				p := newProject(t, `build.*) code ;;`, inline, second, coding).shaped()
				p.begin()
				p.sh("git add -A; git commit -qm gate; git clone -q . ../other")
				other := p.in(p.dir + "/../other")
				p.decide("approve")
				other.decide("reject", "no good")
				p.sh("git add -A; git commit -qm approved")
				other.sh("git add -A; git commit -qm rejected; git pull -q --no-rebase || git checkout -q --" + side + " .; git commit -qam merged --allow-empty")
				has(t, other.want(3, "run"), "Gate: plan", "approved it", "no good")
				other.decide(choice...)
				for other.status().Status != "completed" {
					other.person(0, "approve")
					other.start("run").code()
				}
				equal(t, other.read("code.txt"), "draft\n")
				other.want(0, "log", "--verify")
			})
		}
	}
}

func TestEachIntentHasItsOwnDraftOfTheCodeKnowledge(t *testing.T) {
	p := inRepository(t, ownLine, "echo 'print(1)' >main.py; rm conductor.yaml")
	first, next := p.beginLine("one", "--scope", "bugfix"), p.beginLine("five", "--scope", "bugfix")
	const shared = "cat aidlc/spaces/default/codekb/*/*.md 2>/dev/null || :"
	equal(t, p.sh(shared), "")
	lacks(t, p.want(0, "diff", "--intent", first), "about five")
	p.person(0, "approve", "--intent", first)
	has(t, p.sh(shared), "about one")
	lacks(t, p.want(0, "diff", "--intent", next), "+about one")
	p.person(0, "approve", "--intent", next)
	has(t, p.sh(shared), "about five")
	has(t, p.sh("cat aidlc/spaces/default/intents/"+first+"/inception/reverse-engineering/*.md"), "about one")
}
