package web

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
)

// past is a stage that is not the one under way.
type past struct {
	Slug, State string
	InScope     bool
	// Decisions are what the person decided at the stage's gates, and the skip or the approval that has ended it is the last.
	Decisions []status.Decision
	Work      *status.Gate
}

func fillStage(v *view, intent *app.Intent, request *http.Request) error {
	slug, links := request.PathValue("slug"), linker{intent: intent}
	var contributions []string
	err := intent.Read(func(r *record.Record) error {
		row, found := r.State.Row(slug)
		if !found {
			return fmt.Errorf("this workflow has no such stage: %w", fs.ErrNotExist)
		}
		visit, err := r.Visit(slug)
		if err != nil {
			return err
		}
		v.Name = "stage"
		v.Title = slug
		v.Past = &past{Slug: slug, State: row.Mark.String(), InScope: row.Execute, Work: gate.Of(r.Snapshot(), row, visit).Summary()}
		if row.Mark != state.Awaiting { // These advise a decision, or tell what one would do.
			v.Past.Work.Notes = nil
			v.Past.Work.Replies = nil
			v.Past.Work.Commits = nil
		}
		contributions, links.source = r.Folder().Documents(r.Folder().StageDir(row, "")+"/contributions"), visit.Tip
		return nil
	})
	if err != nil {
		return err
	}
	v.Documents = links.documents(slices.Concat(v.Past.Work.Artifacts, contributions), false)
	code, err := intent.DiffOfStage(slug)
	v.Diff = (&diff{part: partAskedFor(request.URL.Query()), page: v.Base + "/stage/" + url.PathEscape(slug)}).read(intent, app.Diff{Code: code}, err)
	all, err := intent.Entries()
	for _, entry := range all {
		if d, isDecision := status.DecisionOf(entry); isDecision && entry.Concerns(slug) && entry.Event != audit.QuestionAnswered {
			v.Past.Decisions = append(v.Past.Decisions, d)
		}
	}
	return err
}

func fillSteer(v *view, intent *app.Intent, _ *http.Request) error {
	v.Name = "steer"
	v.Title = "Steer"
	v.Work.Replans = intent.Replans()
	err := intent.Read(func(r *record.Record) error {
		v.Work.noteCode(r)
		return nil
	})
	return cmp.Or(err, v.Work.noteShipping(intent))
}
