package e2e

import (
	"strings"
	"testing"
)

func TestAskChangesNothingAndReachesTheRevision(t *testing.T) {
	p := newProject(t, `*.draft.1) code ;;
*.explain.1) echo meddled >>app.txt; echo meddled >>aidlc/spaces/*/intents/*/inception/build/build.md; report '{"answer": "A table is simpler."}' ;;
*.explain.2) exit 1 ;;`, coding, second)
	p.begin()
	before, diff := p.status().Gate, p.want(0, "diff")
	has(t, p.want(0, "ask", "why a table?"), "A table is simpler.")
	has(t, p.seen("build.lead.explain.1", "view"), "./code.txt", "build.md")
	equal(t, p.task("build.lead.explain.1").Feedback, "why a table?")
	has(t, p.want(1, "ask", "is it fast?"), "could not answer", "The gate is as it was")

	after := p.status().Gate
	equal(t, [3]string{after.ID, after.Fingerprint, p.want(0, "diff")}, [3]string{before.ID, before.Fingerprint, diff})
	equal(t, [2]string{after.Asked[0].Question, after.Asked[0].Answer}, [2]string{"why a table?", "A table is simpler."})
	p.decide("reject", "--gate", before.ID, "then say so")
	has(t, p.seen("build.lead.revise.1", "brief"), "why a table?", "A table is simpler.")
	equal(t, len(p.status().Gate.Asked), 0)
	p.person(0, "approve")
	has(t, p.want(4, "ask", "and now?"), "no open gate")
}

func TestAskAtThePromptAndBesideIt(t *testing.T) {
	p := newProject(t, `*.explain.2) report '{"answer": "For the guests."}' ;;`, inline).raced()
	run, keyboard := p.terminal("run", "make a shop")
	run.await("a question, ending in ?")
	_, err := keyboard.WriteString("approve?\n")
	must(t, err)
	run.await("It seemed best.")
	has(t, p.want(0, "ask", "for whom?"), "For the guests.")
	run.await("For the guests.")
	equal(t, strings.Count(run.output(), "Gate: plan"), 1)
	p.person(0, "approve")
	run.want(0)
}

func TestAGateOfManyBoltsCanBeTakenOneByOne(t *testing.T) {
	p := swarm(t, "{name: api}, {name: errors, depends_on: [api]}", `*.revise.*) code ;;`, "check: test -e core.txt", "setup: echo ready >setup.out")
	p.write(".gitignore", "*.out\n")
	p.want(3, "run")
	has(t, p.want(0, "diff", "--unit", "api"), "api.txt")
	lacks(t, p.want(0, "diff", "--unit", "api"), "errors.txt", "construction/errors")
	has(t, p.want(2, "diff", "--unit", "db"), "choose from")
	p.want(0, "ask", "why two?")
	has(t, p.seen("build.lead.explain.1", "view"), "construction/api", "construction/errors", "./errors.txt")
	p.want(0, "ask", "--unit", "api", "why this one?")

	has(t, p.want(0, "try", "--", "ls"), "api.txt", "errors.txt", "setup.out")
	lacks(t, p.want(0, "try", "--unit", "api", "--no-setup", "--", "ls"), "errors.txt", "setup.out")
	p.want(7, "try", "--no-setup", "--", "sh", "-c", "touch new; rm api.txt; exit 7")
	equal(t, p.sh("ls new api.txt ~/.cache/conductor/work/* 2>/dev/null || true"), "")
	has(t, p.want(2, "try", "make && ./demo"), "sh -c")

	p.decide("reject", "api: report errors properly")
	lacks(t, p.steps(), "errors.lead.revise")
	has(t, p.seen("build.api.lead.revise.1", "brief"), "why two?", "why this one?")
	has(t, p.want(0, "diff", "--unit", "api"), "+draft\n+revise")
	lacks(t, p.want(0, "diff", "--since"), "+draft", "errors.txt")
	has(t, p.want(0, "diff", "--unit", "errors"), "construction/errors")
	has(t, p.want(0, "diff", "--unit", "errors", "--since"), "Nothing of that unit has changed")
	p.decide("reject", "report errors properly")
	has(t, p.steps(), "errors.lead.revise", "core.lead.revise")
	lacks(t, p.seen("build.errors.lead.revise.1", "brief"), "why this one?")
}
