package web

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver/drivertest"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/audit"
)

func TestMain(m *testing.M) { drivertest.Main(m) }

var must = drivertest.Must

// A site is the page of a project with one intent, and a browser that has not signed in.
type site struct {
	*httptest.Server
	t      *testing.T
	page   *Page
	engine *engine.Engine
}

func newSite(t *testing.T) site {
	dir, settings := drivertest.Project(t, drivertest.WritePlan)
	s := site{Server: httptest.NewUnstartedServer(nil), t: t, engine: drivertest.Start(t, dir, settings)}
	server, err := app.NewServer(dir, app.ServeOptions{})
	must(t, err)
	s.page = New(server, s.Listener.Addr().(*net.TCPAddr), nil)
	t.Cleanup(s.page.Close)
	s.Config.Handler = s.page
	s.Start()
	t.Cleanup(s.Close)
	jar, err := cookiejar.New(nil)
	must(t, err)
	s.Client().Jar = jar
	return s
}

func (s site) want(url string, code int, words string) {
	s.t.Helper()
	response, err := s.Client().Get(url)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	if response.StatusCode != code || !strings.Contains(string(body), words) {
		s.t.Errorf("%s gives %d, want %d and %q:\n%s", url, response.StatusCode, code, words, body)
	}
}

func (s site) link() string {
	link, _, err := s.page.Link()
	must(s.t, err)
	return link
}

func TestEachViewIsShownAfterSigningIn(t *testing.T) {
	s := newSite(t)
	intent := s.URL + baseOf(s.engine.Intent)
	s.want(intent, http.StatusUnauthorized, "Sign in")
	s.want(s.link(), http.StatusOK, "make a shop")
	s.want(intent, http.StatusOK, "Working on plan")
	s.want(intent+"/timeline", http.StatusOK, "no agent")
	s.want(intent+"/audit?event=WORKFLOW_STARTED", http.StatusOK, "1 found")
	s.want(intent+"/stage/plan", http.StatusOK, "under way")
	s.want(intent+"/steer", http.StatusOK, "Skip plan")
	s.want(intent+"/agent/gone", http.StatusOK, "not running")
	s.want(s.URL+s.page.root+"/stats", http.StatusOK, "1 intent")
	s.want(s.URL+s.page.root+"/new", http.StatusOK, "Show the plan")
	s.want(intent+"/stage/other", http.StatusNotFound, "no such stage")
}

func TestEventsFollowTheRecord(t *testing.T) {
	s := newSite(t)
	s.want(s.link(), http.StatusOK, "make a shop")
	response, err := s.Client().Get(s.URL + s.page.root + "/events")
	must(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	next := func() string {
		for lines.Scan() {
			if data, found := strings.CutPrefix(lines.Text(), "data: "); found {
				return data
			}
		}
		t.Fatal("the events ended", lines.Err())
		return ""
	}

	before := next()
	must(t, s.engine.Log(audit.NewHumanTurn("chat")))
	if next() == before {
		t.Error("an event was repeated")
	}
}

func TestARefusalLinksToThePagesOwnControls(t *testing.T) {
	err := refusal.New("the agent wrote <b>`conductor approve`</b>; use %s, or else %s", next.ShipToBranch, next.Jump.With("plan"))
	v := &view{standing: standing{Base: "/intents/default/shop", Label: "shop"}}
	const want = "the agent wrote &lt;b&gt;`conductor approve`&lt;/b&gt;; " +
		`use <a href="/intents/default/shop/steer#shipping">Ship, with a branch in its options</a>, ` +
		`or else <a href="/intents/default/shop/stage/plan#jump">Do this stage</a>`
	if got := v.Advise(next.Of(err)); got != want {
		t.Errorf("got %s", got)
	}
}
