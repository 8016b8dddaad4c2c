package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestPageSendsAllAnswers(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, `*.draft.1) report '{"questions": [{"text": "Which **units**?", "options": ["Euro", "Yen", "Pound"], "several": true}, {"text": "Why?"},
		{"text": "Who?", "options": ["Ann"]}, {"text": "When?", "options": ["Now", "Later"]}, {"text": "Where?", "assumed": "Here"}]}' ;;`, inline)
	p.begin()
	b := p.open()
	for _, choice := range []string{"[name='choice:Q1'][value=A]", "[name='choice:Q1'][value=C]", "[name='choice:Q3']", "[name='choice:Q4'][value=B]"} {
		b.click(choice)
	}
	b.click("#question-plan-Q4 .clear")
	equal(t, b.count("[name='choice:Q4']:checked"), "0")
	b.click("[name='choice:Q4'][value=B]")
	b.click("[name='choice:Q4'][value=A]")
	b.write("#words-Q2", "to sell")
	b.write("#words-Q3", "and Bob")
	b.write("#words-Q5", "never sent")
	equal(t, b.eval(element(".question strong")+".innerText"), "units")
	b.look("questions")
	p.person(0, "answer", "Q5=there")
	b.await("That question was answered", "never sent")
	b.do(chromedp.Reload())
	b.send("#answer .primary")
	b.await("Gate: plan")
	has(t, p.seen("plan.lead.draft.2", "brief"), "A. Euro; C. Pound", "to sell", "A. Ann (and Bob)", "A. Now", "there")
	lacks(t, p.seen("plan.lead.draft.2", "brief"), "B. Later")
}

func TestPageKeepsWhatIsTyped(t *testing.T) {
	need(t, "chromium")
	p := swarm(t, "{name: api}, {name: web}", `build.api.*.draft.*) code; report '{"learnings": ["Use cents."]}' ;;
*.revise.*) code ;;`, "check: 'true'")
	p.want(3, "run")
	server := p.start("serve", "--http", "127.0.0.1:0")
	b := browse(t, linkOf(server))
	b.click("a.intent")
	b.click("[data-path='api.txt'] button")
	b.do(chromedp.KeyEvent("this line"))
	b.click("[name=unit][value=api]")
	b.write("[name=keep]", "K")
	b.write("#words", "round up"+kb.ArrowLeft+kb.ArrowLeft)
	isKept := func() {
		t.Helper()
		b.awaitTrue("document.forms.decision")
		equal(t, b.eval(`['line:1:api.txt\tdraft', 'keep', 'words', 'unit'].map(name => new FormData(document.forms.decision).getAll(name))`), "this line,c1,round up,api")
	}

	const top = "document.activeElement.getBoundingClientRect().top"
	before := b.eval(top)
	p.write(p.path(p.status().Gate.Artifacts[0]), "## Edited by hand\n\nOne.\n\nTwo.\n\nThree.\n")
	b.await("Edited by hand")
	// A page scrolls by whole pixels, and text is laid out in fractions.
	equal(t, b.eval("[document.activeElement.id, document.activeElement.selectionStart, Math.abs("+top+" - "+before+") <= 1]"), "words,6,true")
	isKept()
	b.look("bolts")

	b.eval(element("[name=shown]") + ".value = 'what was shown before an edit'")
	b.click("[value=approve]")
	b.awaitTrue(element("#decision #problem"))
	equal(t, p.status().Gate != nil, true)
	isKept()

	b.send("[href$='unit=web#code']")
	b.await("Your comment on api.txt:1")
	isKept()

	server.interrupt()
	b.click("[value=reject]")
	b.await("did not answer", "Not connected")
	p.start("serve", "--http", b.link.Host)
	b.awaitTrue(element("#offline") + ".hidden")
	b.do(chromedp.Reload())
	isKept()

	p.person(0, "reject", "web: again")
	b.await("That gate was closed: sent back", "in the terminal", "Units: api", "Last revision only")
	b.look("unsent")
	b.click("[data-path='api.txt'] button")
	b.do(chromedp.KeyEvent("and more"))
	b.click(".carry")
	equal(t, b.eval(element(".comment textarea")+".value"), "this line\n\nand more")
	b.eval(element(".comment textarea") + ".value = 'this line'")
	isKept()
	b.eval("window.sent = true, document.querySelector('[value=reject]').click(), document.querySelector('[value=reject]').click()")
	b.awaitTrue("!window.sent")
	until(t, "the next gate", func() bool { return len(p.log("GATE_REJECTED")) == 2 && p.status().Gate != nil })
	lacks(t, p.steps(), "core.lead.revise")
	has(t, p.seen("build.api.lead.revise.1", "brief"), "round up", "this line")
	b.await("Your decision")
	lacks(t, b.text(), "not sent", "not recorded")
}

func TestTwoClicksAreOneDecision(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "", inline)
	p.begin()
	b := p.open()
	b.write("#words", "shorter")
	const twice = `Promise.all([1, 2].map(() => fetch(document.forms.decision.action, {method: 'POST',
		body: new URLSearchParams(new FormData(document.forms.decision, document.querySelector('[value=reject]')))}).then(r => r.status)))`
	equal(t, b.eval(twice), "200,200")
	equal(t, p.events("GATE_REJECTED"), "GATE_REJECTED")
}

func TestPageKeepsWordsForAStepThatEnds(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "plan.*) hold go; work ;;", inline, second)
	server := p.start("serve", "--http", "127.0.0.1:0")
	b := browse(t, linkOf(server))
	b.send("header [href$='/new']")
	b.write("#request", "make a shop")
	b.send(".primary")
	b.send("[href$='/stats']")
	b.eval("history.back()")
	b.await("Choose the size")
	b.send(".primary")
	b.send("a.follow")
	b.write("#note", "be brief")
	p.set("workers: 3")
	b.await("No new step starts")
	p.release("go")
	b.await("Your note for plan", "be brief")
	b.awaitTrue("!document.body.innerText.includes('No new step starts')")

	b.send("[href$=steer]")
	b.write("#why", "no need")
	until(t, "the gate", func() bool { return p.status().Gate != nil })
	p.person(0, "approve")
	b.await("Your reason for skipping plan was not sent", "no need")
}

func TestPageSharesADraftBetweenTabs(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "build.*) work; sed -i /two/d app.txt ;;", coding).set("check: 'true'")
	p.begin()
	b := p.open()
	b.awaitTrue("document.forms.decision")
	ctx, closeTab := chromedp.NewContext(b.ctx)
	defer closeTab()
	other := &tab{t, ctx, b.link}
	other.do(chromedp.Navigate(b.eval("location.href")))
	other.click(".del button")
	other.do(chromedp.KeyEvent("keep it"))
	b.awaitTrue(element(".comment textarea") + ".value == 'keep it'")
	b.send("[value=reject]")
	until(t, "the revision", func() bool { return strings.Contains(p.steps(), "revise") && p.status().Gate != nil })
	has(t, p.seen("build.lead.revise.1", "brief"), "At the removed line 2 of app.txt, which read `two`:\n> keep it")
}
