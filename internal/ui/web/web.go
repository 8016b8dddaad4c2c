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
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

const (
	policy  = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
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
	p := &Page{project: project, settings: settings, address: address, token: rand.Text(), engines: map[record.Intent]*engine.Engine{}}
	p.views = template.Must(template.New("").Funcs(helpers).ParseFS(files, "templates/*.html"))
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", p.home)
	mux.HandleFunc("GET /events", p.events)
	for route, fill := range map[string]filler{"": fillNow, "/timeline": fillTimeline, "/audit": fillAudit, "/stage/{slug}": fillStage, "/file": fillFile} {
		mux.Handle("GET /intents/{space}/{name}"+route, p.show(fill))
	}
	mux.Handle("POST /intents/{space}/{name}/decide", p.act(decide))
	mux.Handle("POST /intents/{space}/{name}/answer", p.act(answer))
	p.routes = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxForm))
	return p
}

// Link signs a browser in.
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
	for name, value := range map[string]string{"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"} {
		w.Header().Set(name, value)
	}
	valid := func(token string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(p.token)) == 1 }
	// Cookies ignore the port, so each page has a name of its own.
	name := "conductor-" + text.Digest(p.project, p.address.String())[:8]
	cookie, err := r.Cookie(name)
	// Only a name can be made to point here by somebody else's DNS.
	switch host := (&url.URL{Host: r.Host}).Hostname(); {
	case host != "localhost" && net.ParseIP(host) == nil:
		http.Error(w, "Open this page by its IP address, or as localhost.", http.StatusForbidden)
	case r.Method == http.MethodGet && valid(r.URL.Query().Get("token")):
		http.SetCookie(w, &http.Cookie{Name: name, Value: p.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case err != nil || !valid(cookie.Value):
		http.Error(w, "Sign in with the link that `conductor serve` printed. It changes at each start.", http.StatusUnauthorized)
	default:
		p.routes.ServeHTTP(w, r)
	}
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
	if err == nil {
		p.engines[intent] = e
	}
	return e, err
}

// events tells a browser whenever anything that it could show has changed.
func (p *Page) events(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	ticker := time.NewTicker(400 * time.Millisecond)
	defer ticker.Stop()
	for last := ""; ; {
		if now := p.signs(); now != last {
			last = now
			_, _ = fmt.Fprintf(w, "data: %s\n\n", now)
			_ = http.NewResponseController(w).Flush()
		}
		select {
		case <-r.Context().Done():
			return
		case <-ticker.C:
		}
	}
}

func (p *Page) signs() string {
	var signs []string
	for _, intent := range record.List(p.project) {
		board, driven := live.Read(intent)
		signs = append(signs, fmt.Sprint(intent.Name, board.Delegations, driven))
		signs = append(signs, stamp.Of(intent.Abs(intent.Dir()+"/"+record.StateFile)).String())
		shards, _ := intent.List(intent.Dir() + "/audit") // Drawing the page reports what cannot be read.
		for _, shard := range shards {
			signs = append(signs, stamp.Of(intent.Abs(intent.Dir()+"/audit/"+shard)).String())
		}
	}
	return text.Digest(signs...)
}
