package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// awaitDiagrams waits until each has been drawn or refused, and returns how many were drawn.
func (b *tab) awaitDiagrams() string {
	b.Helper()
	b.awaitTrue(`[...document.querySelectorAll('iframe')].every(frame => frame.height || frame.scrollIntoView() && false)`)
	return b.eval("document.querySelectorAll('iframe').length")
}

func TestPageShowsAnArtifactAndRunsNothingOfIt(t *testing.T) {
	need(t, "chromium")
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Error("the page has called", r.URL) }))
	defer outside.Close()
	p := newProject(t, `then.*) cp "$PROBE/artifact" "$out" ;;`, inline, second)
	p.write(p.probe+"/artifact", strings.NewReplacer("~~~", "```", "OUT", outside.URL).Replace(`# 設計

これは**「重要」**です[^1]。See [the plan](../plan/plan.md#draft-by-lead) and [below](#図).

| 項目 | 説明 |
|---|---|
| 払い戻し | 三十日以内に<br>全額を返します |

<details><summary>More</summary>

<script>fetch("OUT/script")</script> <img src=OUT/img onerror="fetch('OUT/error')"> [go](javascript:fetch('OUT/link')) ![i](OUT/image)

</details></details>

## 図

~~~mermaid
%%{init: {"securityLevel": "loose", "themeCSS": "* { background: url(OUT/css) }"}}%%
graph LR
  A["</svg><script>fetch('OUT/label')</script><img src='OUT/in' onerror='location=&quot;OUT/nav&quot;'>"] <--> B --x C
  click B "OUT/click"
~~~

~~~mermaid
erDiagram
  BILL ||--|{ SHARE : has
~~~

~~~mermaid
graph nonsense --> ]
~~~

[^1]: A note.
`))
	p.begin()
	p.decide("approve")
	b := p.open()
	b.await("To have it drawn, run: conductor diagrams", "erDiagram")
	p.withMermaid()
	b.do(chromedp.Reload())
	equal(t, b.awaitDiagrams(), "2")
	b.await("since Mermaid cannot draw it")
	equal(t, b.eval(`['strong', 'td br', 'details:not(.source)', '.footnotes', 'script', 'img', '[href^=javascript]'].map(s => document.querySelectorAll('.prose ' + s).length)`),
		"1,1,1,1,0,0,0")
	equal(t, b.eval(`[...document.querySelectorAll('iframe')].map(frame => frame.contentDocument)`), ",")
	equal(t, b.eval(`[...document.querySelectorAll('.prose [href^="#"]')].every(a => document.getElementById(decodeURIComponent(a.hash.slice(1))))`), "true")
	b.look("artifact")
	b.send(".prose [href*='plan.md']")
	equal(t, b.eval(element(":target")+".innerText"), "draft by lead")
}

func TestEveryDiagramOfTheSamplesIsDrawn(t *testing.T) {
	need(t, "chromium")
	sample := given(t, "AIDLC_SAMPLES") + "/v8-in-construction/aidlc"
	p := newProject(t, "").withMermaid()
	must(t, os.CopyFS(p.dir+"/aidlc", os.DirFS(sample)))
	p.want(0, "archive")
	b := p.open()
	b.await("archived")
	intent, drawn := b.eval("location.href"), 0
	for file, content := range p.snapshot("aidlc") {
		if count := strings.Count(content, "```mermaid"); count > 0 {
			b.do(chromedp.Navigate(intent + "/file?path=" + url.QueryEscape(file[1:])))
			equal(t, b.awaitDiagrams(), fmt.Sprint(count))
			drawn += count
			b.look("sample " + file[strings.LastIndex(file, "/")+1:])
		}
	}
	equal(t, drawn > 0, true)
}

func TestPageShowsASwarmAndItsDiffs(t *testing.T) {
	need(t, "chromium")
	p := swarm(t, "{name: api}, {name: broken}, {name: slow-to-check-with-a-long-name}, {name: web, depends_on: [broken]}, {name: later}",
		`build.api.*.draft.*) code; seq 6000 >package-lock.json; printf 'package api\n\n// Add adds.\nfunc Add(a int) int { return a + 1 }\n' >zapi.go ;;
build.later.*.draft.*) hold go; code ;;`, "retries: 0", "workers: 2",
		`check: 'case $CONDUCTOR_UNIT in broken) echo "    a_test.go:7: got 2"; seq 5000; exit 1 ;; slow*) while [ ! -e $PROBE/go ]; do sleep 0.05; done ;; esac'`)
	b := p.open()
	b.await("6 units", "needs your answer", "1 failed", "1 stuck", "needs broken, which has failed", "slow-to-check-with-a-long-name: check", "later: lead draft")
	equal(t, b.eval(element(".failing")+".innerText"), "a_test.go:7: got 2")
	has(t, b.eval(element(".trouble details")+".textContent"), "got 2\n1\n2\n", "\n5000")
	b.look("swarm")
	p.release("go")
	b.await("needs your answer", "4 done")
	equal(t, b.eval(element(".question .failing")+".innerText"), "a_test.go:7: got 2")
	b.look("failure")
	b.click(".option:nth-of-type(2) input")
	b.send("#answer .primary")

	b.await("Gate: build")
	equal(t, b.eval(`[...document.querySelectorAll('#changes .file')].slice(-2).map(f => f.querySelector('summary').firstChild.data + f.open)`), "zapi.go true,package-lock.json false")
	equal(t, b.eval(element("[data-path='zapi.go'] .keyword")+".innerText"), "package")
	b.look("diff")
	b.send("[href$='&unit=later#code']")
	equal(t, b.eval(`[...document.querySelectorAll('.patch:has(button)')].map(p => p.dataset.path)`), "later.txt")
	b.send("[href$='#code'].chip")
	b.send(".rest a")
	equal(t, b.eval("document.querySelectorAll('.line').length"), "6000")
}

func TestPageHasAChangeReviewed(t *testing.T) {
	need(t, "chromium")
	p := newProject(t, "", inline).withHistory()
	p.sh("echo six >>app.txt")
	b := browse(t, p.serve("serve"))
	b.send("header [href$='/new']")
	b.write("#change", "HEAD")
	b.write("#agents", "lead, ann")
	b.send("[action$='/review'] button")
	b.await("Review HEAD", "The workflow is complete", "integrate by lead")
	b.look("review")
}

func TestPageShowsEachGateWholeAndLosesNoComment(t *testing.T) {
	need(t, "chromium")
	p := swarm(t, "{name: api}, {name: web}", `build.*.revise.*) code ;;`, "check: 'true'")
	b := p.open()
	b.await("Gate: build")
	b.click("[data-path='web.txt'] button")
	b.write(".comment textarea", "not this word")
	b.click("input[name=unit][value=api]")
	b.send("button[value=reject]")
	b.await("Last revision only")
	has(t, p.seen("build.web.lead.revise.1", "task"), "not this word")
	has(t, p.steps(), "build.api.lead.revise")

	// The tab stays on a part of this gate's code while the next gate opens.
	b.send("[href*='unit=api'].chip")
	const files = `[...document.querySelectorAll('.patch:has(button)')].map(p => p.dataset.path).filter(p => p.endsWith('.txt')).sort()`
	equal(t, b.eval(files), "api.txt")
	gate := p.status().Gate.ID
	p.person(0, "reject", "--unit", "web", "once more")
	b.awaitTrue("![undefined, '" + gate + "'].includes(document.getElementById('gate-id')?.innerText)")
	equal(t, b.eval(files), "api.txt,web.txt")
}
