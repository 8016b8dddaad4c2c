package web

import (
	"net/http"
	"time"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
)

// standing is that of the intent which a view shows.
type standing struct {
	status.Standing
	Base, Label string
}

// A row is one of the inbox.
type row struct {
	status.Row
	Base  string
	Facts []string
	Cause next.Advice
}

func (p *Page) fillHome(v *view, _ *http.Request) error {
	v.Name = "home"
	for _, r := range status.Inbox(record.List(p.project), p.server.State().Project.Settings.Budget) {
		shown := row{Row: r, Base: baseOf(r.Of), Facts: r.Facts(time.Now()), Cause: next.Advice{Text: r.Note, Steps: r.Steps}}
		if r.Needs != "" {
			v.Waiting = append(v.Waiting, shown)
		} else {
			v.Rest = append(v.Rest, shown)
		}
	}
	return nil
}

func (p *Page) fillStats(v *view, _ *http.Request) error {
	v.Name = "stats"
	v.Title = "What pays"
	v.Stats, v.Warnings = status.Stats(record.List(p.project))
	return nil
}
