package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/google/go-github/v93/github"

	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pull"
)

type gitHub struct {
	uploads
	api         *github.Client
	owner, name string
}

func newGitHub(site Site, token string, client *http.Client) (*gitHub, error) {
	options := []github.ClientOptionsFunc{github.WithHTTPClient(client), github.WithAuthToken(token), github.WithDisableRateLimitCheck()}
	switch api := "https://api." + site.host(); {
	case auth.IsTenancy(site.host()):
		options = append(options, github.WithEnterpriseURLs(api, api))
	case site.host() != "github.com":
		options = append(options, github.WithEnterpriseURLs(site.URL, site.URL))
	}
	g := &gitHub{uploads: newUploads(site, token, client)}
	g.owner, g.name, _ = strings.Cut(site.Path, "/")
	var err error
	g.api, err = github.NewClient(options...)
	return g, err
}

var gitHubPage = github.ListOptions{PerPage: pageSize}

// gitHubAuthor takes a user, and how the forge says that they stand to the repository.
func gitHubAuthor(u *github.User, association string) pull.Author {
	return pull.Author{
		Name: u.GetLogin(), ID: u.GetID(), Bot: u.GetType() == "Bot" || strings.HasSuffix(u.GetLogin(), "[bot]"),
		Insider: slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, association),
	}
}

func (g *gitHub) Repository(ctx context.Context) (pull.Repository, error) {
	found, _, err := g.api.Repositories.Get(ctx, g.owner, g.name)
	// For the token of an app it has no permissions, or none that is true.
	rights := found.GetPermissions()
	return pull.Repository{Parent: found.GetParent().GetFullName(), MayPush: rights.GetPush() || !rights.GetPull()}, err
}

func (g *gitHub) Rights() []Right {
	try := func(method, path string) func(context.Context) error {
		return func(ctx context.Context) error {
			var body any
			if method == http.MethodPost {
				body = struct{}{}
			}
			request, err := g.api.NewRequest(ctx, method, "repos/"+g.site.Path+"/"+path, body)
			if err == nil {
				_, err = g.api.Do(request, nil)
			}
			return unlessInvalid(err)
		}
	}
	return []Right{
		{Name: "Issues: read", Try: try(http.MethodGet, "issues?per_page=1")},
		{Name: "Pull requests: write", Try: try(http.MethodPost, "pulls")},
		{Name: "Commit statuses: read", Without: "failed statuses do not come back", Try: try(http.MethodGet, "commits/HEAD/statuses?per_page=1")},
		{Name: "Actions: read", Without: "the logs of failed jobs do not come back", Try: try(http.MethodGet, "actions/runs?per_page=1")},
		{Name: "Checks: read", Without: "failed checks of other apps than Actions do not come back", Try: try(http.MethodGet, "commits/HEAD/check-runs?per_page=1")},
	}
}

func (g *gitHub) Ticket(ctx context.Context, number int) (pull.Ticket, error) {
	issue, _, err := g.api.Issues.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return pull.Ticket{}, err
	}
	if issue.IsPullRequest() {
		return pull.Ticket{}, errNoTicket(number)
	}
	comments, err := g.conversation(ctx, number)
	return pull.Ticket{
		Number: number, URL: issue.GetHTMLURL(), Title: issue.GetTitle(), Body: issue.GetBody(),
		Author: gitHubAuthor(issue.User, issue.GetAuthorAssociation()), Comments: comments, Closed: issue.GetState() == "closed",
	}, err
}

func (g *gitHub) conversation(ctx context.Context, number int) (comments []pull.Comment, err error) {
	for c, err := range g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: gitHubPage}) {
		if err != nil {
			return nil, err
		}
		comments = append(comments, pull.Comment{
			ID: idOf("comment", c.GetID()), Author: gitHubAuthor(c.User, c.GetAuthorAssociation()), Body: c.GetBody(), URL: c.GetHTMLURL(),
			Changed: c.GetUpdatedAt().Time,
		})
	}
	return comments, nil
}

