package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const gateEvents = "STAGE_AWAITING_APPROVAL,GATE_APPROVED,GATE_REJECTED,STAGE_REVISING"

func TestGateMoves(t *testing.T) {
	p := newProject(t, "", inline, second)
	p.begin()
	state := p.record() + "/aidlc-state.md"
	has(t, p.read(state), "- [?] plan — EXECUTE", "- [ ] then — EXECUTE")
	first := p.status().Gate.ID
	p.person(0, "reject", "shorter,\nplease")
	has(t, p.read(state), "- [R] plan", "**Revision Count**: 1")
	has(t, p.person(4, "approve"), "conductor run")
	p.want(3, "run")
	has(t, p.seen("plan.lead.revise.1", "task"), `shorter,\nplease`)
	has(t, p.want(0, "diff"), "+## revise by lead", " ## draft by lead")
	p.person(4, "approve", "--gate", first)
	p.person(0, "approve", "--gate", p.status().Gate.ID, "fine")
	has(t, p.read(state), "- [x] plan", "- [-] then", "**Current Stage**: then")
	has(t, p.events(), "HUMAN_TURN GATE_REJECTED STAGE_REVISING", "HUMAN_TURN GATE_APPROVED STAGE_COMPLETED STAGE_STARTED")
	equal(t, p.steps(), "lead.draft lead.revise")
	equal(t, p.events("SESSION_STARTED,SESSION_RESUMED,SESSION_ENDED"), "SESSION_STARTED SESSION_ENDED SESSION_RESUMED SESSION_ENDED")
}

func TestAcceptAsIs(t *testing.T) {
	t.Parallel()
	for phase, code := range map[string]int{"inception": 0, "operation": 4} {
		p := makeProject(t, "", inline+", phase: "+phase)
		p.begin()
		lacks(t, p.decide("reject", "one"), "as-is")
		equal(t, strings.Contains(p.decide("reject", "two"), "Accept as-is"), code == 0)
		p.person(4, "approve", "--as-is")
		p.decide("reject", "three")
		equal(t, slices.Contains(p.status().Gate.Options, "accept-as-is"), code == 0)
		p.person(code, "approve", "--as-is")
	}
}

func TestMissingGateRowIsBackfilled(t *testing.T) {
	p := newProject(t, "", inline, second)
	p.begin()
	p.edit(p.record()+"/aidlc-state.md", "[?] plan", "[-] plan")
	p.person(0, "approve")
	p.person(4, "approve")
	p.write(p.artifact("then"), "written by hand")
	p.person(0, "approve")
	var recovered []string
	for _, e := range p.log(gateEvents) {
		recovered = append(recovered, e.Fields["Recovered"])
	}
	equal(t, recovered, []string{"", "true", "", "true", ""})
}

func TestGuardsRefuseRepairAndLift(t *testing.T) {
	t.Parallel()
	for guard, c := range map[string]struct{ file, lift, redone string }{
		"artifacts": {"plan.md", "AIDLC_SKIP_ARTIFACT_GUARD", "lead.revise"},
		"ensemble":  {"contributions/bob.md", "AIDLC_DISABLE_ENSEMBLE_EVIDENCE", "bob.contribute lead.integrate"},
	} {
		t.Run(guard, func(t *testing.T) {
			p := newProject(t, "", mob)
			p.begin()
			file, steps := p.record()+"/inception/plan/"+c.file, p.steps()
			must(t, os.Remove(file))
			before := p.snapshot("aidlc")
			has(t, p.person(4, "approve"), guard+" guard", c.file, "conductor run", c.lift)
			equal(t, p.snapshot("aidlc"), before)
			p.want(3, "run")
			equal(t, p.steps(), steps+" "+c.redone)
			must(t, os.Remove(file))
			p.with(c.lift+"=1").person(0, "approve")
			has(t, p.log("GATE_APPROVED")[0].Fields["Guard Lifted"], guard)
		})
	}
}

