package forge_test

import (
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
	"github.com/conductor/conductor/internal/format/pull"
)

// A trial is one forge, with Conductor's client for it.
type trial struct {
	*testing.T
	*forgetest.Host
	client forge.Forge
	clone  string
	// usually is what stands before the forge when a part has put nothing there.
	usually forgetest.Interceptor
}

// TestConformance holds a real Gitea, and the mocks of GitHub and GitLab, to the same account.
func TestConformance(t *testing.T) {
	for _, kind := range forgetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			if testing.Short() && kind == forge.Gitea {
				t.Skip("it starts a server")
			}
			t.Parallel()
			host, clone := forgetest.Start(t, kind), t.TempDir()
			var described forgetest.Interceptor
			if kind == forge.GitHub {
				described = asGitHubDescribes(t)
			}
			host.Intercept(described)
			forgetest.Git(t, clone, "clone", "-q", host.RemoteWithLogin(), ".")
			client, err := host.Connect(host.Token)
			if err != nil {
				t.Fatal(err)
			}
			for name, part := range map[string]func(trial){
				"found": trial.isFound, "ticket": trial.readsATicket, "request": trial.keepsARequest, "comments": trial.answersComments,
				"checks": trial.knowsWhatIsRed, "limits": trial.waitsOutLimits, "errors": trial.saysWhatIsWrong, "fork": trial.worksFromAFork,
				"threads": trial.knowsThreads, "reviews": trial.passesOverDismissedAndPendingReviews, "uploads": trial.fetchesUploads,
				"rights": trial.namesTheRightThatIsMissing, "polls": trial.pollsWithETags, "renamed": trial.followsARenamedBranch,
				"labels": trial.knowsWhoHasLabelled, "verdicts": trial.knowsWhoHasDecided,
			} {
				t.Run(name, func(t *testing.T) { part(trial{t, host, client, clone, described}) })
			}
		})
	}
}

func (t trial) same(got, want any, err error) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got: %+v, %v\nwant: %+v", got, err, want)
	}
}

// open pushes a branch that adds a file of that name, and opens its pull request.
func (t trial) open(branch string, draft bool) (request pull.Request, commit string) {
	forgetest.Git(t.T, t.clone, "switch", "-q", "-c", branch, "origin/main")
	t.same(nil, nil, os.WriteFile(t.clone+"/"+branch, []byte("one\ntwo\nthree\n"), 0o600))
	forgetest.Git(t.T, t.clone, "add", ".")
	forgetest.Git(t.T, t.clone, "commit", "-qm", branch)
	forgetest.Git(t.T, t.clone, "push", "-q", "origin", branch)
	request, err := t.client.Open(t.Context(), pull.Request{Title: "Add " + branch, Body: "At first.", Branch: branch, Base: "main", Draft: draft})
	t.same(nil, nil, err)
	return request, forgetest.Git(t.T, t.clone, "rev-parse", "HEAD")
}

func (t trial) isFound() {
	site, err := forge.Locate(t.Context(), "forge", configs.Forge{}, t.RemoteWithLogin(), t.RemoteWithLogin())
	t.same(site, t.Site, err)
}

func (t trial) readsATicket() {
	number := t.OpenTicket(forgetest.Stranger, "Refunds round down", "払い戻し")
	authors := []string{forgetest.Maintainer, forgetest.Stranger, forgetest.Developer, forgetest.Maintainer, forgetest.Stranger}
	for i, as := range authors {
		t.CommentOnTicket(as, number, fmt.Sprint(i))
	}
	ticket, err := t.client.Ticket(t.Context(), number)
	t.same([]any{ticket.Title, ticket.Body, ticket.Author.Name, len(ticket.Comments)}, []any{"Refunds round down", "払い戻し", forgetest.Stranger, 5}, err)
	named, err := t.Number(ticket.URL)
	t.same([]any{named, forge.IsTicket(ticket.URL)}, []any{number, true}, err)
	for i, c := range ticket.Comments {
		mayWrite, err := t.client.MayWrite(t.Context(), c.Author)
		t.same([]any{c.Body, c.Author.Name, mayWrite}, []any{fmt.Sprint(i), authors[i], authors[i] != forgetest.Stranger}, err)
	}
	mayWrite, err := t.client.MayWrite(t.Context(), pull.Author{Name: "gone", ID: 404})
	t.same(mayWrite, false, err)
}

func (t trial) keepsARequest() {
	opened, commit := t.open("first", true)
	t.same([]any{opened.State, opened.Draft, opened.Branch, opened.Base}, []any{pull.Open, true, "first", "main"}, nil)
	second, _ := t.open("second", false)
	t.open("third", false)
	found, err := t.client.Find(t.Context(), "first")
	t.same(found, &opened, err)
	t.same(forgetest.Git(t.T, t.clone, "ls-remote", t.Remote(), t.PullRef(opened.Number)), commit+"\t"+t.PullRef(opened.Number), nil)
	_, err = t.client.Open(t.Context(), opened)
	t.same(err != nil && strings.Contains(err.Error(), "already exists"), true, nil)
	_, err = t.client.Ticket(t.Context(), opened.Number)
	t.same(err != nil, true, nil)

	t.same(nil, nil, t.client.Describe(t.Context(), opened.Number, "Later."))
	t.Close(opened.Number)
	got, err := t.client.Get(t.Context(), opened.Number)
	t.same([]string{got.Title, got.Body, got.State}, []string{opened.Title, "Later.", pull.Closed}, err)
	found, err = t.client.Find(t.Context(), "first")
	t.same(found == nil, true, err)
	t.Squash(second.Number)
	got, err = t.client.Get(t.Context(), second.Number)
	t.same(got.State, pull.Merged, err)
}

