// Package web is the page in which a person reads and decides. It is rendered on the server, and loads nothing from elsewhere.
package web

import (
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxForm = 1 << 20
)

//go:embed static templates
var files embed.FS

// Page serves one project.
type Page struct {
	project  string
	settings configs.Settings
	address  *net.TCPAddr
	token    string
	routes   http.Handler
	views    *template.Template

	mu      sync.Mutex
	engines map[record.Intent]*engine.Engine
}

// New returns the page of a project, which is served at an address.
func New(project string, settings configs.Settings, address *net.TCPAddr) *Page {
	p := &Page{
		project:  project,
		settings: settings,
		address:  address,
		token:    rand.Text(),
		views:    template.Must(template.New("").Funcs(templateFuncs).ParseFS(files, "templates/*.html")),
		engines:  map[record.Intent]*engine.Engine{},
	}
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", p.home)
	mux.HandleFunc("GET /events", p.events)
	mux.Handle("GET /intents/{space}/{name}", p.show(fillNow))
	mux.Handle("GET /intents/{space}/{name}/timeline", p.show(fillTimeline))
	mux.Handle("GET /intents/{space}/{name}/audit", p.show(fillAudit))
	mux.Handle("GET /intents/{space}/{name}/stage/{slug}", p.show(fillStage))
	mux.Handle("GET /intents/{space}/{name}/file", p.show(fillFile))
	mux.Handle("POST /intents/{space}/{name}/decide", p.act(decide))
	mux.Handle("POST /intents/{space}/{name}/answer", p.act(answer))
	p.routes = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxForm))
	return p
}

// Link parts a browser in.
func (p *Page) Link() string {
	host := p.address.IP.String()
	if p.address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(p.address.Port)) + "/?token=" + p.token
}

// Close lets go of the records.
func (p *Page) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.engines {
		e.Close()
	}
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case !isAddressOrLocalhost(r.Host):
		http.Error(w, "Open this page by its IP address, or as localhost.", http.StatusForbidden)
	case r.Method == http.MethodGet && p.isToken(r.URL.Query().Get("token")):
		http.SetCookie(w, &http.Cookie{Name: p.cookieName(), Value: p.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case !p.signedIn(r):
		http.Error(w, "Sign in with the link that `conductor serve` printed. It changes at each start.", http.StatusUnauthorized)
	default:
		p.routes.ServeHTTP(w, r)
	}
}

// isAddressOrLocalhost rules out other names, which somebody else's DNS can be made to point here.
func isAddressOrLocalhost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return host == "localhost" || net.ParseIP(host) != nil
}

// cookieName differs for each page, since cookies ignore the port.
func (p *Page) cookieName() string {
	return "conductor-" + text.Digest(p.project, p.address.String())[:8]
}

func (p *Page) isToken(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(p.token)) == 1
}

func (p *Page) signedIn(r *http.Request) bool {
	cookie, err := r.Cookie(p.cookieName())
	return err == nil && p.isToken(cookie.Value)
}

// engine returns an intent's engine. It loads no pack, so that any record can be read.
func (p *Page) engine(intent record.Intent) (*engine.Engine, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The budget is the one setting that a person changes to make the work go on.
	if now, err := configs.Load(p.project); err == nil {
		p.settings.Budget = now.Budget
	}
	if e := p.engines[intent]; e != nil {
		e.SetBudget(p.settings.Budget)
		return e, nil
	}
	if !slices.Contains(record.List(p.project), intent) {
		return nil, fmt.Errorf("there is no intent %s: %w", intent.ID(), fs.ErrNotExist)
	}
	e, err := engine.Attach(intent, p.settings)
	if err != nil {
		return nil, err
	}
	p.engines[intent] = e
	return e, nil
}
