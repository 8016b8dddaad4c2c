package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/conductor/conductor/internal/agent/mockmodel"
)

// longFile has a line for each number up to 100.
func longFile() (content string) {
	for n := range 100 {
		content += fmt.Sprintf("var limit%d = %[1]d // as agreed\n", n+1)
	}
	return content
}

func (b *tab) count(selector string) string {
	return b.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func TestPageReviewsAsAForgeDoes(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, `build.lead.draft.*) cp "$PROBE/artifact" "$out"; sed -i 's/limit50 = 50/limit50 = 55/' shop/api/limits.go; sed -i /two/d app.txt
  echo 'package api' >shop/api/new.go; report '{"summary": "Raised a limit.", "learnings": ["Use cents."]}' ;;
build.lead.revise.*) sed -i '1i // One.\n// Two.' shop/api/limits.go; sed -i 's/^# Notes/# Notes\n\nA new start./' "$out"
  report '{"summary": "Explained it.", "replies": [{"id": "C1", "text": "It is per day."}, {"id": "C2", "text": "They stay."}]}' ;;`, coding).set("check: 'true'")
	p.write("shop/api/limits.go", longFile())
	p.write(p.probe+"/artifact", "---\nowner: lead\n---\n# Notes\n\n> [!WARNING]\n> See [the limit](shop/api/limits.go#L50).\n\n| Limit | Value |\n|---|--:|\n| refunds | 55 |\n\n"+
		"```go\nvar limit50 = 55\n```\n")
	p.begin()
	b := p.open()
	const limits = "[data-path='shop/api/limits.go'] "
	b.await("0 of 3 files read", "Puts the code into your working tree. Nothing is pushed.", "Needs your words")
	equal(t, strings.Count(b.text(), "The lead says: Raised a limit."), 1)
	lacks(t, b.text(), "draft: Raised", "conductor ")
	equal(t, b.eval(`[...document.querySelectorAll('#tree summary, #tree a > span')].map(e => e.innerText)`), "shop/api,limits.go,new.go,app.txt")
	equal(t, b.eval(`[...document.querySelectorAll('mark')].map(e => e.innerText)`), "50,55")
	equal(t, b.eval(`[getComputedStyle(`+element("td[align]")+`).textAlign, `+element(".alert strong")+`.innerText, `+element(".prose pre .keyword")+`.innerText]`), "right,Warning,owner")
	equal(t, b.eval(element("#bar")+".getBoundingClientRect().bottom <= innerHeight && scrollY == 0"), "true")

	b.click(limits + ".gap a")
	b.await("limit27 = 27")
	b.eval(element(limits+"[value='40']") + ".scrollIntoView()")
	equal(t, b.eval("Math.round("+element(".file:has("+limits+") summary")+".getBoundingClientRect().top)"), "0")
	b.click(limits + "[value='30']")
	b.do(chromedp.KeyEvent("are these needed?"))
	b.eval(element(limits+"[value='32']") + ".dispatchEvent(new MouseEvent('click', {bubbles: true, shiftKey: true}))")
	b.click(".comment .plain")
	b.await("Your comment on limits.go:30-33")
	b.click(".prose td .at")
	b.do(chromedp.KeyEvent("per what?"))
	b.write("[name=keep]", "K")
	b.await("Sends 2 comments to the lead.", "No agent acts on what you have written.")
	b.click(".change:has([data-path='app.txt']) .read input")
	b.look("comments")
	b.do(chromedp.Reload())
	b.await("1 of 3 files read", "Your comment on limits.go:30-33", "Your comment on build.md:11", "Sends 2 comments")
	equal(t, b.count("#tree .is-read, .read:has(:checked) + :not([open])"), "2")
	b.click(".change:has(" + limits + ") .read input")

	b.send("[value=reject]")
	b.await("You asked for", "1 of 3 files read", "limits.go:32-35", "build.md:13", "kept")
	has(t, p.seen("build.lead.revise.1", "brief"), "At shop/api/limits.go:30-33, which begins with `var limit30 = 30 // as agreed`:", "build.md:11, which reads `| refunds | 55 |`",
		"C2 is at shop/api/limits.go:30-33")
	has(t, p.read("aidlc/spaces/default/memory/project.md"), "Use cents.")
	has(t, b.eval(element("#at-thread-C2")+".previousElementSibling.innerText + "+element("#at-thread-C2")+".innerText"), "limit30 = 30", "are these needed?", "They stay.")
	has(t, b.eval(element("table + #at-thread-C1")+".innerText"), "per what?", "It is per day.")
	has(t, p.want(0, "status"), "You asked for", "The lead replies: They stay.")
	b.look("revised")
	b.send(".alert a")
	has(t, b.eval(element(":target")+".innerText"), "limit48 = 48")
	b.look("source")
}