func (t trial) comments(number int) (all []pull.Comment, lines []string) {
	all, err := t.client.Comments(t.Context(), number)
	t.same(nil, nil, err)
	ids := map[string]bool{}
	for _, c := range all {
		ids[c.ID], lines = true, append(lines, fmt.Sprintf("%s %s:%d %s", c.Author.Name, c.Path, c.Line, c.Body))
	}
	t.same(len(ids), len(all), nil)
	slices.Sort(lines)
	return all, lines
}

func (t trial) answersComments() {
	request, _ := t.open("talk", false)
	var want, replies []string
	for line := 1; line <= 3; line++ {
		t.Comment(forgetest.Stranger, request.Number, fmt.Sprint("all", line))
		t.CommentOnLine(forgetest.Maintainer, request.Number, "talk", line, "line")
		want = append(want, fmt.Sprint("stranger :0 all", line), fmt.Sprintf("maintainer talk:%d line", line))
		replies = append(replies, fmt.Sprint("developer :0 re all", line), fmt.Sprintf("developer talk:%d re line", line))
	}
	all, lines := t.comments(request.Number)
	t.same(lines, slices.Sorted(slices.Values(want)), nil)
	for _, c := range all {
		t.same(nil, nil, t.client.Reply(t.Context(), request.Number, c, "re "+c.Body))
	}
	all, lines = t.comments(request.Number)
	t.same(lines, slices.Sorted(slices.Values(append(want, replies...))), nil)
	reply := all[slices.IndexFunc(all, func(c pull.Comment) bool { return c.Body == "re line" })]
	t.same(nil, nil, t.client.Reply(t.Context(), request.Number, reply, "to a reply"))
}

func (t trial) knowsWhatIsRed() {
	request, commit := t.open("checked", false)
	t.SetStatus(commit, "lint", false, "line 3 is too long")
	t.SetStatus(commit, "mended", false, "")
	t.SetStatus(commit, "mended", true, "")
	t.SetStatus(commit, "green", true, "")
	failures, err := t.client.Failures(t.Context(), request.Number, commit)
	t.same(len(failures), 1, err)
	t.same([]any{failures[0].Name, failures[0].Description, failures[0].Job}, []any{"lint", "line 3 is too long", int64(0)}, nil)
	if t.Kind == forge.Gitea {
		return // Its jobs need a runner.
	}
	t.SetStatus(commit, forgetest.JobPrefix+"test", false, strings.Repeat("ok\r\n", 100_000)+"FAIL")
	failures, err = t.client.Failures(t.Context(), request.Number, commit)
	t.same(len(failures), 2, err)
	log, err := t.client.Log(t.Context(), failures[slices.IndexFunc(failures, func(f pull.Failure) bool { return f.Job != 0 })])
	t.same([]bool{strings.HasSuffix(log, "ok\nFAIL"), len(log) < 110_000}, []bool{true, true}, err)

	t.SetStatus(commit, forgetest.JobPrefix+"test", true, "")
	t.SetStatus(commit, forgetest.JobPrefix+"deploy", false, forgetest.NeedsAction)
	red := func(want ...string) error {
		failures, err := t.client.Failures(t.Context(), request.Number, commit)
		var names []string
		for _, f := range failures {
			names = append(names, f.Name)
		}
		t.same(slices.Sorted(slices.Values(names)), want, nil)
		return err
	}
	t.same(nil, nil, red("job deploy", "lint"))
	t.forbid("/check-runs")
	t.same(nil, nil, red("job deploy", "lint"))
	t.forbid("/statuses")
	t.same(red("job deploy") != nil, true, nil)
}

// refuseFirst answers the next calls with some statuses, and counts all calls.
func (t trial) refuseFirst(header http.Header, statuses ...int) *atomic.Int32 {
	calls := &atomic.Int32{}
	t.Cleanup(func() { t.Intercept(t.usually) })
	t.Intercept(func(w http.ResponseWriter, r *http.Request, forge http.Handler) {
		if n := int(calls.Add(1)); n > len(statuses) {
			forge.ServeHTTP(w, r)
		} else {
			w.Header()["Retry-After"] = header["Retry-After"]
			w.WriteHeader(statuses[n-1])
		}
	})
	return calls
}

func (t trial) waitsOutLimits() {
	request, _ := t.open("limited", false)
	calls := t.refuseFirst(http.Header{"Retry-After": {"0"}}, http.StatusTooManyRequests, http.StatusForbidden)
	err := t.client.Reply(t.Context(), request.Number, pull.Comment{}, "once")
	t.same(calls.Load(), int32(3), err)

	calls = t.refuseFirst(nil, http.StatusBadGateway)
	err = t.client.Reply(t.Context(), request.Number, pull.Comment{}, "It may have arrived, so it is not sent again.")
	t.same([]any{calls.Load(), err != nil}, []any{int32(1), true}, nil)

	t.refuseFirst(nil, http.StatusBadGateway)
	_, lines := t.comments(request.Number)
	t.same(lines, []string{"developer :0 once"}, nil)
}

func (t trial) saysWhatIsWrong() {
	_, err := t.client.Ticket(t.Context(), 9999)
	t.same(strings.Contains(fmt.Sprint(err), "check the number"), true, nil)
	wrong, err := t.Connect("a-wrong-token")
	t.same(nil, nil, err)
	_, err = wrong.Ticket(t.Context(), 1)
	t.same([]bool{strings.Contains(fmt.Sprint(err), "new one in "+t.Variable()), strings.Contains(fmt.Sprint(err), "a-wrong-token")}, []bool{true, false}, nil)
}
