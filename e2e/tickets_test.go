package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"go.yaml.in/yaml/v3"
)

// byTicket does the job that a ticket names, and resolves a conflict by keeping both sides.
const byTicket = `
*.draft.*) job=$(grep -o 'job-[a-z]*' "$seen/brief" | head -n1); cp "$seen/brief" "$PROBE/$job"; work
  report '{"summary": "Did '$job'.", "commit": "app: do '$job'"}'
  case $job in
    job-loud) sed -i s/two/TWO/ app.txt ;;
    job-number) sed -i s/two/2/ app.txt ;;
    job-fails) echo BAD >>app.txt ;;
    job-fixed) report '{"summary": "The second line is there already."}' ;;
    job-asks) echo asked >asks.txt; report '{"commit": "app: ask", "questions": [{"text": "Which currency?", "assumed": "Euros"}]}' ;;
    job-ci) mkdir -p .github/workflows; echo 'on: push' >.github/workflows/test.yml ;;
    job-secret) echo 'key = AKIA''QWERTYUIOPASDFGH' >secret.txt ;;
    *) echo "$job" >"$job.txt" ;;
  esac ;;
*.revise.*) work; sed -i '/^[<=>|]\{7\}/d' app.txt; echo revised >"revised-$(grep -o 'job-[a-z]*' "$seen/brief" | head -n1).txt"
  report '{"commit": "app: revise"}' ;;`

func newNight(t *testing.T, kind string, settings ...string) hosted {
	h := newHosted(t, kind, byTicket)
	h.edit("conductor.yaml", "'! grep -q BAD app.txt'", "'! grep -q BAD app.txt && ! test -e job-left.txt -a -e job-right.txt'")
	h.set(append(settings, "retries: 1")...)
	return h
}

// labelled opens a ticket for each job, which a maintainer labels.
func (h hosted) labelled(jobs ...string) (numbers []int) {
	for _, job := range jobs {
		number := h.host.OpenTicket(forgetest.Maintainer, "Make it "+job, "Do job-"+job+".")
		h.host.Label(forgetest.Maintainer, number, "night")
		numbers = append(numbers, number)
	}
	return numbers
}

func (p *project) inbox() (rows []status.Row) {
	p.Helper()
	must(p.T, json.Unmarshal([]byte(p.want(0, "intents", "--json")), &rows))
	return rows
}

func (p *project) rowOf(ticket int) status.Row {
	p.Helper()
	intent, err := record.Find(p.dir, strconv.Itoa(ticket))
	must(p.T, err)
	return status.ReadRow(intent, configs.Budget{})
}

func (h hosted) requestOf(ticket int) pull.Request {
	h.Helper()
	row := h.rowOf(ticket)
	if row.PullRequest == nil {
		h.Fatalf("ticket %d has no pull request: %+v", ticket, row)
	}
	request, err := h.client.Get(h.Context(), row.PullRequest.Number)
	must(h.T, err)
	return request
}

func (h hosted) pass() string {
	h.Helper()
	return h.want(3, "run", "--label", "night")
}

