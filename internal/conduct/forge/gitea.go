package forge

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/conductor/conductor/internal/format/pull"
)

type gitea struct {
	url, token  string
	client      *http.Client
	owner, name string
}

func newGitea(site Site, token string, client *http.Client) *gitea {
	g := &gitea{url: site.URL, token: token, client: client}
	g.owner, g.name, _ = strings.Cut(site.Path, "/")
	return g
}

// api makes a client for each call, since the library takes its context only so.
func (g *gitea) api(ctx context.Context) *sdk.Client {
	// With no version to compare, it sends nothing, and cannot fail.
	api, _ := sdk.NewClient(g.url, sdk.SetToken(g.token), sdk.SetHTTPClient(g.client), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return api
}

// giteaPages reads a whole list. Some of Gitea's lists name no next page, and some take no notice of pages at all.
func giteaPages[T any](id func(T) int64, list func(sdk.ListOptions) ([]T, *sdk.Response, error)) (all []T, err error) {
	for page, seen := 1, map[int64]bool{}; ; page++ {
		items, _, err := list(sdk.ListOptions{Page: page, PageSize: pageSize})
		items = slices.DeleteFunc(items, func(item T) bool { return seen[id(item)] })
		if err != nil || len(items) == 0 {
			return all, err
		}
		for _, item := range items {
			seen[id(item)] = true
			all = append(all, item)
		}
	}
}

func giteaAuthor(u *sdk.User) pull.Author {
	u = cmp.Or(u, &sdk.User{})
	return pull.Author{Name: u.UserName, ID: u.ID}
}

func (g *gitea) Ticket(ctx context.Context, number int) (pull.Ticket, error) {
	issue, _, err := g.api(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return pull.Ticket{}, err
	}
	if issue.PullRequest != nil {
		return pull.Ticket{}, errNoTicket(number)
	}
	comments, err := g.conversation(ctx, number)
	return pull.Ticket{Number: number, URL: issue.HTMLURL, Title: issue.Title, Body: issue.Body, Author: giteaAuthor(issue.Poster), Comments: comments}, err
}

func (g *gitea) conversation(ctx context.Context, number int) (comments []pull.Comment, err error) {
	all, err := giteaPages(func(c *sdk.Comment) int64 { return c.ID }, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return g.api(ctx).ListIssueComments(g.owner, g.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	})
	for _, c := range all {
		comments = append(comments, pull.Comment{ID: idOf("comment", c.ID), Author: giteaAuthor(c.Poster), Body: c.Body, URL: c.HTMLURL})
	}
	return comments, err
}

// MayWrite asks who can be assigned a ticket, which is everyone with write access. Only an admin may ask for another's permission.
func (g *gitea) MayWrite(ctx context.Context, author pull.Author) (bool, error) {
	writers, _, err := g.api(ctx).GetAssignees(g.owner, g.name)
	if err != nil || !slices.ContainsFunc(writers, func(u *sdk.User) bool { return u.ID == author.ID }) {
		return false, err
	}
	// A team that may only read pull requests can be assigned too, so the exact answer counts where it can be had.
	exact, _, err := g.api(ctx).CollaboratorPermission(g.owner, g.name, author.Name)
	if hasStatus(err, http.StatusForbidden) {
		return true, nil
	}
	return exact != nil && slices.Contains([]sdk.AccessMode{sdk.AccessModeWrite, sdk.AccessModeAdmin, sdk.AccessModeOwner}, exact.Permission), err
}

func giteaRequest(p *sdk.PullRequest, _ *sdk.Response, err error) (pull.Request, error) {
	if err != nil {
		return pull.Request{}, err
	}
	return pull.Request{
		Ref:   pull.Ref{Number: int(p.Index), URL: p.HTMLURL, State: stateOf(p.HasMerged, p.State == sdk.StateClosed)},
		Title: p.Title, Body: p.Body, Draft: p.Draft, Author: giteaAuthor(p.Poster),
		Branch: cmp.Or(p.Head, &sdk.PRBranchInfo{}).Name, Base: cmp.Or(p.Base, &sdk.PRBranchInfo{}).Name,
	}, nil
}

func (g *gitea) Find(ctx context.Context, branch string) (*pull.Request, error) {
	open, err := giteaPages(func(p *sdk.PullRequest) int64 { return p.ID }, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.api(ctx).ListRepoPullRequests(g.owner, g.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen})
	})
	for _, p := range open {
		if p != nil && p.Head != nil && p.Base != nil && p.Head.Name == branch && p.Head.RepoID == p.Base.RepoID {
			found, err := giteaRequest(p, nil, nil)
			return &found, err
		}
	}
	return nil, err
}

func (g *gitea) Get(ctx context.Context, number int) (pull.Request, error) {
	return giteaRequest(g.api(ctx).GetPullRequest(g.owner, g.name, int64(number)))
}

