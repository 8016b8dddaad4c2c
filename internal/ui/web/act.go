package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/rules/gate"
)

var inPage = engine.Person{Via: "page"}

// An action is what a posted form asks of the engine.
type action func(*engine.Engine, url.Values) error

// act makes a decision, and shows a refusal above the form that it came from.
func (p *Page) act(do action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := p.submit(r, do); err != nil {
			refused := &view{Problem: err.Error(), Words: r.PostForm.Get("words")}
			p.showIntent(w, r, http.StatusConflict, refused, fillNow)
			return
		}
		http.Redirect(w, r, baseOf(p.intentOf(r)), http.StatusSeeOther)
	}
}

func (p *Page) submit(r *http.Request, do action) error {
	e, err := p.engine(p.intentOf(r))
	if err != nil {
		return err
	}
	if err := r.ParseForm(); err != nil {
		return err
	}
	if err := e.LoadPack(); err != nil {
		return err
	}
	return do(e, r.PostForm)
}

func typed(form url.Values, name string) string {
	return strings.TrimSpace(text.Decode([]byte(form.Get(name))))
}

func decide(e *engine.Engine, form url.Values) error {
	d := engine.Decision{
		Person: inPage,
		Gate:   form.Get("gate"),
		Shown:  form.Get("shown"),
		Words:  typed(form, "words"),
		Units:  form["unit"],
		Keep:   slices.DeleteFunc(form["keep"], func(id string) bool { return id == "" }),
	}
	switch decision := form.Get("decision"); {
	case d.Gate == "":
		return refusal.Misuse("the decision names no gate; reload the page")
	case decision == gate.Reject && d.Words == "":
		return refusal.Misuse("write what should change, and then request the changes")
	case decision == gate.Reject:
		return e.Reject(d)
	case decision == gate.Approve || decision == gate.AsIs:
		d.AsIs = decision == gate.AsIs
		return e.Approve(d)
	}
	return refusal.Misuse("that is no decision; use one of the buttons")
}

func answer(e *engine.Engine, form url.Values) error {
	reply := form.Get("choice")
	if words := typed(form, "words"); words != "" {
		reply = cmp.Or(reply, "X") + ". " + words // X is the option for the person's own words.
	}
	stage := cmp.Or(form.Get("stage"), "none") // The engine would take "" for whichever stage is current.
	return e.Answer(inPage, stage, map[string]string{form.Get("question"): reply})
}