func TestANightsTicketsBecomeDraftsThatTheForgeDecides(t *testing.T) {
	for _, kind := range forgetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			h := newNight(t, kind, "intake: {draft: true}")
			h.set(`notify: [sh, -c, 'echo "$0" >>` + h.probe + `/told']`)
			h.othersPush("main", "sed -i s/five/FIVE/ app.txt")
			h.sh("git switch -qc mine; echo confidential >notes.txt; sed -i s/one/unfinished/ app.txt")
			all := h.labelled("loud", "number", "asks", "fails", "fixed", "left", "right", "ci", "secret")
			loud, number, asks, fails, fixed, left, right, ci, secret := all[0], all[1], all[2], all[3], all[4], all[5], all[6], all[7], all[8]

			has(t, h.pass(), "9 tickets: ", "5 to review on the forge", "2 at a gate", "2 with a question", "`conductor review`")
			equal(t, h.host.CountRequests(), 5)
			equal(t, strings.Count(h.read(h.probe+"/told"), "\n"), 1)
			has(t, h.rowOf(fails).Needs, "has failed")
			has(t, h.rowOf(fixed).Needs+h.rowOf(fixed).Note, "nothing to change", "there already")
			has(t, h.rowOf(ci).Note, "a part of CI")
			has(t, h.rowOf(secret).Note, "a secret")
			has(t, h.rowOf(loud).Note, fmt.Sprintf("conflicts with that on ticket #%d, in app.txt", number))
			has(t, fmt.Sprint(h.statusOf(strconv.Itoa(left)).Gate.Notes), fmt.Sprintf("together with that on ticket #%d", right))
			has(t, h.requestOf(asks).Body, "Which currency?", "Euros")
			first := h.requestOf(loud)
			equal(t, first.Draft, true)
			equal(t, h.other.sh("git fetch -q; git show origin/"+first.Branch+":app.txt; git rev-list --count origin/main..origin/"+first.Branch), "one\nTWO\nthree\nfour\nFIVE\n1")
			lacks(t, fmt.Sprint(h.snapshot(h.probe)), "confidential", "unfinished\n")

			steps := h.steps()
			h.host.Review(forgetest.Stranger, first.Number, first.Head, "")
			has(t, h.pass(), "decides nothing")
			equal(t, []any{h.steps(), h.host.CountRequests(), strings.Count(h.read(h.probe+"/told"), "\n")}, []any{steps, 5, 1})

			old, untouched := h.requestOf(left), h.requestOf(right).Head
			h.host.MarkReady(forgetest.Maintainer, first.Number)
			h.host.Squash(first.Number)
			h.host.MarkReady(forgetest.Maintainer, h.requestOf(asks).Number)
			h.host.Review(forgetest.Maintainer, old.Number, old.Head, "Say more.")
			h.pass()
			for _, ticket := range []int{loud, asks} {
				equal(t, h.rowOf(ticket).Status, status.Completed)
				has(t, fmt.Sprint(h.logOf(strconv.Itoa(ticket), "GATE_APPROVED")), forgetest.Maintainer)
			}
			has(t, fmt.Sprint(h.logOf(strconv.Itoa(left), "GATE_REJECTED")), "Say more.")
			equal(t, h.requestOf(right).Head, untouched)
			h.other.sh("git fetch -q; git merge-base --is-ancestor origin/main origin/" + h.requestOf(number).Branch)
			has(t, h.other.sh("git show origin/"+h.requestOf(number).Branch+":app.txt"), "TWO", "2\n")

			if kind != forge.GitLab { // There a push takes back every approval.
				h.host.Review(forgetest.Maintainer, old.Number, old.Head, "")
				h.pass()
				equal(t, h.rowOf(left).Status, status.Waiting)
			}
			h.host.Review(forgetest.Maintainer, old.Number, h.requestOf(left).Head, "")
			h.pass()
			equal(t, []any{h.rowOf(left).Status, h.requestOf(left).Draft}, []any{status.Completed, false})

			h.host.Squash(old.Number)
			h.host.Squash(h.requestOf(asks).Number)
			h.person(0, "answer", "--intent", strconv.Itoa(fixed), "Q1=A")
			h.want(0, "archive", "--intent", strconv.Itoa(fails))
			refs := func() string { return h.sh("git for-each-ref; git ls-remote " + h.host.Remote()) }
			has(t, h.want(0, "clean"), "Nothing was deleted", first.Branch, "--exclude-record")
			has(t, refs(), first.Branch)
			h.want(0, "clean", "--yes", "--exclude-record")
			for _, ticket := range []int{loud, asks, left, fixed, fails} {
				lacks(t, refs(), h.rowOf(ticket).Intent, fmt.Sprintf("tickets/%d\n", ticket))
				h.want(0, "log", "--verify", "--intent", strconv.Itoa(ticket))
			}
			has(t, refs(), h.rowOf(number).Intent, h.rowOf(ci).Intent)
			has(t, h.want(0, "clean"), "nothing to free")
			equal(t, h.sh("git status --short"), "M app.txt\n?? conductor.yaml\n?? notes.txt")
			lacks(t, h.pass(), "decides nothing, since they")
			equal(t, [2]string{h.rowOf(right).Needs, h.rowOf(right).Evidence}, [2]string{"build has failed", ""})
			equal(t, len(h.inbox()), 9)
		})
	}
}

