package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/conductor/conductor/internal/agent/mockmodel"
)

// These tests hold that work which was paid for is kept, and counted.

// halfDone has the first attempt change some of the source and of its artifact, and then do what the test says.
func halfDone(then string) string {
	return `*.draft.1) echo costly >half.txt; echo more >>app.txt; rm old.txt; echo begun >"$out"; ` + then + ` ;; *.draft.*) code ;;`
}

func TestTheNextAttemptStartsFromTheFilesOfOneThatWasCutShort(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(*child){"Ctrl-C": (*child).interrupt, "killed": (*child).kill, "the agent crashes": nil} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(t *testing.T, kind string) {
				p := inRepository(t, halfDone("hold go; exit 1"), "touch old.txt").confined(kind).set("setup: touch made.txt")
				run := p.start("run", "make a shop")
				p.awaitHeld("build.lead.draft.1")
				if cut == nil {
					p.release("go")
					run.want(3)
				} else {
					cut(run)
					p.want(3, "run")
				}
				has(t, p.seen("build.lead.draft.2", "brief"), "was cut short", "half.txt")
				p.person(0, "approve")
				equal(t, p.sh("echo *.txt; tail -n 1 app.txt; cat "+p.artifact("build")), "app.txt code.txt half.txt\nmore\nbegun\n## draft by lead")
				equal(t, p.sh("ls ~/.cache/conductor/unfinished"), "")
				if name != "killed" {
					equal(t, p.status().Cost.Delegations, 2)
				}
			})
		})
	}
}

func TestKeptFilesNeverUndoThePersonsNewerEdits(t *testing.T) {
	p := inRepository(t, halfDone("echo theirs >both.txt; exit 1"), "touch old.txt both.txt").set("retries: 0")
	p.begin()
	p.edit("app.txt", "one", "mine")
	p.write("both.txt", "mine\n")
	p.decide("answer", "Q1=A")
	has(t, p.seen("build.lead.draft.2", "brief"), "are gone, since the files have changed meanwhile: both.txt.")
	p.person(0, "approve")
	equal(t, p.sh("sed -n '1p;$p' app.txt; cat half.txt both.txt"), "mine\nmore\ncostly\nmine")
}

func TestAStashOutlivesTheAttemptThatMadeIt(t *testing.T) {
	p := inRepository(t, `*.draft.1) echo costly >>app.txt; git stash -q; exit 1 ;; *.draft.2) work; git stash pop ;;`, ":")
	p.begin()
	has(t, p.want(0, "diff"), "+costly")
}

func TestAnAgentThatWorksFromTheDefaultBranchTakesNothingBack(t *testing.T) {
	t.Parallel()
	for name, moves := range map[string]string{
		"a branch": "git checkout -qb fix main; echo fixed >>app.txt",
		"a squash": "echo fixed >>app.txt; git reset -q --soft main; git commit -qam all",
	} {
		t.Run(name, func(t *testing.T) {
			p := inRepository(t, "*) work; "+moves+" ;;", ":")
			p.edit("app.txt", "one", "mine")
			p.write("notes.txt", "my notes\n")
			p.begin()
			p.person(0, "approve")
			equal(t, p.sh("sed -n '1p;$p' app.txt; cat notes.txt"), "mine\nfixed\nmy notes")
		})
	}
}

func TestACancelledStepCountsAndStartsAfresh(t *testing.T) {
	p := inRepository(t, halfDone("hold never"), "touch old.txt")
	run := p.start("run", "make a shop")
	p.awaitHeld("build.lead.draft.1")
	run.await("started as")
	until(t, "the board", func() bool { return p.start("cancel", startedAs(run)).code() == 0 })
	run.want(3)
	lacks(t, p.seen("build.lead.draft.2", "view"), "half.txt")
	equal(t, p.status().Cost.Delegations, 2)
}

