package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
	"github.com/conductor/conductor/internal/ui/signin"
)

func TestAWholeJobByKeyboardAlone(t *testing.T) {
	need(t, "chromium")
	h := newHosted(t, forge.GitHub, `plan.lead.draft.1) echo 'Reading app.txt'; hold never ;;
plan.*.draft.*) work; report '{"learnings": ["Use cents."]}' ;;
*.ann.contribute.*) positions 'OBJECT [judgment]: too <b>bold</b>' ;;
*.integrate.1) report '{"triage": [{"id": "ann-1", "as": "judgment", "reason": "bold sells"}]}' ;;
`, "plan mode: mob, support_agents: [ann], scopes: [feature]", building+", scopes: [quick, feature]")
	ticket := h.host.OpenTicket(forgetest.Maintainer, "The second line is quiet", "It should shout.")
	h.set(fmt.Sprintf(`notify: [sh, -c, 'echo "$0" >>%s/told']`, h.probe))
	b := browse(t, h.serve("serve"))
	b.tabTo("header [href$='/new']", "\r")
	b.tabTo("#ticket", fmt.Sprint(ticket))
	b.look("new")
	b.tabTo("#ticket", "\r")
	b.await("It should shout.", "2 calls, 1 gate", "5 calls, 2 gates")
	b.look("plan")
	equal(t, h.steps(), "")
	b.tabTo(".primary", "\r")

	b.await("draft · working", "Writes: inception/plan/plan.md")
	b.look("working")
	b.tabTo("a.follow", "\r")
	b.await("Reading app.txt")
	b.look("agent")
	b.tabTo("#note", "be brief")
	b.tabTo("#cancel button", "\r")
	b.await("too <b>bold</b>", "bold sells")
	has(t, h.seen("plan.lead.draft.2", "brief"), "be brief")
	b.look("ruling")
	b.tabTo("[value=A]", " ")
	b.tabTo("#answer button", "\r")

	b.await("The person ruled: A. Follow the objection")
	has(t, h.read(h.probe+"/told"), "has 1 open question "+b.eval("location.origin + location.pathname"))
	b.tabTo("#question", "why?")
	b.tabTo("#ask button", "\r")
	b.await("It seemed best.")
	b.tabTo("[name=keep]", "K")
	b.tabTo("[value=approve]", "\r")
	b.await("Gate: build")
	has(t, h.read("aidlc/spaces/default/memory/project.md"), "Use cents.")

	b.tabTo("[value=reject]", "\r")
	b.await("say what should change")
	b.tabTo(".patch button", kb.ArrowDown+kb.ArrowDown+kb.Enter)
	b.do(chromedp.KeyEvent("louder"))
	b.look("gate")
	b.tabTo("[value=reject]", "\r")
	b.await("Last revision only")
	has(t, h.seen("build.lead.revise.1", "brief"), "At app.txt:2, which reads `TWO`:\n> louder")
	b.tabTo("[value=approve]", "\r")
	b.await("The workflow is complete")
	b.tabTo("#shipping .primary", "\r")
	b.await("Bring back its review")
	b.look("shipped")
	equal(t, h.onForge("git log --format=%an origin/main..$B"), "Dee Veloper")
	equal(t, h.log("GATE_APPROVED")[0].Fields["Decided By"], "page")

	h.host.CommentOnLine(forgetest.Maintainer, h.request().Number, "app.txt", 2, "One more.")
	b.tabTo("#shipping .primary", "\r")
	b.await("Replies that approval posts")
	b.await("Pushes the code to its pull request. It posts the replies.")
	b.look("round")
	b.tabTo("[value=approve]", "\r")
	until(t, "the reply", func() bool { return len(h.ours()) == 1 })
	b.send("[href$=timeline]")
	b.await("a round of review begins", "1 comment by "+forgetest.Maintainer)
	lacks(t, b.text(), "reopened")
	b.tabTo("[href$='/stats']", "\r")
	b.await("Gates rejected: 1 of 4")
	b.look("stats")
}

