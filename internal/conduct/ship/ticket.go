package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// A LeftError says why a ticket is not started. That is no failure.
type LeftError struct {
	Ticket int
	Why    string
}

func (e *LeftError) Error() string {
	return fmt.Sprintf("ticket %d is left, since %s", e.Ticket, e.Why)
}

func leave(ticket int, format string, args ...any) error {
	return &LeftError{ticket, fmt.Sprintf(format, args...)}
}

// ReadTicket returns a request with a ticket in its words. named is as a person gives it. With a label, the ticket must have got that from
// someone with write access, and is read as it was then. One that must not be started gives a [LeftError] or a [record.TakenError].
func (d *Desk) ReadTicket(ctx context.Context, named, label string, request engine.Request) (engine.Request, error) {
	repo, named, err := repoOfTicket(ctx, d.repos, d.settings, strings.TrimSpace(named))
	if err != nil {
		return request, err
	}
	l, err := d.connect(ctx, repo, addressOnly(named))
	if err != nil {
		return request, err
	}
	number, err := l.site.Number(named)
	if err != nil {
		return request, workspace.WrapError(repo, err)
	}
	r := ticketReading{forgeRepo: l, desk: d, repo: repo, number: number, Request: request}
	err = r.read(ctx, label)
	return r.Request, workspace.WrapError(repo, err)
}

// A ticketReading makes one ticket into a request.
type ticketReading struct {
	*forgeRepo
	engine.Request
	desk   *Desk
	repo   source.Member
	number int
}

func (r *ticketReading) read(ctx context.Context, label string) error {
	// Before the forge is asked, a label may be of any time, and a number is of none.
	if label != "" {
		r.Terms.Taken = time.Now().Add(time.Hour)
	}
	if err := r.checkUntaken(); err != nil {
		return err
	}
	now, err := r.forge.Ticket(ctx, r.number)
	if err != nil {
		r.adviseOnForks(ctx)
		return fmt.Errorf("ticket %d: %w", r.number, forge.Cause(err))
	}
	if now.Closed {
		return leave(r.number, "it is closed: %s", now.URL)
	}
	r.Stranger = r.untrustedName(ctx, now.Author)
	ticket := now
	if label != "" {
		if ticket, err = r.asLabelled(ctx, now, label); err != nil {
			return err
		}
	}
	if err := r.checkNobodyHasIt(ctx, ticket); err != nil {
		return err
	}
	r.Terms.Wording = shipping.Wording(ticket)
	if label != "" {
		r.Later = secret.Redact(shipping.Later(now, r.Terms))
	}
	return r.word(ctx, ticket, label != "")
}

func (r *ticketReading) checkUntaken() error {
	return record.CheckUntaken(r.desk.project, r.Terms, func(t pull.Ticket) bool { return t.Number == r.number && r.isOf(r.site.Path, t.URL) })
}

func (r *ticketReading) asLabelled(ctx context.Context, ticket pull.Ticket, label string) (pull.Ticket, error) {
	past, err := r.forge.TicketPast(ctx, r.number)
	if err != nil {
		return ticket, fmt.Errorf("the history of ticket %d: %w", r.number, forge.Cause(err))
	}
	const again = "to hand it over, read it, take the label off and put it on again"
	labelling, found := shipping.LastLabelling(past, label)
	if !found {
		return ticket, leave(r.number, "the forge does not say who has labelled it; %s", again)
	}
	if name := r.untrustedName(ctx, labelling.By); name != "" || (shipping.Audience{Bots: r.bots}).IsBot(labelling.By) {
		return ticket, leave(r.number, "its label is from %s, who is no person with write access; %s", cmp.Or(name, labelling.By.Name), again)
	}
	r.Terms.Taken = labelling.At
	if err := r.checkUntaken(); err != nil {
		return ticket, err
	}
	ticket, isKnown := shipping.AsOf(ticket, past, labelling.At, r.Stranger != "")
	if !isKnown {
		return ticket, leave(r.number, "it has changed since it was labelled, and the forge does not say how it read then; %s", again)
	}
	return ticket, nil
}

// checkNobodyHasIt leaves a ticket whose work would be a second pull request.
func (r *ticketReading) checkNobodyHasIt(ctx context.Context, ticket pull.Ticket) (err error) {
	if !r.Terms.IsBound {
		return nil
	}
	open, isKnown := r.desk.open[r.repo.Path]
	if !isKnown {
		if open, err = r.forge.OpenRequests(ctx); err != nil {
			return fmt.Errorf("the open pull requests: %w", forge.Cause(err))
		}
		r.desk.open[r.repo.Path] = open
	}
	if at := slices.IndexFunc(open, func(request pull.Request) bool { return shipping.Closes(request, ticket) }); at >= 0 {
		return leave(r.number, "it has the pull request %s", open[at].URL)
	}
	_, err = r.checkClaim(r.repo, r.number)
	return err
}

