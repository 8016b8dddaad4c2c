package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/google/go-github/v93/github"

	"github.com/conductor/conductor/internal/format/pull"
)

func (g *gitHub) Comments(ctx context.Context, number int) ([]pull.Comment, error) {
	comments, err := g.conversation(ctx, number)
	if err != nil {
		return nil, err
	}
	states := map[int64]string{}
	for r, err := range g.api.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, new(gitHubPage)) {
		if err != nil {
			return nil, err
		}
		states[r.GetID()] = r.GetState()
		if r.GetBody() != "" && r.GetState() != "PENDING" {
			comments = append(comments, pull.Comment{
				ID: idOf("review", r.GetID()), Author: gitHubAuthor(r.User, r.GetAuthorAssociation()), Body: r.GetBody(), URL: r.GetHTMLURL(),
				Discussion: idOf("review", r.GetID()), Resolved: r.GetState() == "DISMISSED",
			})
		}
	}
	var resolved map[string]bool
	for c, err := range g.api.PullRequests.ListCommentsIter(ctx, g.owner, g.name, number, &github.PullRequestListCommentsOptions{ListOptions: gitHubPage}) {
		if err != nil {
			return nil, err
		}
		if resolved == nil {
			resolved = g.resolvedThreads(ctx, number)
		}
		if state := states[c.GetPullRequestReviewID()]; state != "PENDING" {
			comment := gitHubLineComment(c)
			comment.Resolved = state == "DISMISSED" || resolved[comment.Thread]
			comments = append(comments, comment)
		}
	}
	return comments, nil
}

// gitHubLineComment takes the lines as its author saw them only if GitHub can no longer place it.
func gitHubLineComment(c *github.PullRequestComment) pull.Comment {
	first := strconv.FormatInt(cmp.Or(c.GetInReplyTo(), c.GetID()), 10) // Only a thread's first comment takes replies.
	comment := pull.Comment{
		ID: idOf("line", c.GetID()), Author: gitHubAuthor(c.User, c.GetAuthorAssociation()), Body: c.GetBody(), URL: c.GetHTMLURL(),
		Path: c.GetPath(), StartLine: c.GetStartLine(), Line: c.GetLine(), OldSide: c.GetSide() == "LEFT", Hunk: c.GetDiffHunk(),
		Thread: first, Discussion: first,
	}
	switch {
	case c.GetSubjectType() == "file":
		comment.Line = 0
	case comment.Line == 0:
		comment.StartLine = c.GetOriginalStartLine()
		comment.Line = c.GetOriginalLine()
		comment.Outdated = true
	}
	return comment
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId databaseId } } }
  } } }
}`

type threadsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   *string
	}
	Nodes []struct {
		IsResolved bool
		Comments   struct {
			Nodes []struct{ FullDatabaseID, DatabaseID json.Number }
		}
	}
}

// resolvedThreads returns their first comments' ids. Only GraphQL knows them, and a thread counts as open where that cannot be asked.
func (g *gitHub) resolvedThreads(ctx context.Context, number int) map[string]bool {
	resolved := map[string]bool{}
	variables := map[string]any{"owner": g.owner, "name": g.name, "number": number}
	for {
		var data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threadsPage }
			}
		}
		err := g.graphQL(ctx, threadsQuery, variables, &data)
		page := data.Repository.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			for _, first := range thread.Comments.Nodes {
				resolved[string(cmp.Or(first.FullDatabaseID, first.DatabaseID))] = thread.IsResolved
			}
		}
		if err != nil || !page.PageInfo.HasNextPage {
			return resolved
		}
		variables["after"] = page.PageInfo.EndCursor
	}
}

func (g *gitHub) Reply(ctx context.Context, number int, to pull.Comment, body string) error {
	if _, err := strconv.ParseInt(to.Thread, 10, 64); err != nil {
		_, _, err := g.api.Issues.CreateComment(ctx, g.owner, g.name, number, github.IssueCommentRequest{Body: body})
		return err
	}
	address := fmt.Sprintf("repos/%s/pulls/%d/comments/%s/replies", g.site.Path, number, to.Thread)
	request, err := g.api.NewRequest(ctx, http.MethodPost, address, github.IssueCommentRequest{Body: body})
	if err == nil {
		_, err = g.api.Do(request, &json.RawMessage{})
	}
	if refusalIn(err).says("pending review") {
		return ErrPendingReview
	}
	return err
}