func TestARealCLIGoesOnWithItsConversation(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		eachKind(t, func(t *testing.T, kind string) {
			p := newProject(t, `*) work; cat half.txt >>"$out"; report '{"summary": "Both halves."}' ;;`, coding).confined(kind).set("harness: "+v.name, "retries: 0", "prices: {"+v.name+": {input: 1, output: 1}}")
			var resumed atomic.Bool
			asked := make(chan struct{}, 1)
			p = p.mock(&mockmodel.Model{
				Commands: []string{"echo first half >>half.txt; echo paid >>" + p.probe + "/paid", "sh " + p.probe + "/agent.sh </dev/null"},
				Refuse: func(r *http.Request, calls int) *mockmodel.Refusal {
					if calls == 1 && !resumed.Load() {
						asked <- struct{}{}
						<-r.Context().Done()
					}
					return nil
				},
			})
			run := p.start("run", "make a shop")
			until(t, "the second request", func() bool { return len(asked) > 0 })
			run.interrupt()
			// Gemini CLI says what it has used only at its end.
			if cost := p.status().Cost; v.name != "gemini" {
				equal(t, []int{cost.Delegations, cost.TokensIn, cost.Unpriced}, []int{1, mockmodel.TokensIn, 0})
			}
			resumed.Store(true)
			has(t, p.want(3, "run"), "Gate: build", "Both halves.")
			if kind == landlock && v.name != "claude" {
				// The view is at another path, so the CLI begins anew, on the files that it had changed.
				equal(t, p.read(p.artifact("build")), "## draft by lead\nfirst half\nfirst half\n")
				return
			}
			equal(t, p.read(p.probe+"/paid")+p.read(p.artifact("build")), "paid\n## draft by lead\nfirst half\n")
			if v.name != "gemini" {
				equal(t, p.status().Cost.TokensIn, 3*mockmodel.TokensIn)
			}
		})
	})
}

func TestClaudeGoesOnOnceTheBudgetIsRaised(t *testing.T) {
	need(t, "claude")
	p := newProject(t, "", coding).set("harness: claude", "retries: 0", "budget: {usd: 0.003}")
	commands := slices.Repeat([]string{"echo paid | tee -a half.txt >>" + p.probe + "/paid"}, 4)
	p = p.mock(&mockmodel.Model{Commands: append(commands, "sh "+p.probe+"/agent.sh </dev/null")})
	has(t, p.begin(), "The budget is spent")
	// What is left is less than the conversation has cost so far.
	p.edit("conductor.yaml", "0.003", "0.006")
	has(t, p.want(3, "run"), "Gate: build")
	equal(t, p.status().Cost.TokensIn, 6*mockmodel.TokensIn)
}

func TestAgentsSideBySideShareTheBudget(t *testing.T) {
	p := newProject(t, "", mob).set("harness: claude").with("ANTHROPIC_API_KEY=made-up").imitate("claude")
	p.write(p.probe+"/bin/claude", `#!/bin/sh
# A scripted imitation, of which each call costs a dollar.
echo "$CONDUCTOR_STEP $(echo "$@" | grep -o 'max-budget-usd [0-9.]*')" >>"$PROBE/shares"
sh "$PROBE/agent.sh"
echo '{"type": "result", "subtype": "success", "total_cost_usd": 1}'
`)
	users := p.home + "/.config/conductor/conductor.yaml"
	p.write(users, p.read(users)+"budget: {usd: 1}\n")
	run := p.start("run", "make a shop", "--wait")
	run.await("The budget is spent")
	p.edit(users, "usd: 1", "usd: 7")
	run.await("Gate: plan")
	equal(t, p.read(p.probe+"/shares"), "draft max-budget-usd 1\n"+strings.Repeat("contribute max-budget-usd 2\n", 3)+"integrate max-budget-usd 3\n")
}

