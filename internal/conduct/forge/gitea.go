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
	uploads
	calls       *http.Client
	owner, name string
}

func newGitea(site Site, token string, client *http.Client) *gitea {
	g := &gitea{uploads: newUploads(site, token, client), calls: client}
	g.owner, g.name, _ = strings.Cut(site.Path, "/")
	return g
}

// api makes a client for each call, since the library takes its context only so.
func (g *gitea) api(ctx context.Context) *sdk.Client {
	// With no version to compare, it sends nothing, and cannot fail.
	api, _ := sdk.NewClient(g.site.URL, sdk.SetToken(g.token), sdk.SetHTTPClient(g.calls), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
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
	const actionsUser = -2
	u = cmp.Or(u, &sdk.User{})
	return pull.Author{Name: u.UserName, ID: u.ID, Bot: u.ID == actionsUser}
}

func giteaAttachments(listed []*sdk.Attachment) (all []pull.Attachment) {
	for _, a := range listed {
		all = append(all, pull.Attachment{Name: a.Name, URL: "/attachments/" + a.UUID, Added: a.Created})
	}
	return all
}

func (g *gitea) Repository(ctx context.Context) (pull.Repository, error) {
	found, _, err := g.api(ctx).GetRepo(g.owner, g.name)
	if err != nil {
		return pull.Repository{}, err
	}
	return pull.Repository{Parent: cmp.Or(found.Parent, &sdk.Repository{}).FullName, MayPush: found.Permissions == nil || found.Permissions.Push}, nil
}

// Rights tries each with a call that names nothing. Gitea looks at a token's scope first.
func (g *gitea) Rights() []Right {
	return []Right{
		{Name: "write:issue", Try: func(ctx context.Context) error {
			_, _, err := g.api(ctx).CreateIssueComment(g.owner, g.name, 0, sdk.CreateIssueCommentOption{Body: "-"})
			if refusalIn(err).says("scope") || hasStatus(err, 0, http.StatusUnauthorized) {
				return err
			}
			return nil
		}},
		{Name: "write:repository", Try: func(ctx context.Context) error {
			_, _, err := g.api(ctx).CreatePullRequest(g.owner, g.name, sdk.CreatePullRequestOption{})
			return unlessInvalid(err)
		}},
	}
}

func (g *gitea) Ticket(ctx context.Context, number int) (pull.Ticket, error) {
	issue, _, err := g.api(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return pull.Ticket{}, err
	}
	if issue.PullRequest != nil {
		return pull.Ticket{}, errNoTicket(number)
	}
	attached, _, _ := g.api(ctx).ListIssueAttachments(g.owner, g.name, int64(number)) // A server may have them turned off.
	comments, err := g.conversation(ctx, number)
	return pull.Ticket{
		Number: number, URL: issue.HTMLURL, Title: issue.Title, Body: issue.Body, Author: giteaAuthor(issue.Poster),
		Comments: comments, Attachments: giteaAttachments(attached), Closed: issue.State == sdk.StateClosed,
	}, err
}

func (g *gitea) conversation(ctx context.Context, number int) (comments []pull.Comment, err error) {
	all, err := giteaPages(func(c *sdk.Comment) int64 { return c.ID }, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return g.api(ctx).ListIssueComments(g.owner, g.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	})
	for _, c := range all {
		comments = append(comments, pull.Comment{
			ID: idOf("comment", c.ID), Author: giteaAuthor(c.Poster), Body: c.Body, URL: c.HTMLURL, Attachments: giteaAttachments(c.Attachments),
			Changed: c.Updated,
		})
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
	head, base := cmp.Or(p.Head, &sdk.PRBranchInfo{}), cmp.Or(p.Base, &sdk.PRBranchInfo{})
	return pull.Request{
		Ref:   pull.Ref{Number: int(p.Index), URL: p.HTMLURL, State: stateOf(p.HasMerged, p.State == sdk.StateClosed)},
		Title: p.Title, Body: p.Body, Draft: p.Draft, Author: giteaAuthor(p.Poster),
		Branch: head.Name, Base: base.Name, FromFork: head.RepoID != base.RepoID, Head: head.Sha, MergedBy: giteaAuthor(p.MergedBy),
	}, nil
}

func (g *gitea) listOpen(ctx context.Context) ([]*sdk.PullRequest, error) {
	return giteaPages(func(p *sdk.PullRequest) int64 { return p.ID }, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.api(ctx).ListRepoPullRequests(g.owner, g.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen})
	})
}

func (g *gitea) OpenRequests(ctx context.Context) (all []pull.Request, err error) {
	open, err := g.listOpen(ctx)
	for _, p := range open {
		request, _ := giteaRequest(p, nil, nil) // It is given no error.
		all = append(all, request)
	}
	return all, err
}

func (g *gitea) Find(ctx context.Context, branch string) (*pull.Request, error) {
	open, err := g.listOpen(ctx)
	for _, p := range open {
		if p != nil && p.Head != nil && p.Base != nil && p.Head.Name == branch && g.isOwnHead(p) {
			found, err := giteaRequest(p, nil, nil)
			return &found, err
		}
	}
	return nil, err
}

func (g *gitea) isOwnHead(p *sdk.PullRequest) bool {
	if g.site.Fork == "" {
		return p.Head.RepoID == p.Base.RepoID
	}
	return p.Head.Repository != nil && strings.EqualFold(p.Head.Repository.FullName, g.site.Fork)
}

func (g *gitea) Get(ctx context.Context, number int) (pull.Request, error) {
	return giteaRequest(g.api(ctx).GetPullRequest(g.owner, g.name, int64(number)))
}

func (g *gitea) Open(ctx context.Context, r pull.Request) (pull.Request, error) {
	if r.Draft {
		r.Title = titleAs(r.Title, giteaDraft, true)
	}
	wanted := sdk.CreatePullRequestOption{Head: g.site.head(r.Branch), Base: r.Base, Title: r.Title, Body: r.Body}
	return giteaRequest(g.api(ctx).CreatePullRequest(g.owner, g.name, wanted))
}

func (g *gitea) Describe(ctx context.Context, number int, body string) error {
	_, _, err := g.api(ctx).EditPullRequest(g.owner, g.name, int64(number), sdk.EditPullRequestOption{Body: &body})
	return err
}

const giteaDraft = "WIP: "

func (g *gitea) SetDraft(ctx context.Context, r pull.Request, isDraft bool) error {
	_, _, err := g.api(ctx).EditPullRequest(g.owner, g.name, int64(r.Number), sdk.EditPullRequestOption{Title: titleAs(r.Title, giteaDraft, isDraft)})
	return err
}

func (g *gitea) Failures(ctx context.Context, _ int, commit string) (failures []pull.Failure, err error) {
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

func (g *gitea) Log(ctx context.Context, f pull.Failure) (string, error) {
	log, _, err := g.api(ctx).GetRepoActionJobLogs(g.owner, g.name, f.Job)
	if err != nil {
		return "", err
	}
	return tailOf(bytes.NewReader(log))
}
