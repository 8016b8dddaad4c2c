package forge_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
	"github.com/conductor/conductor/internal/format/pull"
)

func (t trial) knowsWhoHasLabelled() {
	open, closed := t.OpenTicket(forgetest.Maintainer, "First title", "First text"), t.OpenTicket(forgetest.Maintainer, "Done", "")
	t.OpenTicket(forgetest.Maintainer, "Without the label", "")
	t.Label(forgetest.Maintainer, closed, "at night")
	t.CloseTicket(closed)
	t.Label(forgetest.Developer, open, "at night")
	t.Reword(open, "Second title", "Second text")
	numbers, err := t.client.Labelled(t.Context(), "at night")
	t.same(numbers, []int{open}, err)
	numbers, err = t.client.Labelled(t.Context(), "unknown")
	t.same(len(numbers), 0, err)
	ticket, err := t.client.Ticket(t.Context(), closed)
	t.same(ticket.Closed, true, err)

	past, err := t.client.TicketPast(t.Context(), open)
	t.same([]int{len(past.Labellings), len(past.Renamings), min(len(past.Edits), 1)}, []int{1, 1, 1}, err)
	t.same([]string{past.Labellings[0].Label, past.Labellings[0].By.Name}, []string{"at night", forgetest.Developer}, nil)
	if before := past.Edits[0].Before; before != nil || t.Kind == forge.GitHub {
		t.same(*cmp.Or(before, new("")), "First text", nil)
	}

	quick := t.OpenTicket(forgetest.Maintainer, "Edited at once", "First text")
	t.Reword(quick, "Edited at once", "Second text") // A forge counts whole seconds.
	past, err = t.client.TicketPast(t.Context(), quick)
	if len(past.Edits) > 0 && past.Edits[0].Before != nil {
		t.same(*past.Edits[0].Before, "First text", err)
	}
}

func (t trial) knowsWhoHasDecided() {
	request, commit := t.open("decided", true)
	open, err := t.client.OpenRequests(t.Context())
	t.same(slices.ContainsFunc(open, func(r pull.Request) bool { return r.Number == request.Number && r.Body == "At first." }), true, err)
	t.Review(forgetest.Maintainer, request.Number, commit, "")
	t.MarkReady(forgetest.Maintainer, request.Number)
	request, err = t.client.Get(t.Context(), request.Number)
	t.same([]any{request.Draft, request.Head}, []any{false, commit}, err)
	all, err := t.client.Verdicts(t.Context(), request.Number)
	var got []string
	for _, v := range all {
		got = append(got, fmt.Sprint(v.By.Name, " ", v.Verb))
	}
	t.same(text.SortedSet(got), text.SortedSet([]string{fmt.Sprint("maintainer ", pull.Approved), fmt.Sprint("maintainer ", pull.MarkedReady)}), err)

	for _, isDraft := range []bool{true, false} {
		t.same(nil, nil, t.client.SetDraft(t.Context(), request, isDraft))
		request, err = t.client.Get(t.Context(), request.Number)
		t.same(request.Draft, isDraft, err)
	}
	t.Squash(request.Number)
	request, err = t.client.Get(t.Context(), request.Number)
	t.same([]string{request.State, request.MergedBy.Name}, []string{pull.Merged, forgetest.Maintainer}, err)
}
