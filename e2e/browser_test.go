package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/conductor/conductor/internal/ui/mermaid"
)

// A tab is headless Chromium, signed in to a project's page.
type tab struct {
	*testing.T
	ctx  context.Context
	link *url.URL
}

var signInLink = regexp.MustCompile(`https?://\S+token=\w+`)

func linkOf(server *child) *url.URL {
	server.p.Helper()
	server.await("token=")
	links := signInLink.FindAllString(server.output(), -1)
	link, err := url.Parse(links[len(links)-1])
	must(server.p.T, err)
	return link
}

func (p *project) serve(args ...string) *url.URL {
	return linkOf(p.start(append(args, "--http", "127.0.0.1:0")...))
}

// withMermaid gives the user the script that `conductor diagrams` has fetched for whoever runs the tests.
func (p *project) withMermaid() *project {
	script := mermaid.Find()
	if script == "" && os.Getenv("CI") == "" {
		p.Skip("Mermaid is not fetched; run `go run ./cmd/conductor diagrams`")
	}
	p.write(p.home+"/.cache/conductor/diagrams/"+filepath.Base(script), p.read(script))
	return p
}

// open serves the project, and opens its one intent.
func (p *project) open() *tab {
	b := browse(p.T, p.serve("serve"))
	b.click("a.intent")
	return b
}

func browse(t *testing.T, link *url.URL) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(need(t, "chromium")), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.WindowSize(1280, 800))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{t, ctx, link}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the page reads:", strings.Join(strings.Fields(b.text()), " "))
		}
		closeTab()
		stopBrowser()
	})
	b.do(chromedp.Navigate(link.String()))
	return b
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, actions...))
}

// eval returns "" while the page is loading.
func (b *tab) eval(script string) string {
	result, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
	return result
}

func (b *tab) text() string {
	return b.eval("document.readyState == 'complete' && document.body.innerText")
}

func (b *tab) awaitTrue(script string) {
	b.Helper()
	until(b.T, script, func() bool { return b.eval("document.readyState == 'complete' && !!("+script+")") == "true" })
}

func (b *tab) await(words ...string) {
	b.Helper()
	for _, part := range words {
		b.awaitTrue(fmt.Sprintf("document.body.innerText.includes(%q)", part))
	}
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (b *tab) click(selector string) {
	b.Helper()
	b.awaitTrue(element(selector) + " && !" + element(selector) + ".click()")
}

// send clicks a button, and waits for the page that follows.
func (b *tab) send(selector string) {
	b.Helper()
	b.awaitTrue(element(selector))
	b.eval("window.sent = true")
	b.click(selector)
	b.awaitTrue("!window.sent")
}

func (b *tab) write(selector, words string) {
	b.Helper()
	b.awaitTrue(element(selector) + " && !" + element(selector) + ".focus()")
	b.do(chromedp.KeyEvent(words))
}

// tabTo presses Tab until an element has the focus, and then types.
func (b *tab) tabTo(selector, keys string) {
	b.Helper()
	b.awaitTrue(element(selector))
	for presses := 0; b.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) != "true"; presses++ {
		b.do(chromedp.KeyEvent("\t"))
		if presses > 200 {
			b.Fatalf("the keyboard cannot reach %s", selector)
		}
	}
	b.do(chromedp.KeyEvent(keys))
}

// look holds the view, at a desk and on a phone, to axe-core's serious rules and to the screen's width.
// With PAGE_SHOTS set to a folder, it leaves pictures there, light and dark.
func (b *tab) look(name string) {
	b.Helper()
	axe, _ := os.ReadFile(os.Getenv("AXE_SCRIPT"))
	if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(axe)+";true")); err != nil || len(axe) == 0 && os.Getenv("CI") != "" {
		b.Fatal("AXE_SCRIPT must name axe.min.js in CI: ", err)
	}
	const faults = `window.axe ? axe.run({iframes: false, resultTypes: ['violations']}).then(r => r.violations.filter(v => ['serious', 'critical'].includes(v.impact))
		.map(v => v.id + ': ' + v.nodes[0].html + ' ' + v.nodes[0].failureSummary).join('\n')) : ''`
	shots := os.Getenv("PAGE_SHOTS")
	for _, screen := range []struct {
		width  int64
		scheme string
		always bool
	}{{390, "light", false}, {390, "dark", true}, {1280, "dark", false}, {1280, "light", true}} {
		if !screen.always && shots == "" {
			continue
		}
		b.do(chromedp.EmulateViewport(screen.width, 800))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		must(b.T, err)
		found := b.eval(faults) + b.eval("document.documentElement.scrollWidth > innerWidth ? 'it is wider than the screen' : ''")
		if found != "" {
			b.Errorf("%s at %d, %s: %s", name, screen.width, screen.scheme, found)
		}
		if shots != "" {
			place := b.eval("[scrollY, scrollTo(0, 0)][0]") // What sticks to the screen is drawn where that is.
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.eval("scrollTo(0, " + place + ")")
			must(b.T, err)
			must(b.T, os.WriteFile(fmt.Sprintf("%s/%s-%d-%s.png", shots, strings.ReplaceAll(name, " ", "-"), screen.width, screen.scheme), picture, 0o644))
		}
	}
}
