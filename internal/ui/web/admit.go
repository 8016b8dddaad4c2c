package web

import (
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/signin"
)

func (p *Page) origin() string {
	if p.public != nil {
		return p.public.String()
	}
	host := p.address.IP.String()
	if p.address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(p.address.Port))
}

// Link signs a browser in. It is new at the first call, and whenever the last one has expired or was revoked.
func (p *Page) Link() (link string, isNew bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.tokens.Admit(p.token, time.Now()) {
		if p.token, err = p.tokens.Issue(time.Now()); err != nil {
			return "", false, err
		}
		isNew = true
	}
	return p.origin() + "/?token=" + p.token, isNew, nil
}

// AddressOf is where a person who is signed in finds an intent or, for the zero intent, the inbox.
func (p *Page) AddressOf(intent record.Intent) string {
	if intent == (record.Intent{}) {
		return p.origin() + "/"
	}
	return p.origin() + baseOf(intent)
}

// isOwnHost rules out other names, which somebody else's DNS can be made to point here.
func (p *Page) isOwnHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return host == "localhost" || net.ParseIP(host) != nil || p.public != nil && strings.EqualFold(host, p.public.Hostname())
}

// cookieName differs for each project, since cookies ignore the port.
func (p *Page) cookieName() string { return "conductor-" + text.Digest(p.project)[:8] }

func (p *Page) signedIn(r *http.Request) bool {
	cookie, err := r.Cookie(p.cookieName())
	return err == nil && p.tokens.Admit(cookie.Value, time.Now())
}

func (p *Page) admit(w http.ResponseWriter, r *http.Request) {
	switch token := r.URL.Query().Get("token"); {
	case r.Method == http.MethodGet && token != "" && p.tokens.Admit(token, time.Now()):
		http.SetCookie(w, &http.Cookie{
			Name: p.cookieName(), Value: token, Path: p.root, MaxAge: int(signin.Lasts.Seconds()),
			HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: p.public != nil && p.public.Scheme == "https",
		})
		http.Redirect(w, r, p.root+"/", http.StatusSeeOther)
	case p.signedIn(r) && strings.HasPrefix(r.URL.Path, p.root+"/"):
		http.StripPrefix(p.root, p.routes).ServeHTTP(w, r)
	default:
		p.render(w, http.StatusUnauthorized, &view{Name: "signed-out"})
	}
}

func (p *Page) signOut(*http.Request) (string, error) { return p.root + "/", p.tokens.Revoke() }