func TestADecisionSaysWhichBoltsItRedoes(t *testing.T) {
	need(t, "chromium")
	p := swarm(t, "{name: api}, {name: web}", `build.*.revise.*) code ;;`, "check: 'true'")
	b := p.open()
	b.click("[value=reject]")
	b.await("say what should change")
	b.write("#words", "slower")
	b.await("Sends your words, and redoes all 3 units.")
	lacks(t, b.text(), "say what should change")
	b.send("[href*='unit=api'].chip")
	b.await("Sends your words, and redoes only api.", "It takes all 3 units, not only api.")
	b.send("[value=reject]")
	b.await("You asked for")
	equal(t, p.log("GATE_REJECTED")[0].Fields["Units"], "api")

	gate := p.status().Gate.ID
	p.person(0, "reject", "--unit", "web", "again")
	has(t, p.person(4, "approve", "--gate", gate), "That gate was closed: sent back in the terminal")
	b.awaitTrue("![undefined, '" + gate + "'].includes(document.getElementById('gate-id')?.innerText)")
	b.eval(element("#decision [name=gate]") + ".value = '" + gate + "'")
	b.click("[value=approve]")
	b.await("That gate was closed: sent back in the terminal. Nothing of yours was recorded")
}

func TestFailedBoltsCanBeRetriedWhileOthersRun(t *testing.T) {
	need(t, "chromium")
	p := swarm(t, "{name: a}, {name: b}, {name: slow}, {name: after, depends_on: [a]}", `build.[ab].lead.draft.1) exit 1 ;;
build.slow.*.draft.*) hold go; code ;;`, "check: 'true'", "retries: 0", "workers: 4")
	p.set(`notify: [sh, -c, 'echo "$0" >>` + p.probe + `/told']`)
	b := browse(t, p.serve("serve"))
	b.await("has failed for 2 units")
	until(t, "the notification", func() bool { return strings.Contains(p.read(p.probe+"/told"), "build has failed for") })
	equal(t, p.status().Status, "running")
	b.send("a.call")
	b.await("The other Bolts do not wait", "1 working", "1 stuck", "slow: lead draft")
	b.look("early")
	b.send("[name=rest]")
	b.await("4 done", "1 working")
	p.release("go")
	b.await("Gate: build")
	equal(t, strings.Count(p.steps(), "build.slow.lead.draft"), 1)
	equal(t, strings.Count(p.read(p.probe+"/told"), "has failed"), 1)
}

func TestStepsStayInSightWhenAnotherCannotLogIn(t *testing.T) {
	need(t, "chromium")
	need(t, "claude")
	othersRun, letFail := context.WithCancel(t.Context())
	defer letFail()
	refusing := &mockmodel.Model{Fail: func() int {
		<-othersRun.Done()
		return http.StatusUnauthorized
	}}
	p := newProject(t, `*.contribute.1) hold go; work ;;`, "plan mode: mob, support_agents: [ann, bob, cy, judge]").
		set("workers: 4", "agents: {judge: {harness: claude}}").mock(refusing)
	server := p.serve("serve")
	p.start("run", "make a shop")
	for _, agent := range []string{"ann", "bob", "cy"} {
		p.awaitHeld("plan." + agent + ".contribute.1")
	}
	letFail()
	b := browse(t, server)
	b.await("No new step can start")
	b.send("a.call")
	b.await("The steps under way go on", "To sign in")
	b.awaitTrue("document.querySelectorAll('.step.working').length == 3")
	b.look("stopping")
	b.send("a.follow")
	b.write("#note", "not now")
	b.send("#cancel button")
	b.awaitTrue("document.querySelectorAll('.step.working').length == 2")
	p.release("go")
	b.await("The work has stopped at")
	equal(t, b.count(".step.done"), "3")
	b.send("[href$=timeline]")
	b.await("cancelled the step of ann in the page", "not now")
}

