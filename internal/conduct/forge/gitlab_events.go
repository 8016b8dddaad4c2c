package forge

import (
	"context"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/conductor/conductor/internal/format/pull"
)

func (g *gitLab) Labelled(ctx context.Context, label string) (numbers []int, err error) {
	wanted := &gitlab.ListProjectIssuesOptions{ListOptions: gitLabPage, State: new("opened"), Labels: &gitlab.LabelOptions{label}}
	issues, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Issue, *gitlab.Response, error) {
		return g.api.Issues.ListProjectIssues(g.Path, wanted, page, gitlab.WithContext(ctx))
	})
	for _, issue := range issues {
		numbers = append(numbers, int(issue.IID))
	}
	return numbers, err
}

// TicketPast knows when a ticket was edited from GitLab's own notes. Its API does not give the earlier words.
func (g *gitLab) TicketPast(ctx context.Context, number int) (past pull.TicketPast, err error) {
	events, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.LabelEvent, *gitlab.Response, error) {
		all := &gitlab.ListLabelEventsOptions{ListOptions: gitLabPage}
		return g.api.ResourceLabelEvents.ListIssueLabelEvents(g.Path, int64(number), all, page, gitlab.WithContext(ctx))
	})
	if err != nil {
		return past, err
	}
	for _, e := range events {
		if e.Action == "add" {
			past.Labellings = append(past.Labellings, pull.Labelling{Label: e.Label.Name, By: gitLabAuthor(e.User.Username, e.User.ID), At: timeOf(e.CreatedAt)})
		}
	}
	notes, err := g.ticketNotes(ctx, number)
	for _, note := range notes {
		switch edit := (pull.Edit{At: timeOf(note.CreatedAt)}); {
		case note.System && note.Body == "changed the description":
			past.Edits = append(past.Edits, edit)
		case note.System && strings.HasPrefix(strings.TrimPrefix(note.Body, "<p>"), "changed title from"):
			past.Renamings = append(past.Renamings, edit)
		}
	}
	return past, err
}

// gitLabVerbs are by the words of GitLab's own notes.
var gitLabVerbs = map[string]pull.Verb{
	"marked this merge request as **ready**": pull.MarkedReady, "marked this merge request as **draft**": pull.MadeDraft,
	"approved this merge request": pull.Approved, "unapproved this merge request": pull.Withdrew, "requested changes": pull.AskedForChanges,
}

func (g *gitLab) Verdicts(ctx context.Context, number int) (verdicts []pull.Verdict, err error) {
	notes, err := gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Note, *gitlab.Response, error) {
		oldestFirst := &gitlab.ListMergeRequestNotesOptions{ListOptions: gitLabPage, Sort: new("asc")}
		return g.api.Notes.ListMergeRequestNotes(g.Path, int64(number), oldestFirst, page, gitlab.WithContext(ctx))
	})
	for _, note := range notes {
		if verb := gitLabVerbs[note.Body]; note.System && verb != "" {
			verdicts = append(verdicts, pull.Verdict{ID: idOf("note", note.ID), Verb: verb, By: gitLabAuthor(note.Author.Username, note.Author.ID)})
		}
	}
	return verdicts, err
}