func TestPageSteers(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "build.*) code ;;", inline, "then mode: inline", coding+", phase: construction").set("check: 'true'").withHistory()
	p.begin()
	b := p.open()
	b.write("#words", "good, but mind the cents")
	b.send("[value=approve]")
	b.await("Gate: then")
	steer := func(form, words string) {
		b.send("[href$=steer]")
		if words != "" {
			b.write(form+" textarea", words)
		}
		b.send(form + " button")
	}
	steer("#skip-then", "there is no UI")
	b.await("Gate: build")
	b.send("[href$=steer]")
	b.look("steer")
	steer("#pause", "")
	b.await("Parked at build")
	b.send("#parked button")
	steer("#archive", "not now")
	b.await("This intent is archived", "the stage build, unfinished")
	b.look("archived")
	b.send("#archived button")
	b.send("[value=approve]")
	b.send("[formaction$=commit]")
	b.await("Made 1 commit on main")
	b.do(chromedp.Reload())
	b.await("Committed in this clone at", "The branch main is at")

	b.send("[href$='/stage/then']")
	b.await("Skipped by Dee Veloper in the page", "there is no UI", "Nobody has approved")
	b.look("skipped")
	b.send("[href$='/stage/build']")
	b.await("Approved by Dee Veloper in the page", "code.txt")
	b.look("finished")
	p.write(p.artifact("plan"), "## Changed since\n")
	b.send("[href$='/stage/plan']")
	b.await("good, but mind the cents", "Changed since")
	lacks(t, b.text(), "Reject the work", "Request changes")
	b.write("#amend #words", "add refunds")
	b.write("#with", "A LOG")
	b.send("#amend button")
	b.await("Gate: plan", "You asked for\nadd refunds")
	has(t, p.seen("plan.lead.revise.1", "content"), "A LOG")

	b.send("[href$=timeline]")
	equal(t, b.eval(`[...document.querySelectorAll('.moment')].map(m => m.querySelector('time[datetime]') && m.querySelector('a, strong').innerText.split(' by ')[0]).join('; ')`),
		"lead draft; the gate opens; approved; lead draft; the gate opens; skipped; lead draft; check: green; the gate opens; parked; resumed; archived; resumed; "+
			"approved; Committed in this clone; amended; lead revise; the gate opens")
	b.look("timeline")
}

func TestPageSaysWhyTheWorkHasStopped(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "", inline, second).set("budget: {delegations: 1}")
	p.begin()
	p.person(0, "approve")
	b := browse(t, p.serve("serve"))
	b.await("The budget is spent", "Raise budget in conductor.yaml")
	p.write("conductor.yaml", "pack: pack\nharness: gone\nharnesses: {gone: {command: [no-such-program]}}\n")
	b.await("The work has stopped", "no-such-program")
	lacks(t, b.text(), "running", "Nothing needs you")
	b.look("home")
	b.send("a.call")
	b.await("Try again", "no-such-program")
	lacks(t, b.text(), "running", "Working on")
	p.write("conductor.yaml", "pack: pack\nharnes: test\n")
	b.await("The settings have a mistake", `did you mean "harness"`)
	b.look("stopped")
	p.write("conductor.yaml", "pack: pack\n")
	b.await("Gate: then")
	lacks(t, b.text(), "mistake")
}

func TestPageSearchesTheAuditAsItIsShown(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, `*.ann.contribute.*) positions 'OBJECT [knowledge]: Refunds are missing.' ;;`, "plan mode: mob, support_agents: [ann]")
	p.begin()
	p.decide("reject", "shorter,\nand plainer")
	p.decide("reject", `as in C:\new\notes`)
	b := p.open()
	b.send("[href$=audit]")
	b.look("audit")
	for _, words := range []string{"refunds are MISSING", "Feedback: shorter, and plainer Decided By", "Agent Type: ann", `in C:\new\notes`} {
		b.send("[href$=audit]")
		b.write("[name=q]", words)
		b.send("#filters button")
		lacks(t, b.text(), "\n0 found")
		has(t, b.text(), " found")
	}
}

func TestTheDemoFollowsTheRuling(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "")
	b := browse(t, p.serve("demo", "--serve", "tour"))
	b.click("a.intent")
	for _, stage := range []string{"survey", "requirements"} {
		b.await("Gate: " + stage)
		b.send("[value=approve]")
	}
	b.await("Keep the draft")
	b.click("[value=B]")
	b.send("#answer button")
	b.await("Gate: stories")
	b.look("dissent")
	b.send("[value=approve]")
	b.await("Gate: code")
	b.send("[value=approve]")
	equal(t, p.sh("sh tour/split.sh 10000 3 | xargs"), "3333 3333 3334")
}

