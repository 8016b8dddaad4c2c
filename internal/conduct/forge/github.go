package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/google/go-github/v93/github"

	"github.com/conductor/conductor/internal/format/pull"
)

type gitHub struct {
	api         *github.Client
	plain       *http.Client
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
	g := &gitHub{plain: new(*client)}
	g.owner, g.name, _ = strings.Cut(site.Path, "/")
	var err error
	g.api, err = github.NewClient(options...)
	return g, err
}

var gitHubPage = github.ListOptions{PerPage: pageSize}

func gitHubAuthor(u *github.User) pull.Author { return pull.Author{Name: u.GetLogin(), ID: u.GetID()} }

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
		Number: number, URL: issue.GetHTMLURL(), Title: issue.GetTitle(), Body: issue.GetBody(), Author: gitHubAuthor(issue.User), Comments: comments,
	}, err
}

func (g *gitHub) conversation(ctx context.Context, number int) (comments []pull.Comment, err error) {
	for c, err := range g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: gitHubPage}) {
		if err != nil {
			return nil, err
		}
		comments = append(comments, pull.Comment{ID: idOf("comment", c.GetID()), Author: gitHubAuthor(c.User), Body: c.GetBody(), URL: c.GetHTMLURL()})
	}
	return comments, nil
}

func (g *gitHub) MayWrite(ctx context.Context, author pull.Author) (bool, error) {
	level, _, err := g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, author.Name)
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	// The role maintain counts as write here, and triage as read.
	return level.GetPermission() == "write" || level.GetPermission() == "admin", err
}

func gitHubRequest(p *github.PullRequest) pull.Request {
	return pull.Request{
		Ref:   pull.Ref{Number: p.GetNumber(), URL: p.GetHTMLURL(), State: stateOf(p.GetMerged(), p.GetState() == "closed")},
		Title: p.GetTitle(), Body: p.GetBody(), Branch: p.GetHead().GetRef(), Base: p.GetBase().GetRef(), Draft: p.GetDraft(), Author: gitHubAuthor(p.GetUser()),
	}
}

func (g *gitHub) Find(ctx context.Context, branch string) (*pull.Request, error) {
	found, _, err := g.api.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{State: "open", Head: g.owner + ":" + branch})
	if len(found) == 0 {
		return nil, err
	}
	return new(gitHubRequest(found[0])), nil
}

func (g *gitHub) Get(ctx context.Context, number int) (pull.Request, error) {
	found, _, err := g.api.PullRequests.Get(ctx, g.owner, g.name, number)
	return gitHubRequest(found), err
}

func (g *gitHub) Open(ctx context.Context, r pull.Request) (pull.Request, error) {
	made, _, err := g.api.PullRequests.Create(ctx, g.owner, g.name, github.CreatePullRequest{
		Title: &r.Title, Body: &r.Body, Head: r.Branch, Base: r.Base, Draft: &r.Draft,
	})
	return gitHubRequest(made), err
}

func (g *gitHub) Describe(ctx context.Context, number int, body string) error {
	_, _, err := g.api.PullRequests.Edit(ctx, g.owner, g.name, number, &github.PullRequest{Body: &body})
	return err
}

// Comments cannot tell a resolved thread, which only GitHub's GraphQL knows.
func (g *gitHub) Comments(ctx context.Context, number int) ([]pull.Comment, error) {
	comments, err := g.conversation(ctx, number)
	if err != nil {
		return nil, err
	}
	unpublished := map[int64]bool{}
	for r, err := range g.api.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, new(gitHubPage)) {
		if err != nil {
			return nil, err
		}
		unpublished[r.GetID()] = r.GetState() == "PENDING"
		if r.GetBody() != "" && !unpublished[r.GetID()] {
			comments = append(comments, pull.Comment{
				ID: idOf("review", r.GetID()), Author: gitHubAuthor(r.User), Body: r.GetBody(), URL: r.GetHTMLURL(), Resolved: r.GetState() == "DISMISSED",
			})
		}
	}
	for c, err := range g.api.PullRequests.ListCommentsIter(ctx, g.owner, g.name, number, &github.PullRequestListCommentsOptions{ListOptions: gitHubPage}) {
		if err != nil {
			return nil, err
		}
		if !unpublished[c.GetPullRequestReviewID()] {
			comments = append(comments, pull.Comment{
				ID: idOf("line", c.GetID()), Author: gitHubAuthor(c.User), Body: c.GetBody(), URL: c.GetHTMLURL(),
				Path: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine()), OldSide: c.GetSide() == "LEFT",
				Thread: strconv.FormatInt(cmp.Or(c.GetInReplyTo(), c.GetID()), 10), // Only a thread's first comment takes replies.
			})
		}
	}
	return comments, nil
}

func (g *gitHub) Reply(ctx context.Context, number int, to pull.Comment, body string) error {
	if first, err := strconv.ParseInt(to.Thread, 10, 64); err == nil {
		_, _, err := g.api.PullRequests.CreateCommentInReplyTo(ctx, g.owner, g.name, number, body, first)
		return err
	}
	_, _, err := g.api.Issues.CreateComment(ctx, g.owner, g.name, number, github.IssueCommentRequest{Body: body})
	return err
}

func (g *gitHub) Failures(ctx context.Context, commit string) (failures []pull.Failure, err error) {
	seen := map[string]bool{}
	for s, err := range g.api.Repositories.ListStatusesIter(ctx, g.owner, g.name, commit, new(gitHubPage)) { // The latest come first.
		if err != nil {
			return nil, err
		}
		if !seen[s.GetContext()] && (s.GetState() == "failure" || s.GetState() == "error") {
			failures = append(failures, pull.Failure{Commit: commit, Name: s.GetContext(), Description: s.GetDescription(), URL: s.GetTargetURL()})
		}
		seen[s.GetContext()] = true
	}
	for run, err := range g.api.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, commit, &github.ListCheckRunsOptions{ListOptions: gitHubPage}) {
		if err != nil {
			return nil, err
		}
		if run.GetConclusion() == "failure" || run.GetConclusion() == "timed_out" {
			failures = append(failures, gitHubFailure(commit, run))
		}
	}
	return failures, nil
}

func gitHubFailure(commit string, run *github.CheckRun) pull.Failure {
	output := run.GetOutput()
	f := pull.Failure{
		Commit: commit, Name: run.GetName(), Description: output.GetTitle(), URL: run.GetHTMLURL(),
		Log: strings.TrimSpace(output.GetSummary() + "\n\n" + output.GetText()),
	}
	if run.GetApp().GetSlug() == "github-actions" {
		f.Job = run.GetID()
	}
	return f
}

// Log fetches from a signed address on another host, which gets no token.
func (g *gitHub) Log(ctx context.Context, job int64) (string, error) {
	address, _, err := g.api.Actions.GetWorkflowJobLogs(ctx, g.owner, g.name, job, 1)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	answer, err := g.plain.Do(request)
	if err != nil {
		return "", fmt.Errorf("%s does not give the log", address.Host) // The whole address is a secret.
	}
	defer answer.Body.Close()
	return tailOf(answer.Body)
}
