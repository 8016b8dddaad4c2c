package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/format/pull"
)

type gitLab struct {
	uploads
	api *gitlab.Client
	Site
}

func newGitLab(site Site, token string, client *http.Client) (*gitLab, error) {
	api, err := gitlab.NewClient(token, gitlab.WithBaseURL(site.URL), gitlab.WithHTTPClient(client), gitlab.WithoutRetries())
	return &gitLab{newUploads(site, token, client), api, site}, err
}

var gitLabPage = gitlab.ListOptions{PerPage: pageSize}

// gitLabBot matches the accounts that GitLab makes for the tokens of projects and groups, and for services.
var gitLabBot = lazy.MustCompile(`^((project|group)_\d+_bot|service_account_|GitLabDuo$)`)

func gitLabAuthor(name string, id int64) pull.Author {
	return pull.Author{Name: name, ID: id, Bot: gitLabBot().MatchString(name)}
}

func (g *gitLab) Repository(ctx context.Context) (pull.Repository, error) {
	found, _, err := g.api.Projects.GetProject(g.Path, nil, gitlab.WithContext(ctx))
	if err != nil {
		return pull.Repository{}, err
	}
	rights := cmp.Or(found.Permissions, &gitlab.Permissions{})
	level := max(cmp.Or(rights.ProjectAccess, &gitlab.ProjectAccess{}).AccessLevel, cmp.Or(rights.GroupAccess, &gitlab.GroupAccess{}).AccessLevel)
	return pull.Repository{Parent: cmp.Or(found.ForkedFromProject, &gitlab.ForkParent{}).PathWithNamespace, MayPush: level >= gitlab.DeveloperPermissions}, nil
}

func (g *gitLab) Rights() []Right {
	return []Right{
		{Name: "api", Try: func(ctx context.Context) error {
			_, _, err := g.api.MergeRequests.CreateMergeRequest(cmp.Or(g.Fork, g.Path), &gitlab.CreateMergeRequestOptions{}, gitlab.WithContext(ctx))
			return unlessInvalid(err)
		}},
		{Name: "reading pipelines", Without: "failed jobs do not come back", Try: func(ctx context.Context) error {
			_, _, err := g.api.Pipelines.ListProjectPipelines(g.Path, nil, gitlab.WithContext(ctx))
			return err
		}},
	}
}

// gitLabComment returns false for a note that GitLab wrote itself, and for one that only members may read, since replies and
// descriptions are public.
func gitLabComment(note *gitlab.Note, page string) (pull.Comment, bool) {
	c := pull.Comment{
		ID: idOf("note", note.ID), Author: gitLabAuthor(note.Author.Username, note.Author.ID), Body: note.Body,
		URL: fmt.Sprintf("%s#note_%d", page, note.ID), Resolved: note.Resolved, Changed: timeOf(note.UpdatedAt),
	}
	if at := note.Position; at != nil {
		c.Path, c.Line, c.OldSide = cmp.Or(at.NewPath, at.OldPath), int(cmp.Or(at.NewLine, at.OldLine)), at.NewLine == 0 && at.OldLine > 0
		c.Commit = at.HeadSHA
		if at.LineRange != nil && at.LineRange.StartRange != nil {
			c.StartLine = int(at.LineRange.StartRange.NewLine)
			if c.OldSide {
				c.StartLine = int(at.LineRange.StartRange.OldLine)
			}
		}
	}
	return c, !note.System && !note.Internal
}

func (g *gitLab) Ticket(ctx context.Context, number int) (pull.Ticket, error) {
	issue, _, err := g.api.Issues.GetIssue(g.Path, int64(number), gitlab.WithContext(ctx))
	if err != nil {
		return pull.Ticket{}, err
	}
	author := cmp.Or(issue.Author, &gitlab.IssueAuthor{})
	ticket := pull.Ticket{
		Number: number, URL: issue.WebURL, Title: issue.Title, Body: issue.Description, Author: gitLabAuthor(author.Username, author.ID),
		Closed: issue.State == "closed",
	}
	notes, err := g.ticketNotes(ctx, number)
	for _, note := range notes {
		if c, public := gitLabComment(note, issue.WebURL); public {
			ticket.Comments = append(ticket.Comments, c)
		}
	}
	return ticket, err
}

func (g *gitLab) ticketNotes(ctx context.Context, number int) ([]*gitlab.Note, error) {
	return gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Note, *gitlab.Response, error) {
		oldestFirst := &gitlab.ListIssueNotesOptions{ListOptions: gitLabPage, Sort: new("asc")}
		return g.api.Notes.ListIssueNotes(g.Path, int64(number), oldestFirst, page, gitlab.WithContext(ctx))
	})
}

func timeOf(at *time.Time) time.Time { return *cmp.Or(at, &time.Time{}) }

func (g *gitLab) MayWrite(ctx context.Context, author pull.Author) (bool, error) {
	member, _, err := g.api.ProjectMembers.GetInheritedProjectMember(g.Path, author.ID, gitlab.WithContext(ctx))
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil && member.AccessLevel >= gitlab.DeveloperPermissions, err
}

