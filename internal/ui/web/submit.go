package web

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
)

// twiceWithin is how soon the very same form counts as a second click, and not as a second wish.
const twiceWithin = 5 * time.Second

// lastAction is the form that was sent last, and what became of it.
type lastAction struct {
	mu   sync.Mutex
	form string
	// ended is zero while it is being carried out.
	ended   time.Time
	outcome func() (address string, err error)
}

// once carries a form out, unless it has just been.
func (l *lastAction) once(form string, do func() (string, error)) (string, error) {
	l.mu.Lock()
	if form != l.form || !l.ended.IsZero() && time.Since(l.ended) > twiceWithin {
		l.form = form
		l.ended = time.Time{}
		l.outcome = sync.OnceValues(do)
	}
	outcome := l.outcome
	l.mu.Unlock()
	address, err := outcome()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.form == form && err != nil {
		l.form = "" // Whatever refused it may be mended at once.
	} else if l.form == form {
		l.ended = time.Now()
	}
	return address, err
}

// submit carries a form out, and goes on to the address that it returns. A refusal is shown with all that was typed.
func (p *Page) submit(do func(*http.Request) (address string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		address, err := "", r.ParseForm()
		if err != nil {
			err = fmt.Errorf("the form cannot be read (%w); it may hold at most %d MB", err, maxForm>>20)
		} else {
			address, err = p.last.once(text.Digest(r.URL.Path, r.PostForm.Encode()), func() (string, error) { return do(r) })
		}
		if err == nil {
			http.Redirect(w, r, address, http.StatusSeeOther)
			return
		}
		v := &view{Problem: next.Of(err), Sent: r.PostForm}
		if r.PathValue("name") == "" {
			p.renderUnless(p.fillNew(v, r), w, http.StatusConflict, v)
		} else {
			p.renderUnless(p.fillIntent(v, r, fillNow), w, http.StatusConflict, v)
		}
	}
}

// onIntent gives an action the intent, with the settings and the pack as they are now.
func (p *Page) onIntent(a action) func(*http.Request) (string, error) {
	return func(r *http.Request) (string, error) {
		intent, err := p.intentOf(r)
		if err != nil {
			return "", err
		}
		project := p.server.State().Project
		open := project.Open
		if a.needsNoPack {
			open = project.OpenWithoutPack
		}
		e, err := open(intent)
		if err != nil {
			return "", err
		}
		defer e.Close()
		return baseOf(intent) + a.then, a.do(e, r)
	}
}

// tell answers a script, or a download, with plain text about an intent.
func (p *Page) tell(words func(*app.Intent, *http.Request) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		intent, err := p.intentOf(r)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		told := ""
		if err = r.ParseForm(); err == nil {
			err = p.read(intent, func(e *app.Intent) (err error) {
				told, err = words(e, r)
				return err
			})
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, told)
	}
}

// formText returns a field of a posted form, as trimmed text.
func formText(r *http.Request, name string) string {
	return strings.TrimSpace(text.Decode([]byte(r.PostFormValue(name))))
}

// requiredField returns a hidden field that names what the person saw. A missing one names nothing, where "" would mean whatever is current.
func requiredField(r *http.Request, name string) string { return cmp.Or(formText(r, name), "none") }
