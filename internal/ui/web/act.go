package web

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

var inPage = engine.Person{Via: "page"}

// An action is what a form asks of an intent's engine.
type action struct {
	do func(*engine.Engine, *http.Request) error
	// then is the place in the intent's page that shows what became of it.
	then        string
	needsNoPack bool
}

// actions are by the last part of their path.
var actions = map[string]action{
	"decide": {do: decide},
	"answer": {do: answer},
	"ask":    {do: ask, then: "#asked"},
	"cancel": {do: cancel},
	"skip":   {do: skip},
	"amend":  {do: amend},
	"resume": {do: resume},
	"ship":   {do: shipCode},
	"sync":   {do: syncReview},
	"commit": {do: commit},
	"park":   {do: func(e *engine.Engine, _ *http.Request) error { return e.Park() }},

	"archive":   {do: func(e *engine.Engine, r *http.Request) error { return e.Archive(typed(r, "words")) }, needsNoPack: true},
	"unarchive": {do: func(e *engine.Engine, _ *http.Request) error { return e.Unarchive() }, needsNoPack: true},
}

func ask(e *engine.Engine, r *http.Request) error {
	_, err := e.Inquire(typed(r, "gate"), typed(r, "unit"), typed(r, "words"))
	return err
}

func cancel(e *engine.Engine, r *http.Request) error {
	board, _ := live.Read(e.Intent)
	at := slices.IndexFunc(board.Delegations, func(d live.Delegation) bool { return d.ID == typed(r, "id") })
	if at < 0 {
		return refusal.New("that step has already ended, so there is nothing to cancel")
	}
	return e.Cancel(board.Delegations[at].Key, typed(r, "words"))
}

func skip(e *engine.Engine, r *http.Request) error {
	s, err := status.Read(e)
	if err != nil {
		return err
	}
	if s.Stage != typed(r, "stage") {
		return refusal.New("the work has moved on from %s, so nothing was skipped", typed(r, "stage"))
	}
	return e.Skip(inPage, typed(r, "words"))
}

func amend(e *engine.Engine, r *http.Request) error {
	var with []string
	if pasted := typed(r, "with"); pasted != "" {
		dir, err := os.MkdirTemp("", "conductor-pasted-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		with = []string{filepath.Join(dir, "pasted.txt")}
		if err := os.WriteFile(with[0], []byte(pasted+"\n"), 0o600); err != nil {
			return err
		}
	}
	return e.Amend(inPage, typed(r, "stage"), typed(r, "words"), r.PostForm["unit"], with)
}

// resume unparks an intent, takes another scope if one is named, and has a stopped one tried again.
func resume(e *engine.Engine, r *http.Request) error {
	defer driver.TryAgain(e.Intent)
	return e.Resume(engine.Request{Scope: typed(r, "scope")})
}

func orderOf(r *http.Request) ship.Request {
	return ship.Request{Person: inPage, Options: pull.Options{Draft: typed(r, "draft") != "", Branch: typed(r, "branch"), WithMine: typed(r, "with-mine") != ""}}
}

// keepingNews keeps what was said on the way, for the page to show.
func keepingNews(e *engine.Engine, do func(say func(string)) error) error {
	var news []string
	if err := do(func(line string) { news = append(news, line) }); err != nil {
		return err
	}
	live.News(e.Intent).Set(strings.Join(news, "\n"))
	return nil
}

func shipCode(e *engine.Engine, r *http.Request) error {
	return keepingNews(e, func(say func(string)) error { return ship.Ship(r.Context(), e, orderOf(r), say) })
}

func syncReview(e *engine.Engine, r *http.Request) error {
	return keepingNews(e, func(say func(string)) error {
		reopened, err := ship.Sync(r.Context(), e, true, say)
		if !reopened {
			say("There is nothing new to work on.")
		}
		return err
	})
}

func commit(e *engine.Engine, r *http.Request) error {
	return keepingNews(e, func(say func(string)) error { return ship.Commit(e, orderOf(r), say) })
}
