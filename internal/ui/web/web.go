// Package web is the page in which a person works. It is rendered on the server, and loads nothing from elsewhere.
package web

import (
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/mermaid"
	"github.com/conductor/conductor/internal/ui/signin"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// framePolicy leaves Mermaid no origin, and no way to load or to send anything.
	framePolicy = "sandbox allow-scripts; default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; " +
		"form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
	maxForm = 1 << 20
)

//go:embed static templates
var files embed.FS

// Page serves one project.
type Page struct {
	server  *app.Server
	project string
	root    string
	address *net.TCPAddr
	// public is where a proxy offers the page, or nil.
	public *url.URL
	tokens signin.Tokens
	// open needs no sign-in.
	open, routes *http.ServeMux
	guard        *http.CrossOriginProtection
	views        *template.Template
	last         lastAction
	readers      readers

	mu    sync.Mutex
	token string
}

// New returns the page of a server's project, which listens at an address. public may be nil.
func New(server *app.Server, address *net.TCPAddr, public *url.URL) *Page {
	project := server.State().Project.Dir
	p := &Page{
		project: project, root: signin.Root(project), server: server, address: address, public: public, tokens: signin.Tokens{Project: project},
		open: http.NewServeMux(), routes: http.NewServeMux(), guard: http.NewCrossOriginProtection(),
		views: template.Must(template.New("").Funcs(templateFuncs).ParseFS(files, "templates/*.html")),
	}
	if public != nil {
		_ = p.guard.AddTrustedOrigin(public.String()) // It has a scheme and a host alone.
	}
	p.open.Handle("GET /static/", http.FileServerFS(files))
	p.open.HandleFunc("GET /static/diagram.html", serveFrame)
	p.open.HandleFunc("GET /static/mermaid.js", serveMermaid)
	p.open.HandleFunc("/", p.admit)
	p.addRoutes()
	return p
}

func (p *Page) addRoutes() {
	const intent = "/intents/{space}/{name}"
	p.routes.HandleFunc("GET /events", p.events)
	p.routes.Handle("GET /{$}", p.showProject(p.fillHome))
	p.routes.Handle("GET /stats", p.showProject(p.fillStats))
	p.routes.Handle("GET /new", p.showProject(p.fillNew))
	p.routes.Handle("POST /new", p.showProject(p.fillPlan))
	p.routes.Handle("POST /start", p.submit(p.start))
	p.routes.Handle("POST /review", p.submit(p.review))
	p.routes.Handle("POST /sign-out", p.submit(p.signOut))
	p.routes.Handle("GET "+intent+"/outcome", p.tell(outcome))
	p.routes.Handle("GET "+intent+"/patch", p.tell(wholePatch))
	p.routes.Handle("POST "+intent+"/outlook", p.tell(outlook))
	for path, fill := range map[string]filler{
		"": fillNow, "/timeline": fillTimeline, "/audit": fillAudit, "/stage/{slug}": fillStage, "/file": fillFile, "/agent/{id}": fillAgent,
		"/steer": fillSteer, "/source": fillSource,
	} {
		p.routes.Handle("GET "+intent+path, p.show(fill))
	}
	for path, do := range actions {
		p.routes.Handle("POST "+intent+"/"+path, p.submit(p.onIntent(do)))
	}
}

func serveFrame(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", framePolicy)
	http.ServeFileFS(w, r, files, "static/diagram.html")
}

func serveMermaid(w http.ResponseWriter, r *http.Request) {
	file := mermaid.Find()
	if file == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache") // A browser may keep it, and asks whether it has changed.
	http.ServeFile(w, r, file)
}

// Close lets go of the records.
func (p *Page) Close() { p.readers.closeIdle(0) }

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	if !p.isOwnHost(r.Host) {
		http.Error(w, "Open this page by its IP address or as localhost, or give `conductor serve --url` this name.", http.StatusForbidden)
		return
	}
	p.guard.Handler(http.MaxBytesHandler(p.open, maxForm)).ServeHTTP(w, r)
}

// intentOf returns the intent that a path names, if the project has it.
func (p *Page) intentOf(r *http.Request) (record.Intent, error) {
	intent, found := record.Lookup(p.project, r.PathValue("space"), r.PathValue("name"))
	if !found {
		return intent, fmt.Errorf("there is no intent %s: %w", intent.ID(), fs.ErrNotExist)
	}
	return intent, nil
}

// read calls show with an intent, which is open only for that call.
func (p *Page) read(intent record.Intent, show func(*app.Intent) error) error {
	return p.readers.with(p.server.State().Project, intent, show)
}