func (g *gitea) Open(ctx context.Context, r pull.Request) (pull.Request, error) {
	if r.Draft {
		r.Title = "WIP: " + r.Title
	}
	return giteaRequest(g.api(ctx).CreatePullRequest(g.owner, g.name, sdk.CreatePullRequestOption{Head: r.Branch, Base: r.Base, Title: r.Title, Body: r.Body}))
}

func (g *gitea) Describe(ctx context.Context, number int, body string) error {
	_, _, err := g.api(ctx).EditPullRequest(g.owner, g.name, int64(number), sdk.EditPullRequestOption{Body: &body})
	return err
}

func (g *gitea) Comments(ctx context.Context, number int) ([]pull.Comment, error) {
	comments, err := g.conversation(ctx, number)
	if err != nil {
		return nil, err
	}
	reviews, err := giteaPages(func(r *sdk.PullReview) int64 { return r.ID }, func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return g.api(ctx).ListPullReviews(g.owner, g.name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	for _, r := range reviews {
		if r.State == sdk.ReviewStatePending {
			continue
		}
		if r.Body != "" {
			comments = append(comments, pull.Comment{ID: idOf("review", r.ID), Author: giteaAuthor(r.Reviewer), Body: r.Body, URL: r.HTMLURL})
		}
		onLines, err := g.onLines(ctx, number, r)
		if err != nil {
			return nil, err
		}
		comments = append(comments, onLines...)
	}
	return comments, nil
}

func (g *gitea) onLines(ctx context.Context, number int, review *sdk.PullReview) (comments []pull.Comment, err error) {
	if review.CodeCommentsCount == 0 {
		return nil, nil
	}
	all, _, err := g.api(ctx).ListPullReviewComments(g.owner, g.name, int64(number), review.ID)
	for _, c := range all {
		comments = append(comments, pull.Comment{
			ID: idOf("line", c.ID), Author: giteaAuthor(c.Reviewer), Body: c.Body, URL: c.HTMLURL, Resolved: c.Resolver != nil,
			Path: c.Path, Line: int(cmp.Or(c.LineNum, c.OldLineNum)), OldSide: c.LineNum == 0, Thread: review.CommitID,
		})
	}
	return comments, err
}

// Reply comments on the same line of the same commit, which is how Gitea's API joins a thread.
func (g *gitea) Reply(ctx context.Context, number int, to pull.Comment, body string) error {
	if to.Thread == "" {
		_, _, err := g.api(ctx).CreateIssueComment(g.owner, g.name, int64(number), sdk.CreateIssueCommentOption{Body: body})
		return err
	}
	reply := sdk.CreatePullReviewComment{Path: to.Path, Body: body, NewLineNum: int64(to.Line)}
	if to.OldSide {
		reply.NewLineNum, reply.OldLineNum = 0, int64(to.Line)
	}
	_, _, err := g.api(ctx).CreatePullReview(g.owner, g.name, int64(number), sdk.CreatePullReviewOptions{
		State: sdk.ReviewStateComment, CommitID: to.Thread, Comments: []sdk.CreatePullReviewComment{reply},
	})
	return err
}

func (g *gitea) Failures(ctx context.Context, commit string) (failures []pull.Failure, err error) {
	statuses, err := giteaPages(func(s *sdk.Status) int64 { return s.ID }, func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return g.api(ctx).ListStatuses(g.owner, g.name, commit, sdk.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(statuses, func(a, b *sdk.Status) int { return cmp.Compare(b.ID, a.ID) })
	seen := map[string]bool{}
	for _, s := range statuses {
		if !seen[s.Context] && (s.State == sdk.StatusFailure || s.State == sdk.StatusError) {
			f := pull.Failure{Commit: commit, Name: s.Context, Description: s.Description, URL: s.TargetURL}
			if strings.Contains(s.TargetURL, "/actions/runs/") {
				f.Job = g.jobOf(ctx, f)
			}
			failures = append(failures, f)
		}
		seen[s.Context] = true
	}
	return failures, err
}

// jobOf finds the job behind a status of Gitea Actions, which is named "workflow / job (event)". Older versions list no jobs.
func (g *gitea) jobOf(ctx context.Context, f pull.Failure) int64 {
	jobs, _ := giteaPages(func(j *sdk.ActionWorkflowJob) int64 { return j.ID }, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
		failed, answer, err := g.api(ctx).ListRepoActionJobs(g.owner, g.name, sdk.ListRepoActionJobsOptions{ListOptions: page, Status: "failure"})
		return cmp.Or(failed, &sdk.ActionWorkflowJobsResponse{}).Jobs, answer, err
	})
	var latest int64
	for _, job := range jobs {
		if job.HeadSha == f.Commit && strings.Contains(f.Name, " / "+job.Name+" (") {
			latest = max(latest, job.ID)
		}
	}
	return latest
}

func (g *gitea) Log(ctx context.Context, job int64) (string, error) {
	log, _, err := g.api(ctx).GetRepoActionJobLogs(g.owner, g.name, job)
	if err != nil {
		return "", err
	}
	return tailOf(bytes.NewReader(log))
}
