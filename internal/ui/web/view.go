package web

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/topology"
)

// A view is what one template shows. Each view fills in its own part.
type view struct {
	Name, Project string
	// Problem is why a decision was refused, and Words what the person had typed.
	Problem, Words string
	Intents        []intentItem

	*status.Status
	Base   string
	Driven bool

	Flow      [][]stepCard
	Running   []live.Delegation
	Graph     template.HTML
	Documents []document
	Changes   []patch
	Code      []patch
	Past      *status.Gate
	Title     string
	Timeline  []bar
	Audit     trail
}

type intentItem struct {
	*status.Status
	Base, Name, Problem string
}

type filler func(*view, *engine.Engine, *http.Request) error

var templateFuncs = template.FuncMap{
	"clip":       text.Clip,
	"count":      text.Count,
	"base":       path.Base,
	"join":       strings.Join,
	"visible":    text.Visible,
	"short":      text.ShortName,
	"offers":     func(g *status.Gate, option string) bool { return slices.Contains(g.Options, option) },
	"unaccepted": func(all []topology.Dissent) [][]topology.Dissent { return pointsWhere(all, false) },
	"accepted":   func(all []topology.Dissent) [][]topology.Dissent { return pointsWhere(all, true) },
	"words":      func(slug string) string { return strings.ReplaceAll(slug, "-", " ") },
}

func pointsWhere(all []topology.Dissent, accepted bool) [][]topology.Dissent {
	return slices.DeleteFunc(topology.Points(all), func(point []topology.Dissent) bool {
		return (point[0].Outcome == topology.Accepted) != accepted
	})
}

func baseOf(intent record.Intent) string {
	return "/intents/" + url.PathEscape(intent.Space) + "/" + url.PathEscape(intent.Name)
}

func (p *Page) render(w http.ResponseWriter, code int, v *view) {
	v.Project = filepath.Base(p.project)
	var page bytes.Buffer
	if err := p.views.ExecuteTemplate(&page, "page", v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = page.WriteTo(w)
}

func (p *Page) home(w http.ResponseWriter, _ *http.Request) {
	v := &view{Name: "home"}
	for _, intent := range slices.Backward(record.List(p.project)) {
		item := intentItem{Base: baseOf(intent), Name: intent.ID()}
		e, err := p.engine(intent)
		if err == nil {
			item.Status, err = status.Read(e)
		}
		if err != nil {
			item.Problem = err.Error()
		}
		v.Intents = append(v.Intents, item)
	}
	p.render(w, http.StatusOK, v)
}

// Waiting are the intents that need the person.
func (v *view) Waiting() []intentItem {
	var waiting []intentItem
	for _, item := range v.Intents {
		if item.Status != nil && item.WaitingFor != "" {
			waiting = append(waiting, item)
		}
	}
	return waiting
}

func (p *Page) intentOf(r *http.Request) record.Intent {
	return record.NewIntent(p.project, r.PathValue("space"), r.PathValue("name"))
}

func (p *Page) show(fill filler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { p.showIntent(w, r, http.StatusOK, &view{}, fill) }
}

func (p *Page) showIntent(w http.ResponseWriter, r *http.Request, code int, v *view, fill filler) {
	err := p.fillIntent(r, v, fill)
	switch {
	case err == nil:
		p.render(w, code, v)
	case errors.Is(err, fs.ErrNotExist):
		p.render(w, http.StatusNotFound, &view{Name: "problem", Problem: err.Error()})
	default:
		p.render(w, http.StatusInternalServerError, &view{Name: "problem", Problem: err.Error()})
	}
}

func (p *Page) fillIntent(r *http.Request, v *view, fill filler) error {
	e, err := p.engine(p.intentOf(r))
	if err != nil {
		return err
	}
	v.Base = baseOf(e.Intent)
	v.Status, err = status.Read(e)
	if err != nil {
		return err
	}
	return fill(v, e, r)
}

func fillStage(v *view, e *engine.Engine, request *http.Request) error {
	return e.Read(func(r *record.Record) error {
		row, found := r.State.Row(request.PathValue("slug"))
		if !found {
			return fmt.Errorf("this workflow has no such stage: %w", fs.ErrNotExist)
		}
		visit, err := r.Visit(row.Slug)
		if err != nil {
			return err
		}
		v.Name, v.Title = "stage", row.Slug
		v.Past = gate.Of(r.Snapshot(), row, visit).Summary()
		contributions := r.Folder().Documents(r.Folder().StageDir(row, "") + "/contributions")
		v.Documents = documents(r, slices.Concat(v.Past.Artifacts, contributions))
		return nil
	})
}

func fillFile(v *view, e *engine.Engine, request *http.Request) error {
	return e.Read(func(r *record.Record) error {
		file := request.FormValue("path")
		_, exists := r.Read(file)
		inSpace := strings.HasPrefix(file, r.SpaceDir()+"/")
		hiddenOrAbove := strings.Contains(file, "/.")
		if !exists || !inSpace || hiddenOrAbove {
			return fmt.Errorf("the record has no such document: %w", fs.ErrNotExist)
		}
		v.Name, v.Title = "stage", path.Base(file)
		v.Documents = documents(r, []string{file})
		return nil
	})
}
