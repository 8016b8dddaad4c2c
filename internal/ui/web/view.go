package web

import (
	"bytes"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/stats"
	"github.com/conductor/conductor/internal/ui/mermaid"
	"github.com/conductor/conductor/internal/ui/prose"
	"github.com/conductor/conductor/internal/ui/signin"
	"github.com/conductor/conductor/topology"
)

// A view is what one template shows. Each fills in its own part.
type view struct {
	// Root is the path below which the page lies. It is empty for whoever is not signed in.
	Root string

	Name, Title, Project string
	// Problem is why something was refused, and Sent is the form that asked for it.
	Problem next.Advice
	Sent    url.Values
	// Mistake is what is wrong with the settings, and Changing whether new ones hold the work up.
	Mistake  error
	Changing bool
	// GetMermaid is the command that fetches it, if it is missing.
	GetMermaid string
	// Repositories are some of those within the project, for a new intent to choose among.
	Repositories []string

	// standing is set in every view of one intent.
	standing
	Documents []document
	Diff      *diff
	Review    review

	Waiting, Rest []row
	// Older counts the intents that the home leaves out, and AskFor is how many to ask for next.
	Older, AskFor int
	Stats         *stats.Stats
	Warnings      []string
	Plan          *plan
	Work          work
	Past          *past
	Agent         *agent
	Timeline      []moment
	Audit         trail
}

var templateFuncs = template.FuncMap{
	"advice":     withoutLinks,
	"clip":       text.Clip,
	"count":      text.Count,
	"base":       path.Base,
	"join":       strings.Join,
	"list":       text.List,
	"repository": code.RepositoryName,
	"visible":    text.Visible,
	"short":      text.ShortName,
	"tone":       toneOf,
	"digest":     text.Digest,
	"has":        slices.Contains[[]string],
	"markdown":   func(name, words string) template.HTML { return prose.Document{Path: name, Text: words}.HTML() },
	"unaccepted": func(all []topology.Dissent) [][]topology.Dissent { return pointsWhere(all, false) },
	"accepted":   func(all []topology.Dissent) [][]topology.Dissent { return pointsWhere(all, true) },
	"words":      func(slug string) string { return strings.ReplaceAll(slug, "-", " ") },
	"iso":        func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"local":      localTime,
	"zone":       func() string { return time.Now().Format("MST") },
	"fold":       fold,
	"unfold":     unfold,
	"fileID":     fileID,
	"legend":     func() string { return stats.Legend },
}

// localTime is in the zone of the machine that serves the page, as are the times within messages.
func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func pointsWhere(all []topology.Dissent, accepted bool) [][]topology.Dissent {
	return slices.DeleteFunc(topology.Points(all), func(point []topology.Dissent) bool {
		return (point[0].Outcome == topology.Accepted) != accepted
	})
}

func baseOf(intent record.Intent) string {
	return signin.Root(intent.Project) + "/intents/" + url.PathEscape(intent.Space) + "/" + url.PathEscape(intent.Name)
}

func (p *Page) render(w http.ResponseWriter, code int, v *view) {
	if code != http.StatusUnauthorized {
		v.Project = filepath.Base(p.project)
		v.Root = p.root
		state := p.server.State()
		v.Mistake = state.Mistake
		v.Changing = state.Changing
	}
	if v.Plan != nil {
		w.Header().Set("Cache-Control", "private, no-cache") // It answers a POST, so Back works only if the browser has kept it.
	}
	if mermaid.Find() == "" {
		v.GetMermaid = mermaid.Command
	}
	var page bytes.Buffer
	if err := p.views.ExecuteTemplate(&page, "page", v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = page.WriteTo(w)
}

// renderUnless shows an error in place of a view that could not be filled.
func (p *Page) renderUnless(err error, w http.ResponseWriter, code int, v *view) {
	switch {
	case err == nil:
		p.render(w, code, v)
	case errors.Is(err, fs.ErrNotExist):
		p.render(w, http.StatusNotFound, &view{Name: "problem", Problem: next.Advice{Text: strings.TrimSuffix(err.Error(), ": "+fs.ErrNotExist.Error())}})
	default:
		p.render(w, http.StatusInternalServerError, &view{Name: "problem", Problem: next.Of(err)})
	}
}

func (p *Page) showProject(fill func(*view, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &view{}
		p.renderUnless(fill(v, r), w, http.StatusOK, v)
	}
}

type filler func(*view, *app.Intent, *http.Request) error

func (p *Page) show(fill filler) http.HandlerFunc {
	return p.showProject(func(v *view, r *http.Request) error { return p.fillIntent(v, r, fill) })
}

func (p *Page) fillIntent(v *view, r *http.Request, fill filler) error {
	intent, err := p.intentOf(r)
	if err != nil {
		return err
	}
	return p.read(intent, func(e *app.Intent) error {
		err := intent.BetweenChanges(func() error {
			s, err := e.Status()
			if err == nil {
				v.standing = standing{status.StandingOf(intent, s), baseOf(intent), intent.ID()}
			}
			return err
		})
		if err != nil {
			return err
		}
		return fill(v, e, r)
	})
}
