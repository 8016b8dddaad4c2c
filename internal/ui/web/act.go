package web

import (
	"errors"
	"net/http"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

var inPage = app.Person{Via: "page"}

// An action is what a form asks of an intent.
type action struct {
	do func(*app.Intent, *http.Request) error
	// then is the place in the intent's page that shows what became of it.
	then        string
	needsNoPack bool
}

// actions are by the last part of their path.
var actions = map[string]action{
	"decide":    {do: decide},
	"answer":    {do: answer},
	"reword":    {do: reword, then: "#outward"},
	"ask":       {do: ask, then: "#asked"},
	"cancel":    {do: cancel},
	"skip":      {do: skip},
	"amend":     {do: amend},
	"resume":    {do: resume},
	"ship":      {do: shipCode},
	"sync":      {do: syncReview},
	"commit":    {do: commit},
	"jump":      {do: jump},
	"undo":      {do: undoLanding, needsNoPack: true},
	"park":      {do: func(intent *app.Intent, r *http.Request) error { return intent.Park(inPage, formText(r, "words")) }},
	"archive":   {do: archive, needsNoPack: true},
	"unarchive": {do: func(intent *app.Intent, _ *http.Request) error { return intent.Unarchive(inPage) }, needsNoPack: true},
}

func ask(intent *app.Intent, r *http.Request) error {
	_, err := intent.Ask(app.AskOptions{Gate: formText(r, "gate"), Unit: formText(r, "unit"), Question: formText(r, "words")})
	return err
}

func reword(intent *app.Intent, r *http.Request) error {
	return intent.Reword(app.RewordOptions{Person: inPage, Gate: formText(r, "gate"), Unit: formText(r, "commit"), Message: formText(r, "words")})
}

func cancel(intent *app.Intent, r *http.Request) error {
	return intent.Cancel(inPage, requiredField(r, "id"), formText(r, "words"))
}

func skip(intent *app.Intent, r *http.Request) error {
	return intent.Skip(app.SkipOptions{Person: inPage, Stage: requiredField(r, "stage"), Reason: formText(r, "words")})
}

func amend(intent *app.Intent, r *http.Request) error {
	return intent.Amend(app.AmendOptions{
		Person: inPage, Stage: formText(r, "stage"), Words: formText(r, "words"), Units: r.PostForm["unit"], Pasted: formText(r, "with"),
	})
}

func jump(intent *app.Intent, r *http.Request) error {
	return intent.Jump(app.JumpOptions{Person: inPage, Stage: requiredField(r, "stage")})
}

func undoLanding(intent *app.Intent, _ *http.Request) error {
	_, err := intent.UndoLanding()
	return err
}

func resume(intent *app.Intent, r *http.Request) error {
	return intent.Resume(app.ResumeOptions{Person: inPage, Scope: formText(r, "scope"), Reason: formText(r, "words")})
}

func archive(intent *app.Intent, r *http.Request) error {
	_, err := intent.Archive(app.ArchiveOptions{Person: inPage, Reason: formText(r, "words")})
	return err
}

func shipOptionsOf(r *http.Request) app.ShipOptions {
	options := pull.Options{
		Draft: formText(r, "draft") != "", Branch: formText(r, "branch"), Into: formText(r, "base"),
		WithMine: formText(r, "with-mine") != "", AsIs: formText(r, "as-is") != "",
	}
	return app.ShipOptions{Person: inPage, Options: options}
}

// keepingNews calls do, and keeps the lines that it says as the intent's news, for the page to show.
func keepingNews(intent *app.Intent, do func(say func(string)) error) error {
	var news next.Advice
	if err := do(func(line string) { news.Add(next.Read(line)) }); err != nil {
		return err
	}
	live.News(intent.Intent).Set(news)
	return nil
}

func shipCode(intent *app.Intent, r *http.Request) error {
	return keepingNews(intent, func(say func(string)) error { return intent.Ship(r.Context(), shipOptionsOf(r), say) })
}

func syncReview(intent *app.Intent, r *http.Request) error {
	return keepingNews(intent, func(say func(string)) error {
		_, err := intent.Sync(r.Context(), say)
		if errors.Is(err, lifecycle.ErrUnfinished) {
			return nil // The server, which looks at the forge too, has just done it.
		}
		return err
	})
}

func commit(intent *app.Intent, r *http.Request) error {
	return keepingNews(intent, func(say func(string)) error { return intent.Commit(shipOptionsOf(r), say) })
}
