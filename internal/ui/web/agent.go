package web

import (
	"net/http"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// maxPrinted is how much of the end of a transcript is shown as it is, in bytes.
const maxPrinted = 256 << 10

// agent is one delegation, which may have ended.
type agent struct {
	ID   string
	Live *live.Delegation
	// Ended is what the record says of it.
	Ended      moment
	Happenings []harness.Happening
	// Raw is the end of all that it has printed, unless the happenings hold all of that.
	Raw string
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

func transcriptOf(intent record.Intent, id string) string {
	return ansi.Strip(live.Note(live.Transcript(intent, id)).String())
}

func fillAgent(v *view, intent *app.Intent, r *http.Request) error {
	a := &agent{ID: r.PathValue("id")}
	transcript := transcriptOf(intent.Intent, a.ID)
	if a.Happenings = harness.Retell(transcript); len(a.Happenings) != 1 || a.Happenings[0].Text != transcript {
		a.Raw = text.Tail(transcript, maxPrinted)
	}
	v.Name = "agent"
	v.Title = "Step " + a.ID
	v.Agent = a
	if at := slices.IndexFunc(v.Running, func(d live.Delegation) bool { return d.ID == a.ID }); at >= 0 {
		a.Live = &v.Running[at]
		v.Title = v.Running[at].Title()
		return nil
	}
	entries, err := intent.Entries()
	for _, entry := range entries {
		if entry.Get(audit.DelegationField) == a.ID && momentOf(entry).Delegation != "" {
			a.Ended = momentOf(entry)
			v.Title = a.Ended.Title
		}
	}
	return err
}
