package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A tab is headless Chromium, signed in to a project's page.
type tab struct {
	*testing.T
	ctx  context.Context
	link *url.URL
}

func (p *project) serve(args ...string) *url.URL {
	server := p.start(append(args, "--http", "127.0.0.1:0")...)
	server.await("token=")
	link, err := url.Parse(regexp.MustCompile(`http://\S+`).FindString(server.output()))
	must(p.T, err)
	return link
}

func browse(t *testing.T, link *url.URL) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(need(t, "chromium")), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(time.Minute))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser() })
	b := &tab{t, ctx, link}
	b.do(chromedp.Navigate(link.String()))
	return b
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, actions...))
}

// eval returns "" while the page is loading.
func (b *tab) eval(script string) string {
	result, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	return result
}

func (b *tab) await(words string) {
	b.Helper()
	until(b.T, words, func() bool {
		return strings.Contains(b.eval("document.readyState == 'complete' && document.body.innerText"), words)
	})
}

// tabTo presses Tab until an element has the focus, and then types.
func (b *tab) tabTo(selector, keys string) {
	b.Helper()
	for presses := 0; b.eval("document.activeElement.matches(`"+selector+"`)") != "true"; presses++ {
		b.do(chromedp.KeyEvent("\t"))
		if presses > 200 {
			b.Fatalf("the keyboard cannot reach %s", selector)
		}
	}
	b.do(chromedp.KeyEvent(keys))
}

const hostile = `printf '%s\n' '| a | b |' '|---|---|' '| 1 | 2 |' '' '<script>window.ran = 1</script> <img src=x onerror="window.ran = 1"> [go](javascript:window.ran=1) ![i](/x)' '` + "```" + `mermaid' 'graph TD' 'A["</svg><script>window.ran = 1</script>"] --> B' '` + "```" + `' >"$out"`

func TestPageByKeyboardAlone(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, `
plan.*.draft.1) `+hostile+`; report '{"learnings": ["Use cents."]}' ;;
*.ann.contribute.*) hold go; positions 'OBJECT [judgment]: too <b>bold</b>' ;;
*.integrate.1) report '{"triage": [{"id": "ann-1", "as": "judgment", "reason": "bold sells"}]}' ;;`, "plan mode: mob, support_agents: [ann]", second).set("budget: {delegations: 1}")
	p.begin()
	b := browse(t, p.serve("serve"))
	b.tabTo("a.intent", "\r")
	b.await("The budget is spent")
	p.write("conductor.yaml", "pack: pack\n")
	b.await("Working on plan")
	b.await("contribute · working")
	b.await("Files: plan.md")
	p.release("go")

	b.await("too <b>bold</b>")
	has(t, b.eval("document.querySelector('.sides').innerText"), "bold sells")
	b.tabTo("[value=A]", " ")
	b.tabTo("form button", "\r")
	b.await("The person ruled: A. Follow the objection")
	equal(t, b.eval("[window.ran, ...['table', 'svg.diagram', 'script', 'img', '[href^=javascript]'].map(s => document.querySelectorAll('.prose ' + s).length)]"), ",1,1,0,0,0")
	b.await("<script>window.ran = 1</script>")

	b.tabTo("[value=reject]", "\r")
	b.await("write what should change")
	b.tabTo("#words", "shorter")
	b.tabTo("[value=reject]", "\r")
	b.await("What changed since you last saw it")
	equal(t, b.eval("document.querySelector('.patch .add').innerText"), "+## revise by lead")
	b.tabTo("[name=keep]", "K")
	b.tabTo("[value=approve]", "\r")
	b.await("Gate: then")
	equal(t, p.log("GATE_APPROVED")[0].Fields["Decided By"], "page")
	has(t, p.read("aidlc/spaces/default/memory/project.md"), "Use cents.")

	b.tabTo("[href$=timeline]", "\r")
	b.await("ann contribute")
	b.tabTo("[href$=audit]", "\r")
	b.await("newest first")
	b.tabTo("[name=q]", "shorter\r")
	b.await("2 found")
}

func TestPageRefusesStrangersAndStaleTabs(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "", inline)
	p.begin()
	old := p.status().Gate.ID
	p.decide("reject", "again")
	link, current := p.serve("serve"), p.status().Gate.ID
	route := "http://" + link.Host + "/intents/default/" + filepath.Base(p.record()) + "/decide"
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

	// A page on another port of the same host gets the cookie sent along, and must fail all the same.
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

func TestPageShowsAnEditedArtifactBeforeItTakesADecision(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "", inline)
	p.begin()
	b := browse(t, p.serve("serve"))
	b.tabTo("a.intent", "\r")
	b.await("draft by lead")
	// No live update may show the edit first.
	b.eval("events.close(), refreshed.then(() => document.body.append('no update is under way'))")
	b.await("no update is under way")
	p.write(p.artifact("plan"), "## Edited meanwhile\n")
	b.tabTo("[value=approve]", "\r")
	b.await("Edited meanwhile")
	equal(t, p.events("GATE_APPROVED"), "")
	b.tabTo("[value=approve]", "\r")
	until(t, "the approval", func() bool { return p.events("GATE_APPROVED") != "" })
}
