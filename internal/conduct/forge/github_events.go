package forge

import (
	"context"
	"slices"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/conductor/conductor/internal/format/pull"
)

func (g *gitHub) Labelled(ctx context.Context, label string) (numbers []int, err error) {
	wanted := &github.IssueListByRepoOptions{State: "open", Labels: []string{label}, ListOptions: gitHubPage}
	for issue, err := range g.api.Issues.ListByRepoIter(ctx, g.owner, g.name, wanted) {
		if err != nil {
			return nil, err
		}
		if !issue.IsPullRequest() {
			numbers = append(numbers, issue.GetNumber())
		}
	}
	return numbers, nil
}

func (g *gitHub) events(ctx context.Context, number int) (events []*github.IssueEvent, err error) {
	for event, err := range g.api.Issues.ListIssueEventsIter(ctx, g.owner, g.name, number, new(gitHubPage)) {
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

// editsQuery asks for the versions of a ticket. The diff of each holds its whole text.
const editsQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { userContentEdits(first: 100) { nodes { editedAt deletedAt diff } } } }
}`

func (g *gitHub) TicketPast(ctx context.Context, number int) (past pull.TicketPast, err error) {
	events, err := g.events(ctx, number)
	if err != nil {
		return past, err
	}
	for _, e := range events {
		switch e.GetEvent() {
		case "labeled":
			past.Labellings = append(past.Labellings, pull.Labelling{Label: e.GetLabel().GetName(), By: gitHubAuthor(e.Actor, ""), At: e.GetCreatedAt().Time})
		case "renamed":
			past.Renamings = append(past.Renamings, pull.Edit{At: e.GetCreatedAt().Time, Before: new(e.GetRename().GetFrom())})
		}
	}
	versions, err := g.versions(ctx, number)
	const keptVersions = 100
	past.Edits = editsOf(versions, keptVersions)
	return past, err
}

func (g *gitHub) versions(ctx context.Context, number int) (all []version, err error) {
	var data struct {
		Repository struct {
			Issue struct {
				UserContentEdits struct {
					Nodes []struct {
						EditedAt  time.Time
						DeletedAt *time.Time
						Diff      string
					}
				}
			}
		}
	}
	err = g.graphQL(ctx, editsQuery, map[string]any{"owner": g.owner, "name": g.name, "number": number}, &data)
	for _, node := range slices.Backward(data.Repository.Issue.UserContentEdits.Nodes) { // The latest come first.
		if node.DeletedAt != nil {
			node.Diff = ""
		}
		all = append(all, version{node.EditedAt, node.Diff})
	}
	slices.SortStableFunc(all, func(a, b version) int { return a.at.Compare(b.at) })
	return all, err
}

// gitHubVerbs are by the name of an event, or the state of a review.
var gitHubVerbs = map[string]pull.Verb{
	"ready_for_review": pull.MarkedReady, "convert_to_draft": pull.MadeDraft, "APPROVED": pull.Approved, "CHANGES_REQUESTED": pull.AskedForChanges,
}

func (g *gitHub) Verdicts(ctx context.Context, number int) (verdicts []pull.Verdict, err error) {
	events, err := g.events(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		if verb := gitHubVerbs[e.GetEvent()]; verb != "" {
			verdicts = append(verdicts, pull.Verdict{ID: idOf("event", e.GetID()), Verb: verb, By: gitHubAuthor(e.Actor, "")})
		}
	}
	for r, err := range g.api.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, new(gitHubPage)) {
		if err != nil {
			return nil, err
		}
		if verb := gitHubVerbs[r.GetState()]; verb != "" {
			by := gitHubAuthor(r.User, r.GetAuthorAssociation())
			verdicts = append(verdicts, pull.Verdict{ID: idOf("review", r.GetID()), Verb: verb, By: by, Commit: r.GetCommitID()})
		}
	}
	return verdicts, nil
}
