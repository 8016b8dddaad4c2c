package web

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/stats"
	"github.com/conductor/conductor/topology"
)

// A plan is what a person sees before anything is spent.
type plan struct {
	engine.Offers
	Request string
	Past    stats.Experience
	// Said is what reading the ticket has brought up.
	Said []string
}

func (p *Page) fillNew(v *view, _ *http.Request) error {
	v.Name = "new"
	v.Title = "New work"
	v.Repositories = workspace.DefaultRepos(p.project)
	return nil
}

// requestOf reads the person's words, and the ticket if they name one.
func (p *Page) requestOf(r *http.Request, say func(string)) (engine.Request, error) {
	request, ticket := engine.Request{Text: typed(r, "request")}, typed(r, "ticket")
	if repos := typed(r, "repos"); repos != "" {
		request.Repos = strings.Split(repos, ",")
	}
	if ticket == "" && forge.IsTicket(request.Text) {
		ticket = request.Text
		request.Text = ""
	}
	if ticket == "" && request.Text == "" {
		return request, refusal.Misuse("say what to build, or name a ticket")
	}
	if ticket == "" {
		return request, nil
	}
	settings, _ := p.configured()
	return ship.ReadTicket(r.Context(), p.project, settings, ticket, request, say)
}

func (p *Page) fillPlan(v *view, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	shown := &plan{Past: status.Experience(p.project)}
	settings, _ := p.configured()
	request, err := p.requestOf(r, func(line string) { shown.Said = append(shown.Said, line) })
	if err == nil {
		shown.Offers, err = engine.OffersFor(p.project, settings, request)
	}
	v.Name = "plan"
	v.Title = "The plan"
	v.Sent = r.PostForm
	v.Plan = shown
	shown.Request = request.Text
	if err != nil {
		v.Name = "new"
		v.Problem = err.Error()
		v.Repositories = workspace.DefaultRepos(p.project)
	}
	return nil
}

func (p *Page) start(r *http.Request) (string, error) {
	request, err := p.requestOf(r, func(string) {})
	if err != nil {
		return "", err
	}
	if request.Ticket != nil && text.Digest(request.Text) != typed(r, "shown") {
		return "", refusal.New("the ticket has changed since you read it here; choose Change the request, and show its plan again")
	}
	request.Scope = typed(r, "scope")
	settings, _ := p.configured()
	return opened(engine.Start(p.project, settings, request, func(string) {}))
}

// review convenes an ensemble on a pull request, which a number or an address names, or on a range of commits.
func (p *Page) review(r *http.Request) (string, error) {
	revisions, pullRequest := typed(r, "change"), ""
	if strings.Trim(revisions, "#0123456789") == "" && len(revisions) < 7 || strings.Contains(revisions, "://") {
		revisions, pullRequest = "", revisions
	}
	settings, _ := p.configured()
	matter, err := ship.ToReview(r.Context(), p.project, settings, revisions, pullRequest)
	if err != nil || matter.Change.Empty() {
		return "", cmp.Or(err, errors.New("name a pull request, or a range of commits"))
	}
	matter.Task = "Review " + cmp.Or(revisions, "pull request "+pullRequest) + "\n\n" + lifecycle.ReviewTask(typed(r, "words"))
	ensemble := topology.Stage{Mode: topology.Mob, Lead: "architect", Supports: lifecycle.ReviewSupports("architect")}
	if named := strings.Fields(strings.ReplaceAll(typed(r, "agents"), ",", " ")); len(named) > 0 {
		ensemble.Lead = named[0]
		ensemble.Supports = named[1:]
	}
	return opened(engine.Convene(p.project, settings, ensemble, matter))
}

// opened leaves a new intent to the server's drivers, and returns its address.
func opened(e *engine.Engine, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer e.Close()
	return baseOf(e.Intent), nil
}
