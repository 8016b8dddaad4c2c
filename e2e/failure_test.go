package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestFailedStepsAreRetriedAndThenAsked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ stage, agent, reason string }{
		"no output":      {inline, `*) ;;`, "none of the step's files exists"},
		"bad report":     {inline, `*) work; report '{nope' ;;`, "report cannot be read"},
		"huge report":    {inline, `*) work; seq 99999 >"$CONDUCTOR_REPORT" ;;`, "limit of 256 KB"},
		"wrong marker":   {mob, `*.bob.*) CONDUCTOR_AGENT=ann; work ;;`, "**Collaborator:** bob"},
		"no verdict":     {reviewed, `*.review.*) ;;`, "no verdict"},
		"crash":          {inline, `*) echo boom; exit 9 ;;`, "boom"},
		"time-out":       {inline, `*) while :; do echo on; sleep 0.1; done ;;`, "timed out"},
		"silence":        {inline, `*) setsid sleep 600 & sleep 600 ;;`, "silent"},
		"flood":          {inline, `*) cat /dev/zero ;;`, "flooded"},
		"symlink":        {inline, `*) ln -s /etc/passwd "$out" ;;`, "symbolic link"},
		"linked folder":  {inline, `*) rmdir "$(dirname "$out")"; ln -s /etc "$(dirname "$out")" ;;`, "leads out of the view"},
		"link in source": {coding, `*) work; ln -s ../../secret key ;;`, "leads out of the repository"},
		"huge file":      {inline, `*) head -c 17000000 /dev/zero >"$out" ;;`, "limit of 16 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.agent, c.stage).set("retries: 1", map[string]string{"time-out": "timeout: 1s", "silence": "silence: 1s"}[name])
			has(t, p.begin(), "failed 2 times", c.reason, "A. Retry", "B. Skip the stage", "C. Stop")
			equal(t, p.strays(), nil)
			p.want(0, "log", "--verify")
			p.agent(`build.*) code ;;`)
			p.write("conductor.yaml", "pack: pack\n")
			has(t, p.decide("answer", "Q1=A"), "Gate: ")
		})
	}
}

func TestInvalidWorkGoesBackWithTheReason(t *testing.T) {
	p := newProject(t, `*.draft.1) ;; *.revise.*) ;;`, inline)
	p.begin()
	has(t, p.seen("plan.lead.draft.2", "task"), "no output")
	has(t, p.decide("reject", "an unchanged file is not missing"), "Gate: plan")
}

func TestBlockedAgentAsksAtOnce(t *testing.T) {
	p := newProject(t, `plan.*) report '{"blocked": "the API is gone"}' ;;`, inline, second)
	has(t, p.begin(), "the API is gone")
	equal(t, p.steps(), "lead.draft")
	p.person(0, "answer", "Q1=C")
	equal(t, p.status().Status, "parked")
	has(t, p.want(3, "run"), "Q2")
	has(t, p.decide("answer", "Q2=B"), "Gate: then")
	has(t, p.log("STAGE_SKIPPED")[0].Fields["Reason"], "the API is gone")
}

func TestMissingProgramStopsTheRun(t *testing.T) {
	p := newProject(t, "", inline).set("harnesses: {gone: {command: [no-such-agent]}}")
	has(t, p.want(1, "run", "make a shop", "--harness", "gone"), "no-such-agent", "conductor.yaml")
	equal(t, p.log("SESSION_ENDED")[0].Fields["Reason"], "error")
	p.want(3, "run")
}

func TestNoHarnessPointsToTheDemo(t *testing.T) {
	p := newProject(t, "")
	has(t, p.with("HOME="+t.TempDir(), "PATH=/nonexistent").want(1, "run", "make a shop"), "conductor demo")
	equal(t, p.exists("aidlc"), false)
}

func TestLimitPausesAndSpendsNoRetry(t *testing.T) {
	p := newProject(t, `*.1) echo usage limit; exit 75 ;;`, inline).set("retries: 0")
	has(t, p.begin(), "is paused until", "Gate: plan")
}

