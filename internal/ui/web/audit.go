package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
)

const pageSize = 100

// A trail is one page of the audit, newest first.
type trail struct {
	Stage, Event, Search string
	Events               []audit.Event
	Rows                 []trailRow
	Total                int
	Newer, Older         string
}

type trailRow struct{ Time, Event, Details string }

func entries(e *engine.Engine) (all []audit.Entry, err error) {
	err = e.Read(func(r *record.Record) error {
		shards, err := r.Shards()
		all = audit.Merge(shards)
		return err
	})
	return all, err
}

func (t trail) matches(entry audit.Entry) bool {
	if t.Stage != "" && !entry.Concerns(t.Stage) {
		return false
	}
	if t.Event != "" && t.Event != string(entry.Event) {
		return false
	}
	return t.Search == "" || strings.Contains(strings.ToLower(entry.String()), strings.ToLower(t.Search))
}

func fillAudit(v *view, e *engine.Engine, r *http.Request) error {
	all, err := entries(e)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	t := trail{Stage: query.Get("stage"), Event: query.Get("event"), Search: query.Get("q")}
	from, _ := strconv.Atoi(query.Get("from"))
	events := map[audit.Event]bool{}
	for _, entry := range slices.Backward(all) {
		events[entry.Event] = true
		if !t.matches(entry) {
			continue
		}
		t.Total++
		if t.Total > from && len(t.Rows) < pageSize {
			t.Rows = append(t.Rows, trailRow{
				Time:    entry.Time.Format(time.DateTime),
				Event:   cmp.Or(string(entry.Event), entry.Heading()),
				Details: strings.ReplaceAll(status.Describe(entry), v.Record+"/", ""),
			})
		}
	}
	delete(events, "")
	t.Events = slices.Sorted(maps.Keys(events))
	link := func(from int) string {
		query.Set("from", strconv.Itoa(from))
		return v.Base + "/audit?" + query.Encode()
	}
	if from > 0 {
		t.Newer = link(max(from-pageSize, 0))
	}
	if from+pageSize < t.Total {
		t.Older = link(from + pageSize)
	}
	v.Name, v.Audit = "audit", t
	return nil
}