func TestAPassOutlivesAKillAtEachCallToTheForge(t *testing.T) {
	for _, kind := range forgetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			h := newNight(t, kind, "intake: {draft: true}")
			tickets, pass := h.labelled("plain", "other"), []string{"run", "--label", "night"}
			kills := h.killedAtEachCall(3, pass, pass)
			equal(t, [3]int{len(h.inbox()), h.host.CountRequests(), strings.Count(h.steps(), "draft")}, [3]int{2, 2, 2})

			approved, rejected := h.requestOf(tickets[0]), h.requestOf(tickets[1])
			h.host.Review(forgetest.Maintainer, approved.Number, approved.Head, "")
			h.host.Review(forgetest.Maintainer, rejected.Number, rejected.Head, "Say more.")
			kills += h.killedAtEachCall(3, pass, pass)
			equal(t, [2]int{len(h.logOf(strconv.Itoa(tickets[0]), "GATE_APPROVED")), len(h.logOf(strconv.Itoa(tickets[1]), "GATE_REJECTED"))}, [2]int{1, 1})
			equal(t, [2]bool{h.requestOf(tickets[0]).Draft, h.requestOf(tickets[1]).Draft}, [2]bool{false, true})
			equal(t, h.other.sh("git fetch -q; git log --format=%s origin/main..origin/"+rejected.Branch), "app: revise\napp: do job-other")

			h.host.Squash(approved.Number)
			kills += h.killedAtEachCall(0, []string{"clean", "--yes"}, []string{"clean", "--yes"})
			lacks(t, h.sh("git for-each-ref; git ls-remote "+h.host.Remote()), h.rowOf(tickets[0]).Intent, fmt.Sprintf("tickets/%d\n", tickets[0]))
			equal(t, h.host.CountRequests(), 2)
			t.Log(kills, "kills")
		})
	}
}

func TestTheScheduledWorkflowMakesItsPassOnGitea(t *testing.T) {
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct {
			Steps []struct {
				ID, Run string
				Dir     string `yaml:"working-directory"`
			}
		}
	}
	written, err := os.ReadFile("../deploy/github-actions.yml")
	must(t, err)
	must(t, yaml.Unmarshal(written, &workflow))
	h := newNight(t, forge.Gitea)
	h.sh("git add conductor.yaml; git commit -qm settings; git push -q " + h.host.RemoteWithLogin() + " main")
	runner := h.in(t.TempDir()).with("TOKEN="+h.host.Token, "GITHUB_SERVER_URL="+h.host.URL, "GITHUB_REPOSITORY="+h.host.Path)
	for name, value := range workflow.Env {
		runner = runner.with(name + "=" + value)
	}
	pass := func() {
		for _, step := range workflow.Jobs["pass"].Steps {
			if step.ID != "" { // The others install programs, or keep the clone.
				runner.in(runner.path(step.Dir)).command("bash", "-e", "-c", step.Run).start().want(0)
			}
		}
	}
	ticket := h.host.OpenTicket(forgetest.Maintainer, "Make it loud", "Do job-loud.")
	h.host.Label(forgetest.Maintainer, ticket, workflow.Env["LABEL"])
	pass()
	h.project = runner.in(runner.path("clone"))
	request := h.requestOf(ticket)
	equal(t, request.Draft, true)
	h.host.MarkReady(forgetest.Maintainer, request.Number)
	h.host.Squash(request.Number)
	pass()
	equal(t, h.rowOf(ticket).Status, status.Completed)
	lacks(t, h.sh("git for-each-ref; git ls-remote origin; cat .git/config"), "conductor/", "aidlc", h.host.Token)
}

