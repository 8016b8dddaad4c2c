package web

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

// events tells a browser whenever anything that it could show has changed. It may name the one intent, and the one agent, that it shows.
func (p *Page) events(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // A proxy must not hold events back.
	watched := watch{page: p, base: r.FormValue("intent"), agent: r.FormValue("agent")}
	for ticks, last := time.Tick(400*time.Millisecond), ""; p.signedIn(r); {
		if now := watched.fingerprint(); now != last {
			last = now
			_, _ = fmt.Fprintf(w, "data: %s\n\n", now)
			_ = http.NewResponseController(w).Flush()
		}
		select {
		case <-r.Context().Done():
			return
		case <-ticks:
		}
	}
}

type watch struct {
	page        *Page
	base, agent string
	// artifacts are the files at the intent's open gate, which a person may edit. They were listed when its record had this fingerprint.
	artifacts []string
	listedAt  string
}

func (w *watch) fingerprint() string {
	state := w.page.server.State()
	parts := []string{fmt.Sprint(state.Mistake, state.Project.Settings.Budget, state.Changing)}
	for _, intent := range w.intents() {
		board, driven := live.Read(intent)
		ofRecord := fingerprintOf(intent)
		parts = append(parts, ofRecord, fmt.Sprint(board.Delegations, driven), stampsOf(string(live.Stop(intent)), string(live.News(intent))))
		if w.base != "" {
			parts = append(parts, stampsOf(w.editable(intent, ofRecord)...), stampsOf(live.Transcript(intent, w.agent)))
		}
	}
	return text.Digest(parts...)
}

// intents returns the one that the browser shows or, for a view of the project, all that can change.
func (w *watch) intents() []record.Intent {
	if w.base == "" {
		return record.NotOver(w.page.project)
	}
	base, _ := url.PathUnescape(w.base) // Then it names none.
	if intent, found := record.Lookup(w.page.project, path.Base(path.Dir(base)), path.Base(base)); found {
		return []record.Intent{intent}
	}
	return nil
}

func (w *watch) editable(intent record.Intent, ofRecord string) []string {
	if ofRecord == w.listedAt {
		return w.artifacts
	}
	w.artifacts = nil
	w.listedAt = ofRecord
	_ = w.page.read(intent, func(e *app.Intent) error { // Drawing the page reports any error.
		s, err := e.Status()
		if err == nil && s.Gate != nil {
			for _, file := range s.Gate.Artifacts {
				w.artifacts = append(w.artifacts, intent.Abs(file))
			}
		}
		return err
	})
	return w.artifacts
}

func fingerprintOf(intent record.Intent) string {
	all := intent.ID() + stampsOf(intent.Abs(intent.Dir()+"/"+record.StateFile), intent.ShippingFile())
	shards, _ := intent.List(intent.Dir() + "/audit")
	for _, shard := range shards {
		all += stampsOf(intent.Abs(intent.Dir() + "/audit/" + shard))
	}
	return all
}

func stampsOf(files ...string) (all string) {
	for _, file := range files {
		all += stamp.Of(file).String()
	}
	return all
}