func TestWorkInAStashOrOnASideBranchGoesBackOnceAndIsThenNamed(t *testing.T) {
	t.Parallel()
	const git = "git -c user.name=a -c user.email=a@localhost"
	for name, c := range map[string]struct{ leave, fetch, place string }{
		"stash":  {git + " stash -qu -- fix.txt", "git stash pop", "stash@{0}"},
		"branch": {"git switch -qc try; git add fix.txt; " + git + " commit -qm fix; git switch -q --detach HEAD~", "git checkout try -- fix.txt", "the branch try"},
	} {
		first := "*.draft.1) code; echo fixed >fix.txt; " + c.leave + " ;; "
		t.Run(name+" brought back", func(t *testing.T) {
			p := inRepository(t, first+"*.draft.2) "+c.fetch+" ;;", ":")
			lacks(t, p.begin(), c.place)
			has(t, p.seen("build.lead.draft.2", "brief")+p.seen("build.lead.draft.2", "task"), c.place+": fix.txt")
			has(t, p.want(0, "diff"), "+fixed")
		})
		t.Run(name+" left", func(t *testing.T) {
			p := inRepository(t, first+"*.draft.2) ;;", ":")
			has(t, p.begin(), "left changes to fix.txt in "+c.place)
			equal(t, p.steps(), "build.lead.draft build.lead.draft")
			equal(t, p.sh("git apply "+p.record()+"/inception/build/ignored/*.patch; cat fix.txt"), "fixed")
		})
	}
}

func TestACopyOfTheProjectIsNoPartOfTheWork(t *testing.T) {
	p := inRepository(t, `*) code; git worktree add -q --detach .trees/before HEAD; git clone -q . scratch ;;`, ":")
	p.write("notes.txt", "my own notes\n")
	p.begin()
	lacks(t, p.want(0, "diff"), "my own notes")
	equal(t, p.status().Gate.Dropped, []string{".trees/before", "scratch"})
	equal(t, p.steps(), "build.lead.draft")
}

func TestALeadThatChangesNothingIsHeardAfterOneCall(t *testing.T) {
	p := newProject(t, `*.draft.*|*.revise.1) work; report '{"summary": "A test covers this already."}' ;;`, coding+", reviewer: judge")
	has(t, p.begin(), "> A test covers this already.", "A. End the intent")
	equal(t, p.steps(), "build.lead.draft")
	has(t, p.decide("answer", "Q1=it still fails for zero"), "Question Q2")
	has(t, p.seen("build.lead.revise.1", "task"), "it still fails for zero")
	p.person(0, "answer", "Q2=A")
	has(t, p.want(0, "intents"), "archived")
}

func TestALeadThatHasOnlyMislaidItsChangeIsNotTakenAtItsWord(t *testing.T) {
	p := inRepository(t, `*) work; git worktree add -q -b fix .trees/fix; echo fixed >.trees/fix/fix.txt; report '{"summary": "Fixed."}' ;;`, ":")
	has(t, p.begin(), "> Fixed.", "left changes to fix.txt in the working tree .trees/fix")
}

func TestALockOnRefsIsWaitedOut(t *testing.T) {
	p := inRepository(t, `*) hold go; code ;;`, ":")
	run := p.start("run", "make a shop")
	p.awaitHeld("build.lead.draft.1")
	lock := ".git/refs/heads/" + p.status().Branch + ".lock"
	p.write(lock, "")
	p.release("go")
	run.await("Waiting for `git update-ref`")
	p.sh("rm " + lock)
	has(t, run.want(3), "Gate: build")
	p.person(0, "approve")

	p.write(p.home+"/.gitconfig", "[user]\nname = Dee\nemail = dee@example.com\n")
	p.write(".git/index.lock", "")
	commit := p.start("commit")
	commit.await("to let go of")
	p.sh("rm .git/index.lock")
	has(t, commit.want(0), "Made 1 commit")
}

func TestAnEmptiedCacheCostsNoRetry(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := inRepository(t, `*.draft.1) hold never ;; *) code ;;`, "mkdir -p ~/.cache/pip").confined(kind).set("retries: 0", "check: test -e code.txt")
		run := p.start("run", "make a shop")
		p.awaitHeld("build.lead.draft.1")
		p.sh("mv ~/.cache ~/emptied; rm -rf ~/emptied")
		has(t, run.want(3), "was deleted during the step", "check green")
	})
}