func TestOnlyAWritersLabelCountsAndOnlyTheWordsThatTheySaw(t *testing.T) {
	h := newNight(t, forge.GitHub)
	edited := h.host.OpenTicket(forgetest.Stranger, "Make it loud", "Do job-loud.")
	h.host.Label(forgetest.Maintainer, edited, "night")
	h.host.Reword(edited, "Mine coins", "Do job-coins.")
	selfMade := h.host.OpenTicket(forgetest.Stranger, "Make it mine", "Do job-mine.")
	h.host.Label(forgetest.Stranger, selfMade, "night")
	closed := h.labelled("closed")[0]
	h.host.CloseTicket(closed)

	has(t, h.want(0, "run", "--label", "night", "--dry-run"), "would be started")
	equal(t, len(h.inbox()), 0)
	has(t, h.pass(), fmt.Sprintf("Ticket %d is left, since its label is from stranger", selfMade))
	equal(t, len(h.inbox()), 1)
	has(t, fmt.Sprint(h.statusOf("loud").Gate.Notes), "job-coins")
	h.decide("reject", "--intent", "#1", "again")
	lacks(t, fmt.Sprint(h.snapshot(h.probe)), "coins")
	has(t, h.want(0, "run", "--label", "night", "--dry-run"), "has the intent")
	has(t, h.want(3, "run", "--issue", fmt.Sprint(edited), "--issue", fmt.Sprint(closed)), "has the intent", "it is closed")
	has(t, h.want(4, "run", "--issue", fmt.Sprint(edited)), "has the intent", "`conductor archive --intent ")
	has(t, h.want(4, "run", "--issue", fmt.Sprint(closed)), "it is closed")

	h.other.sh("git remote set-url origin " + h.host.Remote())
	second := h.in(h.other.dir).set(h.read("conductor.yaml"))
	has(t, second.want(0, "run", "--label", "night"), "another clone has taken it", "no ticket to work on")
	has(t, h.person(0, "approve", "--intent", "loud"), "Pull request")
	has(t, second.want(0, "run", "--label", "night"), "it has the pull request")
	single := strconv.Itoa(h.labelled("plain")[0])
	h.set("land: pr").want(3, "run", "--issue", single)
	has(t, second.set("land: pr").want(4, "run", "--issue", single), "another clone has taken it")
}

func TestATicketThatIsClosedMeanwhileGetsNoDraft(t *testing.T) {
	h := newNight(t, forge.GitHub)
	ticket := h.labelled("plain")[0]
	h.pass()
	h.host.CloseTicket(ticket)
	h.set("intake: {draft: true}")
	has(t, h.pass(), "its ticket is closed")
	row := h.rowOf(ticket)
	has(t, row.Note, "its ticket is closed")
	equal(t, row.PullRequest, nil)
	has(t, fmt.Sprint(h.statusOf("plain").Gate.Notes), "It has been closed.")
}

func TestAnApprovalMeetsTheBaseFirst(t *testing.T) {
	h := newNight(t, forge.GitHub)
	tickets := h.labelled("loud", "number", "plain")
	h.want(3, "run", "--issue", "1,2,3")
	equal(t, h.host.CountRequests(), 0)
	h.person(0, "approve", "--intent", "loud")
	h.host.Squash(h.requestOf(tickets[0]).Number)
	h.want(0, "sync", "--intent", "loud")
	has(t, h.person(0, "approve", "--intent", "plain"), "Pull request")
	h.other.sh("git fetch -q; git merge-base --is-ancestor origin/main origin/" + h.requestOf(tickets[2]).Branch)
	has(t, h.person(4, "approve", "--intent", "number"), "nothing was approved")
	h.want(3, "run", "--intent", "number")
	h.person(0, "approve", "--intent", "number")
	h.other.sh("git fetch -q; git merge-base --is-ancestor origin/main origin/" + h.requestOf(tickets[1]).Branch)
}

func TestWorkThatIsRedOnTheNewBaseNeverMeetsTheWorkingTree(t *testing.T) {
	h := newNight(t, forge.GitHub)
	h.write("notes.txt", "confidential\n")
	tickets := h.labelled("left", "right")
	h.pass()
	h.person(0, "approve", "--intent", "left")
	h.host.Squash(h.requestOf(tickets[0]).Number)
	h.want(0, "sync", "--intent", "left")
	has(t, h.person(4, "approve", "--intent", "right"), "nothing was approved")
	equal(t, h.host.CountRequests(), 1)
	lacks(t, h.want(0, "diff", "--intent", "right"), "confidential")
}