func TestTheSwarmDemoOpensOnAGreenCheck(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "")
	b := browse(t, p.serve("demo", "--swarm", "--serve", "swarm"))
	b.click("a.intent")
	b.await("Gate: units")
	lacks(t, b.text(), " red")
	b.send("[value=approve]")
	b.await("Gate: build")
	has(t, b.text(), "check green")
	lacks(t, b.text(), " red")
}

func TestASignInOutlivesARestartUntilItIsRevoked(t *testing.T) {
	p := newProject(t, "", inline)
	p.begin()
	var behind *url.URL
	front := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(behind) }})
	defer front.Close()
	client := front.Client()
	client.Jar, _ = cookiejar.New(nil)
	status := func(method, address string) int {
		request, err := http.NewRequest(method, address, nil)
		must(t, err)
		request.Header.Set("Origin", front.URL)
		response, err := client.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	serve := func() *child {
		behind = &url.URL{Scheme: "http", Host: unusedAddress()}
		server := p.start("serve", "--http", behind.Host, "--url", front.URL)
		server.await(front.URL + "/?token=")
		return server
	}
	server := serve()
	first := linkOf(server).String()
	equal(t, status("GET", first), 200)
	server.interrupt()
	server = serve()
	equal(t, status("POST", front.URL+signin.Root(p.dir)+"/intents/default/"+filepath.Base(p.record())+"/park"), 200)
	equal(t, p.status().Status, "parked")

	second := linkOf(server).String()
	p.want(0, "serve", "--revoke")
	equal(t, [3]int{status("GET", front.URL+signin.Root(p.dir)+"/"), status("GET", first), status("GET", second)}, [3]int{401, 401, 401})
	until(t, "a new link", func() bool { return linkOf(server).String() != second })
	equal(t, status("GET", linkOf(server).String()), 200)
	has(t, p.want(2, "serve", "--url", "https://example.com/conductor"), "no path")
}

func unusedAddress() string {
	server := httptest.NewServer(nil)
	defer server.Close()
	return server.Listener.Addr().String()
}

func TestPageRefusesStrangersAndStaleTabs(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "", inline)
	p.begin()
	old := p.status().Gate.ID
	p.decide("reject", "again")
	link, current := p.serve("serve"), p.status().Gate.ID
	route := "http://" + link.Host + signin.Root(p.dir) + "/intents/default/" + filepath.Base(p.record()) + "/decide"
	jar, _ := cookiejar.New(nil)
	signedIn := &http.Client{Jar: jar}
	response, err := signedIn.Get(link.String())
	must(t, err)
	must(t, response.Body.Close())
	post := func(client *http.Client, gate, origin, host string) int {
		request, _ := http.NewRequest(http.MethodPost, route, strings.NewReader("decision=approve&gate="+gate))
		request.Host, request.Header = host, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {origin}}
		response, err := client.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	own := "http://" + link.Host
	equal(t, []int{
		post(http.DefaultClient, current, own, ""), post(signedIn, current, "http://127.0.0.1:1", ""), post(signedIn, current, "http://rebound.test", "rebound.test"),
		post(signedIn, old, own, ""), post(signedIn, "", own, ""),
	}, []int{401, 403, 403, 409, 409})

	// A page on another port of the same host must fail, even if it knows the path.
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<html><form method="post" action="%s"><input name="gate" value="%s"><button name="decision" value="approve">Win</button></form>`, route, current)
	}))
	defer stranger.Close()
	b := browse(t, link)
	b.do(chromedp.Navigate(stranger.URL))
	b.tabTo("button", "\r")
	b.await("cross-origin")
	equal(t, p.events("GATE_APPROVED"), "")
	equal(t, post(signedIn, current, own, ""), 200)
}

func TestTheSignInGoesToNoOtherPort(t *testing.T) {
	p := newProject(t, "", inline)
	p.begin()
	link := p.serve("serve")
	var sent atomic.Value
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.CompareAndSwap(nil, fmt.Sprint(r.Header))
		_, _ = io.WriteString(w, "<html><main>Another server</main>")
	}))
	defer other.Close()
	b := browse(t, link)
	b.await("make a shop")
	b.do(chromedp.Navigate(other.URL + "/intents/"))
	lacks(t, sent.Load().(string), "Cookie", signin.Root(p.dir))
	b.do(chromedp.Navigate("http://" + link.Host + "/new")) // A bookmark without the page's path still leads there.
	b.await("Show the plan")
}