func gitLabRequest(m *gitlab.BasicMergeRequest) pull.Request {
	author, merger := cmp.Or(m.Author, &gitlab.BasicUser{}), cmp.Or(m.MergeUser, &gitlab.BasicUser{})
	return pull.Request{
		Ref:   pull.Ref{Number: int(m.IID), URL: m.WebURL, State: stateOf(m.State == "merged", m.State == "closed")},
		Title: m.Title, Body: m.Description, Branch: m.SourceBranch, Base: m.TargetBranch, Draft: m.Draft,
		Author: gitLabAuthor(author.Username, author.ID), FromFork: m.SourceProjectID != m.TargetProjectID,
		Head: m.SHA, MergedBy: gitLabAuthor(merger.Username, merger.ID),
	}
}

// idOf returns the id of the project at a path, or 0 for no path.
func (g *gitLab) idOf(ctx context.Context, path string) (int64, error) {
	if path == "" {
		return 0, nil
	}
	found, _, err := g.api.Projects.GetProject(path, nil, gitlab.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	return found.ID, nil
}

func (g *gitLab) Find(ctx context.Context, branch string) (*pull.Request, error) {
	fork, err := g.idOf(ctx, g.Fork)
	if err != nil {
		return nil, err
	}
	found, err := g.listOpen(ctx, &branch)
	for _, m := range found {
		if m.SourceProjectID == cmp.Or(fork, m.TargetProjectID) {
			return new(gitLabRequest(m)), nil
		}
	}
	return nil, err
}

// listOpen returns the open merge requests from a branch or, for nil, all.
func (g *gitLab) listOpen(ctx context.Context, branch *string) ([]*gitlab.BasicMergeRequest, error) {
	wanted := &gitlab.ListProjectMergeRequestsOptions{ListOptions: gitLabPage, State: new("opened"), SourceBranch: branch}
	return gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		return g.api.MergeRequests.ListProjectMergeRequests(g.Path, wanted, page, gitlab.WithContext(ctx))
	})
}

func (g *gitLab) OpenRequests(ctx context.Context) (all []pull.Request, err error) {
	found, err := g.listOpen(ctx, nil)
	for _, m := range found {
		all = append(all, gitLabRequest(m))
	}
	return all, err
}

func (g *gitLab) Get(ctx context.Context, number int) (pull.Request, error) {
	found, _, err := g.api.MergeRequests.GetMergeRequest(g.Path, int64(number), nil, gitlab.WithContext(ctx))
	if err != nil {
		return pull.Request{}, err
	}
	return gitLabRequest(&found.BasicMergeRequest), nil
}

func (g *gitLab) Open(ctx context.Context, r pull.Request) (pull.Request, error) {
	if r.Draft {
		r.Title = titleAs(r.Title, gitLabDraft, true)
	}
	wanted := &gitlab.CreateMergeRequestOptions{Title: &r.Title, Description: &r.Body, SourceBranch: &r.Branch, TargetBranch: &r.Base}
	if g.Fork != "" {
		target, err := g.idOf(ctx, g.Path)
		if err != nil {
			return pull.Request{}, err
		}
		wanted.TargetProjectID = &target
	}
	made, _, err := g.api.MergeRequests.CreateMergeRequest(cmp.Or(g.Fork, g.Path), wanted, gitlab.WithContext(ctx))
	if err != nil {
		return pull.Request{}, err
	}
	return gitLabRequest(&made.BasicMergeRequest), nil
}

func (g *gitLab) Describe(ctx context.Context, number int, body string) error {
	_, _, err := g.api.MergeRequests.UpdateMergeRequest(g.Path, int64(number), &gitlab.UpdateMergeRequestOptions{Description: &body}, gitlab.WithContext(ctx))
	return err
}

const gitLabDraft = "Draft: "

func (g *gitLab) SetDraft(ctx context.Context, r pull.Request, isDraft bool) error {
	renamed := &gitlab.UpdateMergeRequestOptions{Title: new(titleAs(r.Title, gitLabDraft, isDraft))}
	_, _, err := g.api.MergeRequests.UpdateMergeRequest(g.Path, int64(r.Number), renamed, gitlab.WithContext(ctx))
	return err
}

func (g *gitLab) Comments(ctx context.Context, number int) (comments []pull.Comment, err error) {
	threads, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Discussion, *gitlab.Response, error) {
		all := &gitlab.ListMergeRequestDiscussionsOptions{ListOptions: gitLabPage}
		return g.api.Discussions.ListMergeRequestDiscussions(g.Path, int64(number), all, page, gitlab.WithContext(ctx))
	})
	for _, thread := range threads {
		for _, note := range thread.Notes {
			c, public := gitLabComment(note, fmt.Sprintf("%s/%s/-/merge_requests/%d", g.URL, g.Path, number))
			if !thread.IndividualNote {
				c.Thread = thread.ID
				c.Discussion = thread.ID
			}
			if public {
				comments = append(comments, c)
			}
		}
	}
	return comments, err
}

func (g *gitLab) Reply(ctx context.Context, number int, to pull.Comment, body string) (err error) {
	if to.Thread == "" {
		_, _, err = g.api.Notes.CreateMergeRequestNote(g.Path, int64(number), &gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
		return err
	}
	note := &gitlab.AddMergeRequestDiscussionNoteOptions{Body: &body}
	_, _, err = g.api.Discussions.AddMergeRequestDiscussionNote(g.Path, int64(number), to.Thread, note, gitlab.WithContext(ctx))
	return err
}