func (r *ticketReading) word(ctx context.Context, ticket pull.Ticket, isLabelled bool) (err error) {
	ticket.Title = secret.Redact(ticket.Title)
	ticket.Repo = r.repo.Path
	r.say(fmt.Sprintf("Ticket %d, by %s: %s", r.number, ticket.Author.Name, ticket.Title))
	if ticket.Comments, err = r.sift(ctx, withoutSecrets(ticket.Comments), ticket.Comments); err != nil {
		return err
	}
	if r.Stranger != "" && !isLabelled {
		r.say("Its author has no write access, and agents will read their text as it is now: " + ticket.URL)
	}
	r.Ticket = &ticket
	var names map[string]string
	r.Uploads, names = r.download(ctx, ticket)
	words, leftOut := shipping.Request(ticket, names, r.Text)
	if leftOut > 0 {
		r.say(fmt.Sprintf("The ticket is too long, so %d KB are left out, from the middle of its longest parts. Bring in what matters with --with.", leftOut>>10+1))
	}
	r.Text = secret.Redact(words)
	return nil
}

// addressOnly returns how a person has named a ticket or a pull request if that is its address, and "" for a number.
func addressOnly(named string) string {
	if strings.Contains(named, "://") {
		return named
	}
	return ""
}

// addressIn returns that of the pull request or else the ticket which an intent has in a repository, or "".
func addressIn(repo source.Member, ticket *pull.Ticket, request *pull.Ref) string {
	switch {
	case request != nil:
		return request.URL
	case ticket != nil && ticket.Repo == repo.Path:
		return ticket.URL
	}
	return ""
}

// remoteRepositories opens those of a new intent. The project's own is first, unless it only holds the others and has no remote.
func remoteRepositories(project string, settings configs.Settings, request engine.Request) (repos []source.Member, err error) {
	own, err := openOwn(project)
	members := workspace.DefaultRepos(project)
	if err == nil {
		var chosen workspace.Choice
		chosen, err = workspace.Choose(own, project, request.ReposUnder(settings))
		members = chosen.Members
		repos = []source.Member{{Repo: own}}
		if _, none := own.Remote(settings.Forge.Remote); none != nil && members != nil {
			own.Close()
			repos = nil
		}
	}
	if err != nil && (members == nil || !errors.Is(err, source.ErrNoRepository)) {
		return repos, err
	}
	for _, folder := range members {
		m, err := source.OpenMember(project, folder)
		if err != nil {
			return repos, fmt.Errorf("%s: %w", folder, err)
		}
		repos = append(repos, m)
	}
	return repos, nil
}

func closeAll(repos []source.Member) {
	for _, repo := range repos {
		repo.Close()
	}
}

// ofFolder is a ticket as "api#7".
var ofFolder = lazy.MustCompile(`^([^:#]+)#(\d+)$`)

// repoOfTicket finds the repository of a ticket, and returns the ticket's name there.
func repoOfTicket(ctx context.Context, repos []source.Member, settings configs.Settings, named string) (source.Member, string, error) {
	holds := func(repo source.Member) bool { return repo.Path == "" || len(repos) == 1 }
	if match := ofFolder().FindStringSubmatch(named); match != nil {
		named = match[2]
		holds = func(repo source.Member) bool { return strings.EqualFold(repo.Path, match[1]) }
	} else if strings.Contains(named, "://") && len(repos) > 1 {
		holds = func(repo source.Member) bool {
			l, err := locate(ctx, repo, settings, nil)
			if upstream, missing := repo.Remote("upstream"); err == nil && missing == nil && l.otherPath(upstream) != "" && l.isOf(l.otherPath(upstream), named) {
				return true
			}
			if err == nil {
				_, err = l.site.Number(named)
			}
			return err == nil
		}
	}
	if at := slices.IndexFunc(repos, holds); at >= 0 {
		return repos[at], named, nil
	}
	var examples []string
	for _, repo := range repos {
		examples = append(examples, repo.Path+"#7")
	}
	return source.Member{}, "", refusal.Misuse("it is not clear which of this project's repositories has that ticket; give its URL, or one such as %s",
		strings.Join(examples, " or "))
}