func TestBudgetStopsAtACleanPoint(t *testing.T) {
	p := newProject(t, "", mob).set("budget: {delegations: 3}", `notify: [sh, -c, 'echo "$0" >>$PROBE/told']`)
	has(t, p.begin(), "budget is spent")
	equal(t, p.status().WaitingFor, "budget")
	equal(t, len(strings.Fields(p.steps())), 3)
	p.edit("conductor.yaml", "3", "5")
	has(t, p.want(3, "run"), "Gate: plan")
	has(t, p.read(p.probe+"/told"), "the budget is spent", "the gate of plan is open")
}

func TestKilledConductorRepeatsNoFinishedStep(t *testing.T) {
	p := newProject(t, `*.cy.contribute.1) hold never ;;`, mob)
	run := p.start("run", "make a shop")
	run.await("ann contribute: done")
	run.await("bob contribute: done")
	p.awaitHeld("plan.cy.contribute.1")
	has(t, p.want(4, "run"), "another conductor", strconv.Itoa(run.Process.Pid))
	run.kill()
	until(t, "the agent's end", func() bool { return p.strays() == nil })
	p.want(3, "run")
	equal(t, p.steps(), "lead.draft ann.contribute bob.contribute cy.contribute cy.contribute lead.integrate")
	lacks(t, p.seen("plan.cy.contribute.2", "content"), "Secret")
}

func TestWatchAndCancelFromAnotherTerminal(t *testing.T) {
	p := newProject(t, `*.1) echo reading the code; setsid sleep 600 & hold never ;; *) echo second try; work ;;`, inline).set("retries: 0").raced()
	run := p.start("run", "make a shop")
	p.awaitHeld("plan.lead.draft.1")
	watch := p.start("watch")
	watch.await("reading the code")
	p.want(0, "cancel", startedAs(watch), "mind the tests")
	run.want(3)
	watch.want(0)
	has(t, p.seen("plan.lead.draft.2", "brief"), "mind the tests")
	equal(t, p.strays(), nil)
	has(t, p.want(0, "log", "--delegation", p.log("SUBAGENT_COMPLETED")[0].Fields["Agent ID"]), "second try")
	lacks(t, p.sh("git status --porcelain -uall"), ".aidlc-", "transcripts")
}

func TestBadSetupIsNamed(t *testing.T) {
	t.Parallel()
	for message, stages := range map[string][]string{
		"cycle":                   {inline + ", requires_stage: [then]", second + ", requires_stage: [plan]"},
		`did you mean "ann"`:      {inline + ", support_agents: [anne]"},
		`unknown mode "swarm"`:    {"plan mode: swarm"},
		"a mob needs supports":    {"plan mode: mob"},
		`did you mean "retries"?`: {inline},
	} {
		p := makeProject(t, "", stages...)
		if stages[0] == inline {
			p.set("retrys: 1")
		}
		has(t, p.want(1, "validate"), message)
		has(t, p.want(1, "run", "make a shop"), message)
		equal(t, p.exists("aidlc"), false)
	}
	p := makeProject(t, "", "plan mode: agent-team, reviwer: judge, consumes: [nothing]")
	has(t, p.want(0, "validate"), `did you mean "reviewer"`, "no stage produces")
	has(t, p.want(4, "run", "make a shop"), "reserved")
	p.want(2, "run", "--no-such-flag")
	p.want(2, "no-such-command")
}

func TestDamagedStateIsNamedAndLeftAlone(t *testing.T) {
	p := newProject(t, "", inline)
	p.begin()
	file := p.record() + "/aidlc-state.md"
	whole := p.read(file)
	for cause, damaged := range map[string]string{
		"conflict":       strings.Replace(whole, "## Runtime State", "<<<<<<< HEAD\n=======\n>>>>>>> theirs\n## Runtime State", 1),
		"Version 9":      strings.Replace(whole, "**State Version**: 7", "**State Version**: 9", 1),
		"Version 6":      strings.Replace(whole, "**State Version**: 7", "**State Version**: 6", 1),
		"aidlc-state.md": whole[:100],
	} {
		p.write(file, damaged)
		before := p.snapshot("aidlc")
		has(t, p.want(1, "run"), "aidlc-state.md", cause)
		p.person(1, "approve")
		equal(t, p.snapshot("aidlc"), before)
	}
}
