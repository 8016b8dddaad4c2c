package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/text"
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

type trailRow struct {
	// Number counts from the first entry, so it stays as new ones come.
	Number               int
	Time, Event, Details string
	// Said are the objections, findings and reasons that the entry's fact holds.
	Said []string
}

func entries(e *app.Intent) (all []audit.Entry, err error) {
	err = e.Read(func(r *record.Record) error {
		shards, err := r.Shards()
		all = audit.Merge(shards)
		return err
	})
	return all, err
}

func rowOf(r *record.Record, entry audit.Entry) trailRow {
	details := strings.ReplaceAll(status.DescribeInLines(entry), r.Dir()+"/", "")
	row := trailRow{Time: utc(entry.Time), Event: cmp.Or(string(entry.Event), entry.Heading()), Details: text.Visible(details)}
	if entry.Event != audit.SubagentCompleted || entry.Get(audit.FactField) == "" {
		return row
	}
	fact, err := r.Snapshot().Fact(entry.Get(audit.FactField))
	if err != nil || fact.Accepted == nil {
		return row // `doctor` names a fact that is lost.
	}
	for _, o := range fact.Accepted.Objections {
		row.Said = append(row.Said, "Objects: "+o.Text)
	}
	for _, t := range fact.Accepted.Report.Triage {
		row.Said = append(row.Said, "On "+t.ID+", "+t.As+": "+t.Reason)
	}
	for _, s := range fact.Accepted.Report.Stances {
		row.Said = append(row.Said, "On "+s.ID+", "+s.Stance+": "+s.Reason)
	}
	for _, finding := range fact.Accepted.Report.Findings {
		row.Said = append(row.Said, "Finds: "+finding)
	}
	return row
}

// has looks in the row as it is shown.
func (row trailRow) has(words string) bool {
	plain := func(s string) string { return strings.ToLower(text.Squeeze(s)) }
	return strings.Contains(plain(strings.Join(append([]string{row.Time, row.Event, row.Details}, row.Said...), " ")), plain(words))
}

func fillAudit(v *view, e *app.Intent, request *http.Request) error {
	all, err := entries(e)
	if err != nil {
		return err
	}
	query := request.URL.Query()
	t := trail{Stage: query.Get("stage"), Event: query.Get("event"), Search: query.Get("q")}
	from, _ := strconv.Atoi(query.Get("from"))
	err = e.Read(func(r *record.Record) error {
		t.gather(r, all, from)
		return nil
	})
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
	v.Name = "audit"
	v.Title = "Audit"
	v.Audit = t
	return err
}

func (t *trail) gather(r *record.Record, all []audit.Entry, from int) {
	events := map[audit.Event]bool{}
	for i, entry := range slices.Backward(all) {
		events[entry.Event] = true
		if t.Stage != "" && !entry.Concerns(t.Stage) || t.Event != "" && t.Event != string(entry.Event) || t.Search != "" && !rowOf(r, entry).has(t.Search) {
			continue
		}
		t.Total++
		if t.Total > from && len(t.Rows) < pageSize {
			row := rowOf(r, entry)
			row.Number = i
			t.Rows = append(t.Rows, row)
		}
	}
	delete(events, "")
	t.Events = slices.Sorted(maps.Keys(events))
}
