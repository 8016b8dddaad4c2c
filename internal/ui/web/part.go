package web

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/app"
)

// A part is what an address asks to see of some changes.
type part struct {
	app.DiffOptions
	// Only is the one file that is shown, if the person has asked for that.
	Only string
	// Compares is true for all attempts of a contest, side by side.
	Compares bool
	// more are unchanged lines to show too, each as "FROM-TO:PATH".
	more []string
}

func partAskedFor(query url.Values) part {
	attempt, _ := strconv.Atoi(query.Get("attempt")) // Without one, the work itself is shown.
	return part{
		DiffOptions: app.DiffOptions{Unit: query.Get("unit"), LastRevision: query.Has("since"), Attempt: attempt},
		Only:        query.Get("file"), Compares: query.Has("compare"), more: query["more"],
	}
}

func (p part) query() url.Values {
	query := url.Values{}
	add := func(isAsked bool, name string, values ...string) {
		if isAsked {
			query[name] = values
		}
	}
	add(p.Unit != "", "unit", p.Unit)
	add(p.Only != "", "file", p.Only)
	add(p.LastRevision, "since", "1")
	add(p.Compares, "compare", "1")
	add(p.Attempt != 0, "attempt", strconv.Itoa(p.Attempt))
	add(len(p.more) > 0, "more", p.more...)
	return query
}

// IsAll reports whether the part is all of the changes.
func (p part) IsAll() bool { return p.DiffOptions == app.DiffOptions{} && p.Only == "" && !p.Compares }

func (d *diff) addressOf(p part) string {
	query := p.query()
	if len(query) > 0 && d.gate != "" {
		query.Set("gate", d.gate)
	}
	return strings.TrimSuffix(d.page+"?"+query.Encode(), "?") + "#code"
}

// Address returns the address of all files of one unit or of all, and perhaps of only their last revision.
func (d *diff) Address(unit string, lastRevision bool) string {
	return d.addressOf(part{DiffOptions: app.DiffOptions{Unit: unit, LastRevision: lastRevision}})
}

// AddressOfAttempt returns the address at which an attempt of a unit's contest is shown or, for 0, at which all are.
func (d *diff) AddressOfAttempt(unit string, number int) string {
	return d.addressOf(part{DiffOptions: app.DiffOptions{Unit: unit, Attempt: number}, Compares: number == 0})
}
