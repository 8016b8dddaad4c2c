package web

import (
	"fmt"
	"io/fs"
	"net/http"
	"slices"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/text"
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
	Decisions []decision
	Work      *status.Gate
}

func fillStage(v *view, intent *app.Intent, request *http.Request) error {
	slug := request.PathValue("slug")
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
		contributions := r.Folder().Documents(r.Folder().StageDir(row, "") + "/contributions")
		v.Documents = documents(r, slices.Concat(v.Past.Work.Artifacts, contributions))
		return nil
	})
	if err != nil {
		return err
	}
	code, err := intent.DiffOfStage(slug)
	v.Diff = diffAskedFor(intent.Intent, request.URL.EscapedPath(), request).read(code, "", err)
	all, err := entries(intent)
	for _, entry := range all {
		if d, isDecision := decisionOf(entry); isDecision && entry.Concerns(slug) && entry.Event != audit.QuestionAnswered {
			v.Past.Decisions = append(v.Past.Decisions, d)
		}
	}
	return err
}

func fillSteer(v *view, intent *app.Intent, _ *http.Request) error {
	v.Name = "steer"
	v.Title = "Steer"
	v.Work.Scopes = text.SortedSet(append(intent.Scopes(), v.Scope)) // The pack may lack the intent's own.
	return intent.Read(func(r *record.Record) error {
		v.Work.HasCode = hasCode(r)
		return nil
	})
}

func hasCode(r *record.Record) bool { return len(r.Ledger.Landings) > 0 || r.Ledger.Unlanded.To != "" }
