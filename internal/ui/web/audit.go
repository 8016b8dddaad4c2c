package web

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record"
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
	Number int
	At     time.Time
	// Heading is the event in words.
	Event, Heading, Stage string
	// Fields are what a reader wants first, and Technical the ids, hashes and figures. An entry without an event has only Prose.
	Fields, Technical []audit.Field
	Prose             string
	// Said are the objections, findings and reasons that the entry's fact holds.
	Said []string
}

var (
	technical = lazy.MustCompile(`^(Tokens|Duration|Worktree|Batch)|^(Worker|Tool|Kept As|Inputs|Strategy|Confidence|Bolt names)$|(ID|Fingerprint)$`)
	hashes    = lazy.MustCompile(`^[0-9a-f. ]{40,}$`)
)

func rowOf(r *record.Record, entry audit.Entry) trailRow {
	row := trailRow{At: entry.Time, Event: string(entry.Event), Heading: entry.Heading(), Stage: entry.Get(audit.StageField)}
	for _, field := range entry.Details() {
		if field.Value == entry.Get(field.Name) { // Otherwise the name is there twice.
			field.Value = entry.Words(field.Name)
		}
		field.Value = strings.ReplaceAll(field.Value, r.Dir()+"/", "")
		switch {
		case field.Value == "" || field.Name == audit.StageField:
		case technical().MatchString(field.Name) || hashes().MatchString(field.Value) || field.Value == r.Name:
			row.Technical = append(row.Technical, field)
		default:
			row.Fields = append(row.Fields, field)
		}
	}
	if len(row.Fields)+len(row.Technical) == 0 {
		row.Prose = entry.Prose()
	}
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
	parts := []string{localTime(row.At), row.Heading, row.Event, row.Stage, row.Prose}
	for _, field := range slices.Concat(row.Fields, row.Technical) {
		parts = append(parts, field.Name+": "+field.Value)
	}
	return strings.Contains(plain(text.Visible(strings.Join(append(parts, row.Said...), " "))), plain(words))
}

func fillAudit(v *view, e *app.Intent, request *http.Request) error {
	all, err := e.Entries()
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