func TestSourceMustChangeWhereItIsRequired(t *testing.T) {
	p := newProject(t, `*.revise.2) code ;;`, coding)
	p.begin()
	equal(t, p.steps(), "build.lead.draft build.lead.revise build.lead.revise")
	has(t, p.seen("build.lead.revise.1", "task"), "must change source")
}

func TestReviewGuard(t *testing.T) {
	p := newProject(t, "", inline, "then mode: inline, reviewer: judge")
	p.begin()
	p.person(0, "approve")
	p.write(p.artifact("then"), "written by hand")
	p.person(4, "approve")
	p.want(3, "run")
	p.write(p.artifact("then"), "edited after the review")
	has(t, p.want(0, "status"), "no review has seen")
	p.person(0, "approve")
}

func TestOnlyAPersonDecides(t *testing.T) {
	p := newProject(t, `then.*.1) report '{"questions": ["Why?"]}' ;;`, inline, second)
	p.begin()
	before := p.snapshot("aidlc")
	for _, args := range [][]string{{"approve"}, {"reject", "no"}, {"skip", "why not"}, {"jump", "then"}} {
		has(t, p.want(4, args...), "presence guard", "terminal")
		p.with("CLAUDECODE=1").person(4, args...)
	}
	equal(t, p.snapshot("aidlc"), before)
	p.hook(0, "record-human-turn", "{}")
	p.want(0, "approve")
	p.want(3, "run")
	before = p.snapshot("aidlc")
	p.want(4, "answer", "Q1=because")
	p.want(4, "amend", "plan", "other")
	equal(t, p.snapshot("aidlc"), before)
	p.with("AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1").want(0, "answer", "Q1=because")
	has(t, p.log("QUESTION_ANSWERED")[0].Fields["Guard Lifted"], "presence")

	p.hook(0, "record-human-turn", "{}")
	p.want(3, "run")
	p.with("CONDUCTOR_PRESENCE=strict").want(4, "approve")
	p.want(0, "approve")
}

func TestEmptyAuditLiftsPresence(t *testing.T) {
	p := newProject(t, "", inline)
	p.begin()
	must(t, os.RemoveAll(p.record()+"/audit"))
	p.want(0, "approve")
}

func TestTwentyApprovalsSpendOneTurn(t *testing.T) {
	p := newProject(t, "", inline, second)
	p.begin()
	p.write(p.artifact("then"), "ready too, so that only presence stands in the way")
	p.hook(0, "record-human-turn", "{}")
	var calls []*child
	for range 20 {
		calls = append(calls, p.start("approve"))
	}
	codes := map[int]int{}
	for _, call := range calls {
		codes[call.code()]++
	}
	equal(t, codes, map[int]int{0: 1, 4: 19})
	equal(t, p.events("GATE_APPROVED"), "GATE_APPROVED")
}

func TestTerminalAsksInPlace(t *testing.T) {
	p := newProject(t, `plan.*.draft.1) report '{"questions": [{"text": "Colour?", "options": ["Red"]}]}' ;;`, inline, second)
	run, keyboard := p.terminal("run", "make a shop")
	for _, turn := range [][2]string{{"Colour?", "a"}, {"plan-1-", "a bit long"}, {"type a alone", "v"}, {"draft by lead", "r shorter"}, {"plan-2-", "d"}, {"+## revise", "a"}} {
		run.await(turn[0])
		_, err := keyboard.WriteString(turn[1] + "\n")
		must(t, err)
	}
	run.await("then-1-")
	p.person(0, "approve")
	has(t, run.want(0), "complete")
}

func TestWaitingRunGoesOnAndStopsCleanly(t *testing.T) {
	p := newProject(t, `then.*.1) hold never ;;`, inline, second)
	run := p.start("run", "--wait", "make a shop")
	run.await("Gate: plan")
	p.person(0, "approve")
	p.awaitHeld("then.lead.draft.1")
	must(t, run.Process.Signal(os.Interrupt))
	has(t, run.want(1), "Resume with `conductor run")
	equal(t, p.strays(), nil)
	p.want(3, "run")
}
