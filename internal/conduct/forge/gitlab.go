package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/conductor/conductor/internal/format/pull"
)

type gitLab struct {
	api *gitlab.Client
	Site
}

func newGitLab(site Site, token string, client *http.Client) (*gitLab, error) {
	api, err := gitlab.NewClient(token, gitlab.WithBaseURL(site.URL), gitlab.WithHTTPClient(client), gitlab.WithoutRetries())
	return &gitLab{api, site}, err
}

var gitLabPage = gitlab.ListOptions{PerPage: pageSize}

// gitLabComment returns false for a note that GitLab wrote itself, and for one that only members may read, since replies and
// descriptions are public.
func gitLabComment(note *gitlab.Note, page string) (pull.Comment, bool) {
	c := pull.Comment{
		ID: idOf("note", note.ID), Author: pull.Author{Name: note.Author.Username, ID: note.Author.ID}, Body: note.Body,
		URL: fmt.Sprintf("%s#note_%d", page, note.ID), Resolved: note.Resolved,
	}
	if at := note.Position; at != nil {
		c.Path, c.Line, c.OldSide = cmp.Or(at.NewPath, at.OldPath), int(cmp.Or(at.NewLine, at.OldLine)), at.NewLine == 0 && at.OldLine > 0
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
		Number: number, URL: issue.WebURL, Title: issue.Title, Body: issue.Description, Author: pull.Author{Name: author.Username, ID: author.ID},
	}
	notes, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Note, *gitlab.Response, error) {
		oldestFirst := &gitlab.ListIssueNotesOptions{ListOptions: gitLabPage, Sort: new("asc")}
		return g.api.Notes.ListIssueNotes(g.Path, int64(number), oldestFirst, page, gitlab.WithContext(ctx))
	})
	for _, note := range notes {
		if c, public := gitLabComment(note, issue.WebURL); public {
			ticket.Comments = append(ticket.Comments, c)
		}
	}
	return ticket, err
}

func (g *gitLab) MayWrite(ctx context.Context, author pull.Author) (bool, error) {
	member, _, err := g.api.ProjectMembers.GetInheritedProjectMember(g.Path, author.ID, gitlab.WithContext(ctx))
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil && member.AccessLevel >= gitlab.DeveloperPermissions, err
}

func gitLabRequest(m *gitlab.BasicMergeRequest) pull.Request {
	author := cmp.Or(m.Author, &gitlab.BasicUser{})
	return pull.Request{
		Ref:   pull.Ref{Number: int(m.IID), URL: m.WebURL, State: stateOf(m.State == "merged", m.State == "closed")},
		Title: m.Title, Body: m.Description, Branch: m.SourceBranch, Base: m.TargetBranch, Draft: m.Draft, Author: pull.Author{Name: author.Username, ID: author.ID},
	}
}

func (g *gitLab) Find(ctx context.Context, branch string) (*pull.Request, error) {
	wanted := &gitlab.ListProjectMergeRequestsOptions{ListOptions: gitLabPage, State: new("opened"), SourceBranch: &branch}
	found, _, err := g.api.MergeRequests.ListProjectMergeRequests(g.Path, wanted, gitlab.WithContext(ctx))
	for _, m := range found {
		if m.SourceProjectID == m.TargetProjectID {
			return new(gitLabRequest(m)), nil
		}
	}
	return nil, err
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
		r.Title = "Draft: " + r.Title
	}
	made, _, err := g.api.MergeRequests.CreateMergeRequest(g.Path, &gitlab.CreateMergeRequestOptions{
		Title: &r.Title, Description: &r.Body, SourceBranch: &r.Branch, TargetBranch: &r.Base,
	}, gitlab.WithContext(ctx))
	if err != nil {
		return pull.Request{}, err
	}
	return gitLabRequest(&made.BasicMergeRequest), nil
}

func (g *gitLab) Describe(ctx context.Context, number int, body string) error {
	_, _, err := g.api.MergeRequests.UpdateMergeRequest(g.Path, int64(number), &gitlab.UpdateMergeRequestOptions{Description: &body}, gitlab.WithContext(ctx))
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

// Failures reads the statuses of a commit, among which GitLab lists its own jobs under their ids.
func (g *gitLab) Failures(ctx context.Context, commit string) (failures []pull.Failure, err error) {
	statuses, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		return g.api.Commits.GetCommitStatuses(g.Path, commit, &gitlab.GetCommitStatusesOptions{ListOptions: gitLabPage}, page, gitlab.WithContext(ctx))
	})
	latest := map[string]int64{} // Each pipeline of a commit has a job of the same name.
	for _, s := range statuses {
		latest[s.Name] = max(latest[s.Name], s.ID)
	}
	for _, s := range statuses {
		if s.Status != "failed" || s.AllowFailure || s.ID != latest[s.Name] {
			continue
		}
		f := pull.Failure{Commit: commit, Name: s.Name, Description: s.Description, URL: s.TargetURL}
		if s.TargetURL == "" || strings.HasSuffix(s.TargetURL, fmt.Sprint("/jobs/", s.ID)) {
			f.Job = s.ID
		}
		failures = append(failures, f)
	}
	return failures, err
}

func (g *gitLab) Log(ctx context.Context, job int64) (string, error) {
	trace, _, err := g.api.Jobs.GetTraceFile(g.Path, job, gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return tailOf(trace)
}
