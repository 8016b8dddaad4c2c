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

// act makes a decision, and shows a refusal above the form that it came from.
func (p *Page) act(do func(*engine.Engine, url.Values) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e, err := p.engine(p.intentOf(r))
		if err == nil {
			err = cmp.Or(r.ParseForm(), e.LoadPack())
		}
		if err == nil {
			err = do(e, r.PostForm)
		}
		if err != nil {
			p.showIntent(w, r, http.StatusConflict, &view{Problem: err.Error(), Words: r.PostForm.Get("words")}, fillNow)
			return
		}
		http.Redirect(w, r, baseOf(e.Intent), http.StatusSeeOther)
	}
}

func typed(form url.Values, name string) string {
	return strings.TrimSpace(text.Decode([]byte(form.Get(name))))
}

func decide(e *engine.Engine, form url.Values) error {
	d := engine.Decision{Person: inPage, Gate: form.Get("gate"), Words: typed(form, "words"), Units: form["unit"], Keep: slices.DeleteFunc(form["keep"], func(id string) bool { return id == "" })}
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
	reply := typed(form, "words")
	if choice := form.Get("choice"); choice != "" && reply != "" {
		reply = choice + ". " + reply
	} else if reply != "" {
		reply = "X. " + reply
	} else {
		reply = choice
	}
	return e.Answer(inPage, cmp.Or(form.Get("stage"), "none"), map[string]string{form.Get("question"): reply})
}