func TestASwarmOfSixtyFitsAPhone(t *testing.T) {
	need(t, "chromium")
	units := "{name: broken}, {name: behind, depends_on: [broken]}, {name: held}, {name: after, depends_on: [held]}"
	for n := range 55 {
		units += fmt.Sprintf(", {name: part-%02d}", n)
	}
	p := swarm(t, units, `build.broken.*.draft.1) exit 1 ;;
build.held.*.draft.*) hold go; code ;;
build.part*.draft.*) code; report "{\"summary\": \"Built $CONDUCTOR_UNIT, as its design says.\"}" ;;`, "check: 'true'", "retries: 0", "workers: 6")
	b := p.open()
	b.await("60 units", "56 done", "1 stuck", "1 blocked")
	b.look("sixty")
	b.send("#totals .stuck")
	b.awaitTrue(`[...document.querySelectorAll('#units .bolt strong')].map(e => e.innerText) == 'behind'`)
	p.release("go")
	b.send("[name=rest]")
	b.await("Gate: build", "60 units done", "60 checks green")
	b.look("sixty gate")
	b.do(chromedp.EmulateViewport(390, 800))
	if height, _ := strconv.Atoi(b.eval("document.documentElement.scrollHeight")); height == 0 || height > 5000 {
		t.Errorf("the gate is %d pixels tall", height)
	}
	b.click("#files a")
	b.awaitTrue(element("#changes .file[open]"))
}

func TestATranscriptReadsAsWordsAndHoldsStill(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, `plan.*) say() { printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"},{"name":"Bash","input":{"command":"make %s"}}]}}\n' "$2" "$1"; }
  for n in $(seq 40); do say $n "Step **$n** is next."; done; await more; say more 'Now more.'; await last; say last 'The last.'; hold go; work ;;`, inline)
	server := p.serve("serve")
	p.start("run", "make a shop")
	b := browse(t, server)
	b.click("a.intent")
	b.send("a.follow")
	b.await("Step 40 is next.", "Bash make 40")
	lacks(t, b.text(), `"type"`)
	b.look("transcript")
	const transcript = "document.getElementById('transcript')"
	heldThrough := func(release, words string) {
		before := b.eval("[" + transcript + ".scrollTop, " + transcript + ".innerText, getSelection()]")
		p.release(release)
		b.awaitTrue(element("#raw") + ".textContent.includes('" + words + "')")
		equal(t, b.eval("["+transcript+".scrollTop, "+transcript+".innerText, getSelection()]"), before)
	}
	b.eval(transcript + ".scrollTop = 100")
	heldThrough("more", "Now more.")
	b.eval(transcript + ".scrollTop = 1e6")
	b.await("Bash make more")
	b.eval("getSelection().selectAllChildren(" + transcript + ".lastElementChild)")
	heldThrough("last", "The last.")
	b.eval("getSelection().removeAllRanges()")
	b.await("Bash make last")
}

func TestSteerShowsWhatAScopeWouldChange(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "", "plan mode: inline, scopes: [old, small, large]", "then mode: inline, scopes: [old, large]", "last mode: inline, scopes: [large]").withHistory()
	p.begin("--scope", "old")
	p.sh("sed -i 's/old, //' pack/stages/any/*.md")
	b := p.open()
	b.send("[href$=steer]")
	has(t, b.eval(element("#scope .offer:has(:checked)")+".innerText"), "old as it is", "plan\nthen")
	lacks(t, b.text(), "drops then", "Any reason\n")
	b.click("[name=scope][value=small]")
	b.await("drops then")
	b.write("#why-scope", "no time")
	b.look("scopes")
	b.send("#scope button")
	p.person(0, "park", "until Monday")
	b.send("[href$=timeline]")
	b.await("changed the scope from old to small by Dee Veloper in the page", "no time", "parked by Dee Veloper in the terminal", "until Monday")
}
