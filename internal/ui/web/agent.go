package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// maxPrinted is how much of the end of a transcript is shown, in bytes.
const maxPrinted = 256 << 10

// agent is one delegation, which may have ended.
type agent struct {
	ID                  string
	Live                *live.Delegation
	Activities, Printed string
}

// followed is a running job, with its files named as within the record.
type followed struct {
	live.Delegation
	Address string
	Doing   status.Doing
}

// Following makes a job of the intent's fit to show.
func (v *view) Following(d live.Delegation) followed {
	paths := layout.Paths{Space: v.Space, Name: v.Intent}
	d.Sees, d.Writes = paths.Within(d.Sees), paths.Within(d.Writes)
	return followed{d, v.Base + "/agent/" + d.ID, v.OfStep(d)}
}

func transcriptTail(intent record.Intent, id string) string {
	return ansi.Strip(text.Tail(live.Note(live.Transcript(intent, id)).String(), maxPrinted))
}

func fillAgent(v *view, intent *app.Intent, r *http.Request) error {
	a := &agent{ID: r.PathValue("id")}
	a.Printed, a.Activities = transcriptTail(intent.Intent, a.ID), text.Tail(live.ActivityLog(intent.Intent, a.ID).String(), maxPrinted)
	if !strings.HasPrefix(a.Printed, "{") && !strings.HasPrefix(a.Printed, "…") {
		a.Activities = "" // They only help where a program prints events, and not words.
	}
	v.Name = "agent"
	v.Title = "Step " + a.ID
	v.Agent = a
	if at := slices.IndexFunc(v.Running, func(d live.Delegation) bool { return d.ID == a.ID }); at >= 0 {
		a.Live = &v.Running[at]
		v.Title = v.Running[at].Title()
	}
	return nil
}
