package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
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

// shownOver is how many of the intents that are over the home lists at first, and how many times more each time that more are asked for.
const shownOver, moreOver = 20, 5

func (p *Page) fillHome(v *view, r *http.Request) error {
	v.Name = "home"
	open, over := record.Sift(p.project)
	asked, _ := strconv.Atoi(r.FormValue("latest")) // Most requests ask for none.
	if most := max(asked, shownOver); len(over) > most {
		slices.SortStableFunc(over, func(a, b record.Intent) int { return strings.Compare(b.Name, a.Name) }) // A name begins with its date.
		v.Older, v.AskFor, over = len(over)-most, most*moreOver, over[:most]
	}
	for _, r := range status.Inbox(append(open, over...), p.server.State().Project.Settings.Budget) {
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
