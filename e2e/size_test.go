package e2e

import (
	"strings"
	"testing"
)

// sized has a pack in which quick work can grow by a plan, or by a plan and units.
func sized(t *testing.T, cases string) *project {
	return newProject(t, cases+"\nbuild.*.draft.* | build.*.revise.*) code ;;",
		"plan mode: inline, scopes: [feature, large]",
		"units mode: inline, scopes: [large], produces: [unit-of-work-dependency]",
		"build mode: subagent, reviewer: judge, phase: construction, workspace_requires: true, for_each: unit-of-work, "+
			"consumes: [plan], scopes: [quick, feature, large]").set("check: 'true'")
}

func TestQuickWorkTakesTwoCallsAndOneGate(t *testing.T) {
	p := newProject(t, `*.draft.*) code ;;`).set("check: 'true'", "scope: quick")
	p.want(3, "run", "add a --prefix flag")
	p.person(0, "approve")
	s := p.status()
	equal(t, [2]any{s.Status, s.Cost.Delegations}, [2]any{"completed", 2})
	equal(t, p.read("code.txt"), "draft\n")
	if toCommit := strings.Fields(p.sh("git ls-files --others --exclude-standard aidlc")); len(toCommit) > 12 {
		t.Errorf("the record has %d files to commit: %q", len(toCommit), toCommit)
	} else {
		t.Log(toCommit)
	}
}

func TestATerminalIsShownThePlanBeforeAnythingIsSpent(t *testing.T) {
	p := sized(t, "")
	run, keyboard := p.terminal("run", "make a shop")
	run.await("Enter for feature")
	has(t, run.output(), "quick           2 calls, 1 gate", "feature         3 calls, 2 gates")
	_, _ = keyboard.WriteString("huge\n")
	run.await("That is no scope")
	_, _ = keyboard.WriteString("n\n")
	run.want(0)
	equal(t, p.exists("aidlc"), false)

	run, keyboard = p.terminal("run", "make a shop")
	run.await("Enter for feature")
	_, _ = keyboard.WriteString("quick\n")
	run.await("g SCOPE")
	_, _ = keyboard.WriteString("g feature\n")
	run.await("Gate: plan")
}

func TestQuickWorkGrowsAndKeepsItsCode(t *testing.T) {
	p := sized(t, "")
	has(t, p.begin("--scope", "quick"), "--scope NAME")
	p.want(3, "run", "--scope", "feature")
	has(t, p.seen("plan.lead.draft.1", "content"), "+draft")
	p.decide("approve")
	has(t, p.seen("build.lead.revise.1", "brief"), "plan/plan.md")
	p.person(0, "approve")
	equal(t, p.read("code.txt"), "draft\nrevise\n")
	equal(t, p.status().Status, "completed")
}

func TestQuickWorkGrowsIntoUnits(t *testing.T) {
	p := sized(t, "units.*) printf '```yaml\\nunits: [{name: api}, {name: web, depends_on: [api]}]\\n```\\n' >\"$out\" ;;")
	p.begin("--scope", "quick")
	p.want(3, "run", "--scope", "large")
	p.decide("approve")
	p.decide("approve")
	for range 6 {
		switch s := p.status(); {
		case s.Gate != nil:
			equal(t, p.exists("code.txt") || strings.Contains(strings.Join(s.Gate.Notes, ""), "before there were units"), true)
			p.person(0, "approve")
		case len(s.Questions) > 0:
			p.person(0, "answer", s.Questions[0].ID+"=B")
		}
		p.start("run").code()
	}
	equal(t, p.status().Status, "completed")
	equal(t, p.read("code.txt")+p.read("api.txt")+p.read("web.txt"), "draft\ndraft\ndraft\n")
}

func TestAWordForACommandStartsNothing(t *testing.T) {
	p := newProject(t, "", inline)
	has(t, p.want(0, "run", "help"), "Usage")
	has(t, p.want(2, "run", "Status"), "`conductor status`")
	equal(t, p.exists("aidlc"), false)
}

func TestAnArchivedIntentStaysAsItIs(t *testing.T) {
	p := sized(t, "")
	p.begin("--scope", "quick")
	before := p.status()
	has(t, p.want(0, "archive", "not now"), before.Record, before.Branch, "build, unfinished")
	has(t, p.want(1, "run"), "archived", before.Intent)
	has(t, p.want(0, "intents"), "archived")
	for _, move := range []string{"run", "approve", "jump plan", "skip why"} {
		has(t, p.person(4, append(strings.Fields(move), "--intent", before.Intent)...), "--undo")
	}
	p.want(0, "archive", "--undo", "--intent", before.Intent)
	equal(t, p.status().Gate.ID, before.Gate.ID)
	p.person(0, "approve")
	has(t, p.want(0, "archive"), "undo-landing")
	p.want(0, "archive", "--undo", "--intent", before.Intent)
	equal(t, p.status().Status, "completed")
}

func TestAnAmendmentBringsAFile(t *testing.T) {
	p := sized(t, "")
	p.begin("--scope", "quick")
	p.person(0, "approve")
	p.write(p.home+"/ci.log", "FAIL on Windows\n")
	p.decide("amend", "build", "--with", p.home+"/ci.log", "mend this")
	has(t, p.seen("build.lead.revise.1", "brief"), "See "+p.status().Record+"/inputs/ci.log")
	has(t, p.seen("build.lead.revise.1", "content"), "FAIL on Windows")
}
