package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/format/pull"
)

// Labelled looks at each ticket's own labels, since Gitea lists all tickets for a label that it does not know.
func (g *gitea) Labelled(ctx context.Context, label string) (numbers []int, err error) {
	issues, err := giteaPages(func(i *sdk.Issue) int64 { return i.ID }, func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		wanted := sdk.ListIssueOption{ListOptions: page, State: sdk.StateOpen, Type: sdk.IssueTypeIssue, Labels: []string{label}}
		return g.api(ctx).ListRepoIssues(g.owner, g.name, wanted)
	})
	for _, issue := range issues {
		if slices.ContainsFunc(issue.Labels, func(l *sdk.Label) bool { return strings.EqualFold(l.Name, label) }) {
			numbers = append(numbers, int(issue.Index))
		}
	}
	return numbers, err
}

// getJSON reads what the library has no call for, or has the wrong type for.
func (g *gitea) getJSON(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.site.URL+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+g.token)
	answer, err := g.calls.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	return json.NewDecoder(answer.Body).Decode(into)
}

type giteaEvent struct {
	ID         int64
	Type, Body string
	User       *sdk.User
	Label      struct{ Name string }
	Created    time.Time `json:"created_at"`
	Updated    time.Time `json:"updated_at"`
	OldTitle   string    `json:"old_title"`
	NewTitle   string    `json:"new_title"`
}

func (g *gitea) timeline(ctx context.Context, number int) ([]giteaEvent, error) {
	return giteaPages(func(e giteaEvent) int64 { return e.ID }, func(page sdk.ListOptions) (events []giteaEvent, _ *sdk.Response, err error) {
		err = g.getJSON(ctx, fmt.Sprintf("/api/v1/repos/%s/issues/%d/timeline?page=%d&limit=%d", g.site.Path, number, page.Page, page.PageSize), &events)
		return events, nil, err
	})
}

func (g *gitea) TicketPast(ctx context.Context, number int) (past pull.TicketPast, err error) {
	events, err := g.timeline(ctx, number)
	if err != nil {
		return past, err
	}
	for _, e := range events {
		switch {
		case e.Type == "label" && e.Body == "1": // Taking a label off has no body.
			past.Labellings = append(past.Labellings, pull.Labelling{Label: e.Label.Name, By: giteaAuthor(e.User), At: e.Created})
		case e.Type == "change_title":
			past.Renamings = append(past.Renamings, pull.Edit{At: e.Created, Before: &e.OldTitle})
		}
	}
	const keptVersions = 20
	if versions, err := g.versions(ctx, number); err == nil {
		past.Edits = editsOf(versions, keptVersions)
		return past, nil
	}
	past.Edits, err = g.lastChange(ctx, number, events)
	return past, err
}

var (
	giteaTime = lazy.MustCompile(`<relative-time [^>]*datetime="([^"]+)"`)
	// giteaDiffMarkup matches all of a diff's HTML that is no part of the newer text.
	giteaDiffMarkup = lazy.MustCompile(`<span class='gd'>[^<]*</span>|<[^>]*>`)
)

// versions reads the history that Gitea's page shows. The API has none, and the page of a private repository takes no token.
func (g *gitea) versions(ctx context.Context, number int) (all []version, err error) {
	history := fmt.Sprintf("/%s/issues/%d/content-history/", g.site.Path, number)
	type entry struct {
		Name  string
		Value int64
	}
	var listed struct{ Results []entry }
	if err := g.getJSON(ctx, history+"list?comment_id=0", &listed); err != nil {
		return nil, err
	}
	// Gitea lists them by their seconds, so only their ids order those of one second.
	slices.SortFunc(listed.Results, func(a, b entry) int { return cmp.Compare(a.Value, b.Value) })
	for _, item := range listed.Results {
		var detail struct{ DiffHTML string }
		if err := g.getJSON(ctx, fmt.Sprint(history, "detail?comment_id=0&history_id=", item.Value), &detail); err != nil {
			return nil, err
		}
		at, err := time.Parse(time.RFC3339, html.UnescapeString(append(giteaTime().FindStringSubmatch(item.Name), "", "")[1]))
		if err != nil {
			return nil, err
		}
		all = append(all, version{at, html.UnescapeString(giteaDiffMarkup().ReplaceAllString(detail.DiffHTML, ""))})
	}
	return all, nil
}

// lastChange takes a ticket's last change for an edit. If an event explains its time, there may still have been an edit before.
func (g *gitea) lastChange(ctx context.Context, number int, events []giteaEvent) ([]pull.Edit, error) {
	issue, _, err := g.api(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return nil, err
	}
	isExplained := slices.ContainsFunc(events, func(e giteaEvent) bool { return issue.Updated.Sub(e.Updated).Abs() <= time.Second })
	return []pull.Edit{{At: issue.Updated, IsPossible: isExplained}}, nil
}

func (g *gitea) Verdicts(ctx context.Context, number int) (verdicts []pull.Verdict, err error) {
	events, err := g.timeline(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		if was, is := draftPrefix().MatchString(e.OldTitle), draftPrefix().MatchString(e.NewTitle); e.Type == "change_title" && was != is {
			verb := map[bool]pull.Verb{true: pull.MadeDraft, false: pull.MarkedReady}[is]
			verdicts = append(verdicts, pull.Verdict{ID: idOf("event", e.ID), Verb: verb, By: giteaAuthor(e.User)})
		}
	}
	reviews, err := g.reviews(ctx, number)
	for _, r := range reviews {
		verb := map[sdk.ReviewStateType]pull.Verb{sdk.ReviewStateApproved: pull.Approved, sdk.ReviewStateRequestChanges: pull.AskedForChanges}[r.State]
		if verb != "" && !r.Dismissed {
			verdicts = append(verdicts, pull.Verdict{ID: idOf("review", r.ID), Verb: verb, By: giteaAuthor(r.Reviewer), Commit: r.CommitID})
		}
	}
	return verdicts, err
}