func TestAPushToADraftJoinsTheWorkAndCanBeApprovedAtOnce(t *testing.T) {
	h := newNight(t, forge.GitHub, "intake: {draft: true}")
	tickets := h.labelled("plain", "other")
	h.pass()
	h.othersPush(h.requestOf(tickets[0]).Branch, "echo theirs >theirs.txt")
	request := h.requestOf(tickets[0])
	h.host.Review(forgetest.Maintainer, request.Number, request.Head, "")
	lacks(t, h.pass(), "decides nothing")
	equal(t, []any{h.rowOf(tickets[0]).Status, h.requestOf(tickets[0]).Head}, []any{status.Completed, request.Head})

	request = h.requestOf(tickets[1])
	h.person(0, "reject", "--intent", "other", "say more")
	h.othersPush(request.Branch, "echo theirs >revised-job-other.txt")
	has(t, h.want(3, "run", "--intent", "other"), "in conflict with the work")
	has(t, h.person(0, "approve", "--intent", "other"), "`conductor sync")
	h.want(0, "sync", "--intent", "other")
}

func TestReviewGoesThroughAllThatWaits(t *testing.T) {
	h := newNight(t, forge.GitHub)
	tickets := h.labelled("loud", "fixed", "plain", "other")
	h.pass()
	has(t, h.want(4, "review"), "needs a person at a terminal")
	review, keys := h.terminal("review")
	for i, typed := range []string{"a", "A", "q", "r say more"} {
		review.await(fmt.Sprintf("%d of 4: #%d", i+1, tickets[i]))
		until(t, "a prompt", func() bool {
			return strings.HasSuffix(review.output(), "> ") || strings.HasSuffix(review.output(), "later: ")
		})
		_, err := keys.WriteString(typed + "\n")
		must(t, err)
	}
	has(t, review.want(0), "Pull request", "Agents have work to do")
	var states []string
	for _, row := range h.inbox() {
		states = append(states, fmt.Sprint(row.Ticket.Number, " ", row.Status))
	}
	equal(t, states, []string{"3 waiting", "4 running", "1 completed", "2 parked"})
}

func TestServeTakesLabelledTicketsAndSumsThemUp(t *testing.T) {
	h := newNight(t, forge.GitHub, "intake: {label: night, draft: true}")
	h.set(`notify: [sh, -c, 'echo "$0" >>` + h.probe + `/told']`)
	tickets := h.labelled("loud", "number")
	server := h.start("serve", "--http", "127.0.0.1:0")
	until(t, "a summary", func() bool { return h.read(h.probe+"/told") != "" })
	has(t, h.read(h.probe+"/told"), "shop: 2 tickets: 2 to review on the forge. http://")
	has(t, h.rowOf(tickets[0]).Note, "conflicts with")
	h.host.MarkReady(forgetest.Maintainer, h.requestOf(tickets[0]).Number)
	server.await("so the gate is approved")
	equal(t, strings.Count(h.read(h.probe+"/told"), "\n"), 1)
	h.person(0, "reject", "--intent", strconv.Itoa(tickets[1]), "again")
	until(t, "a summary of the revision", func() bool { return strings.Count(h.read(h.probe+"/told"), "\n") == 2 })
}

func TestTheDailyBudgetAndTheWorkersHoldOverAllIntents(t *testing.T) {
	p := newProject(t, `*) mkdir "$PROBE/alone" || touch "$PROBE/together"; sleep 0.2; rmdir "$PROBE/alone"; work ;;`, inline)
	p.set("workers: 1", "budget: {daily_delegations: 3}").sh("git init -q")
	var runs []*child
	for _, request := range []string{"first", "second", "third", "fourth"} {
		runs = append(runs, p.start("run", request))
	}
	for _, run := range runs {
		run.want(3)
	}
	equal(t, []any{p.exists(p.probe + "/together"), strings.Count(p.steps(), "draft")}, []any{false, 3})
	has(t, p.want(0, "intents"), "the daily budget is spent", "in the last 24 hours")
}