func (g *gitHub) MayWrite(ctx context.Context, author pull.Author) (bool, error) {
	level, _, err := g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, author.Name)
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	if hasStatus(err, http.StatusForbidden) { // Only someone who may push may ask.
		return author.Insider, nil
	}
	// The role maintain counts as write here, and triage as read.
	return level.GetPermission() == "write" || level.GetPermission() == "admin", err
}

func gitHubRequest(p *github.PullRequest) pull.Request {
	return pull.Request{
		Ref:   pull.Ref{Number: p.GetNumber(), URL: p.GetHTMLURL(), State: stateOf(p.GetMerged(), p.GetState() == "closed")},
		Title: p.GetTitle(), Body: p.GetBody(), Branch: p.GetHead().GetRef(), Base: p.GetBase().GetRef(), Draft: p.GetDraft(),
		Author: gitHubAuthor(p.GetUser(), p.GetAuthorAssociation()), FromFork: p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(),
		Head: p.GetHead().GetSHA(), MergedBy: gitHubAuthor(p.GetMergedBy(), ""),
	}
}

func (g *gitHub) Find(ctx context.Context, branch string) (*pull.Request, error) {
	owner, _, _ := strings.Cut(cmp.Or(g.site.Fork, g.site.Path), "/")
	found, _, err := g.api.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{State: "open", Head: owner + ":" + branch})
	if len(found) == 0 {
		return nil, err
	}
	return new(gitHubRequest(found[0])), nil
}

func (g *gitHub) OpenRequests(ctx context.Context) (all []pull.Request, err error) {
	for p, err := range g.api.PullRequests.ListIter(ctx, g.owner, g.name, &github.PullRequestListOptions{State: "open", ListOptions: gitHubPage}) {
		if err != nil {
			return nil, err
		}
		all = append(all, gitHubRequest(p))
	}
	return all, nil
}

// graphQL sends a query, and reads the data of the answer.
func (g *gitHub) graphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	address := strings.TrimSuffix(g.api.BaseURL(), "v3/") + "graphql"
	request, err := g.api.NewRequest(ctx, http.MethodPost, address, map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	answer := struct {
		Data   any
		Errors []struct{ Message string }
	}{Data: data}
	if _, err = g.api.Do(request, &answer); err == nil && len(answer.Errors) > 0 {
		return fmt.Errorf("the forge answers: %s", text.Clip(secret.Redact(answer.Errors[0].Message), 300))
	}
	return err
}

// SetDraft needs GraphQL, as the REST API can only open a draft.
func (g *gitHub) SetDraft(ctx context.Context, r pull.Request, isDraft bool) error {
	found, _, err := g.api.PullRequests.Get(ctx, g.owner, g.name, r.Number)
	if err != nil {
		return err
	}
	mutation := map[bool]string{true: "convertPullRequestToDraft", false: "markPullRequestReadyForReview"}[isDraft]
	query := "mutation($id: ID!) { " + mutation + "(input: {pullRequestId: $id}) { clientMutationId } }"
	return g.graphQL(ctx, query, map[string]any{"id": found.GetNodeID()}, &struct{}{})
}

func (g *gitHub) Get(ctx context.Context, number int) (pull.Request, error) {
	found, _, err := g.api.PullRequests.Get(ctx, g.owner, g.name, number)
	return gitHubRequest(found), err
}

func (g *gitHub) Open(ctx context.Context, r pull.Request) (pull.Request, error) {
	wanted := github.CreatePullRequest{Title: &r.Title, Body: &r.Body, Head: g.site.head(r.Branch), Base: r.Base, Draft: &r.Draft}
	if strings.HasPrefix(g.site.Fork, g.owner+"/") { // The owner alone does not tell such a fork.
		wanted.HeadRepo = &g.site.Fork
	}
	made, _, err := g.api.PullRequests.Create(ctx, g.owner, g.name, wanted)
	return gitHubRequest(made), err
}

func (g *gitHub) Describe(ctx context.Context, number int, body string) error {
	_, _, err := g.api.PullRequests.Edit(ctx, g.owner, g.name, number, &github.PullRequest{Body: &body})
	return err
}