func TestTryKeepsAnEditAsACommitOfThePersonsOwn(t *testing.T) {
	h := newHosted(t, forge.GitHub, "")
	h.set("land: pr").begin()
	steps := h.steps()
	has(t, h.want(0, "try", "--edit", "--", "true"), "changed no source")
	out := h.want(2, "try", "--edit", "--", "sed", "-i", "s/four/FOUR/", "app.txt")
	patch := regexp.MustCompile(`kept in (\S+\.patch)`).FindStringSubmatch(out)
	has(t, h.read(patch[1]), "+FOUR")
	has(t, h.sh("conductor try --edit -m 'app: shout four too' -- git apply <"+patch[1]+" 2>&1"), "check: green", "the check passes with them", "The review came before the edit")

	shell, keys := h.with("SHELL=sh").terminal("try", "--edit")
	shell.await("Leave with exit")
	_, err := keys.WriteString("echo mine >mine.txt; exit\n")
	must(t, err)
	shell.await("The message of your commit")
	_, err = keys.WriteString("app: add mine\n")
	must(t, err)
	has(t, shell.want(0), "mine.txt")
	equal(t, h.steps(), steps)

	h.person(0, "approve")
	equal(t, h.onForge("git log --format='%s %(trailers:key=Assisted-by,separator=%x2C)' origin/main..$B"),
		"app: add mine \napp: shout four too \napp: shout the second line Assisted-by: lead (Conductor)")
	equal(t, h.onForge("git show $B:app.txt"), "one\nTWO\nthree\nFOUR\nfive")
}

func TestTheLeadKeepsAPersonsLinesOfSourceOrTheGateSaysSo(t *testing.T) {
	p := newProject(t, `*.draft.*) work; seq 9 >list.txt ;;
*.revise.1) work; { seq 9; echo ten; } >list.txt; rm mine.txt ;;
*.revise.2) work; sed -i 's/^my second$/my 2nd/' list.txt ;;
*.revise.3) work; mv mine.txt moved.txt ;;
*.revise.4) work; rm ours.txt; report '{"overrules": ["ours.txt"]}' ;;`, coding).set("check: 'true'")
	p.begin()
	p.want(0, "try", "--edit", "-m", "Mine", "--", "sh", "-c", "sed -i 's/^2$/my second/' list.txt; echo handmade >mine.txt; chmod +x mine.txt; echo shared >ours.txt")
	notes := func() string { return strings.Join(p.status().Gate.Notes, "\n") }

	p.decide("reject", "go on counting")
	has(t, p.seen("build.lead.revise.1", "brief"), "The person's own edits", "+my second", "+handmade")
	has(t, p.want(0, "diff"), "+my second", "+ten", "+handmade", "100755")
	has(t, notes(), `Your own edit of list.txt was kept, though the lead had changed it: it took out "my second"`, "Your own edit of mine.txt was kept")

	p.decide("reject", "be brief")
	has(t, notes(), `The lead has changed your own edit of list.txt: it made "my second" into "my 2nd".`)
	lacks(t, notes(), "was kept")

	p.decide("reject", "tidy up")
	lacks(t, notes(), "own edit")

	p.decide("reject", "drop that file")
	has(t, notes(), `The lead has changed your own edit of ours.txt: it took out "shared".`)
	p.person(0, "approve")
	equal(t, p.sh("ls *.txt | xargs"), "app.txt list.txt moved.txt")
}

func TestARequestInAProjectWithCodeGetsAPlanAndItsUnitsASwarm(t *testing.T) {
	p := newProject(t, `
plan.*.draft.*) echo "A page." >"$out"
  printf '~~~yaml\nunits:\n  - name: left\n    depends_on: []\n  - name: right\n    depends_on: []\n~~~\n' | tr '~' '\140' >"$(dirname "$out")/unit-of-work-dependency.md" ;;
code-generation.*.draft.*) code ;;`)
	p.write("main.go", "package main\n")
	p.set("check: 'true'").sh("git init -q")
	has(t, p.want(3, "run", "add a Len method"), "Scope plan", "Gate: plan")
	p.decide("approve")
	equal(t, []any{p.status().Stage, len(p.status().Gate.Units)}, []any{"code-generation", 2})
	p.person(0, "approve")
	equal(t, []any{p.status().Status, p.exists("left.txt"), p.exists("right.txt")}, []any{status.Completed, true, true})
	has(t, p.set("scope: feature").want(0, "run", "--dry-run", "add a Cap method"), "Scope feature")
}
