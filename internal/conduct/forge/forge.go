// Package forge speaks to GitHub, GitLab and Gitea. It follows pages and waits out rate limits, and decides nothing.
package forge

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/format/pull"
)

// The kinds of forge.
const (
	GitHub = "github"
	GitLab = "gitlab"
	Gitea  = "gitea"
)

// pageSize is the most that GitHub and GitLab give at once. Gitea may give fewer.
const pageSize = 100

// Forge is one repository on a forge. It has no way to merge.
type Forge interface {
	Repository(ctx context.Context) (pull.Repository, error)
	// Rights are those of the token that Conductor uses.
	Rights() []Right

	Ticket(ctx context.Context, number int) (pull.Ticket, error)
	// Labelled returns the numbers of the open tickets that have a label.
	Labelled(ctx context.Context, label string) ([]int, error)
	TicketPast(ctx context.Context, number int) (pull.TicketPast, error)
	// Download returns an upload for which [Site.Upload] has given the address.
	Download(ctx context.Context, address string) ([]byte, error)
	// MayWrite reports whether an account can push to the repository.
	MayWrite(ctx context.Context, author pull.Author) (bool, error)

	// Find returns the open pull request from a branch of this repository, or of its [Site.Fork], or nil.
	Find(ctx context.Context, branch string) (*pull.Request, error)
	// OpenRequests are all that are open, whoever has made them.
	OpenRequests(ctx context.Context) ([]pull.Request, error)
	Get(ctx context.Context, number int) (pull.Request, error)
	Open(ctx context.Context, request pull.Request) (pull.Request, error)
	// Describe replaces a pull request's description.
	Describe(ctx context.Context, number int, body string) error
	// SetDraft makes a pull request a draft, or marks it as ready.
	SetDraft(ctx context.Context, request pull.Request, isDraft bool) error
	// Verdicts are the reviews that stand, and the changes of the draft state. Those of each kind are in their order.
	Verdicts(ctx context.Context, number int) ([]pull.Verdict, error)

	// Comments are all that people have published on a pull request: in its conversation, in reviews, and on lines.
	Comments(ctx context.Context, number int) ([]pull.Comment, error)
	// Reply may fail with [ErrPendingReview].
	Reply(ctx context.Context, number int, to pull.Comment, body string) error

	// Failures are the checks whose latest result on the head of a pull request is red. With an error, they are those that could be read.
	Failures(ctx context.Context, number int, commit string) ([]pull.Failure, error)
	// Log returns the end of the output of a failure's job.
	Log(ctx context.Context, f pull.Failure) (string, error)
}

// A Right is one that a token may lack.
type Right struct {
	// Name is the forge's own for it.
	Name string
	// Without says what is lost without a right that Conductor can do without. It is empty for one that it needs.
	Without string
	// Try makes one call that needs the right, and that changes nothing.
	Try func(context.Context) error
}

// ErrPendingReview means that a reply cannot go into a thread, since the token's owner has begun a review of their own.
var ErrPendingReview = errors.New("you have a review pending")

// Site says where a repository is.
type Site struct {
	Kind string
	// URL is the address of the forge's pages, with no closing slash. Path is the repository's within it.
	URL, Path string
	// Fork is the path of the repository that has the branches of its pull requests, if that is another.
	Fork string
}

// head is how GitHub and Gitea name the branch of a new pull request.
func (s Site) head(branch string) string {
	if s.Fork == "" {
		return branch
	}
	owner, _, _ := strings.Cut(s.Fork, "/")
	return owner + ":" + branch
}

// Connect returns the site's client. It sends nothing yet.
func (s Site) Connect(token string) (Forge, error) {
	secret.Own().Learn(secret.Secret{Name: "token", Value: token})
	client := newClient(s, token)
	switch s.Kind {
	case GitHub:
		return newGitHub(s, token, client)
	case GitLab:
		return newGitLab(s, token, client)
	}
	return newGitea(s, token, client), nil
}

// PullRef is the git ref under which the forge offers the head of a pull request, be that in a fork.
func (s Site) PullRef(number int) string {
	if s.Kind == GitLab {
		return fmt.Sprintf("refs/merge-requests/%d/head", number)
	}
	return fmt.Sprintf("refs/pull/%d/head", number)
}

// idOf keeps apart the ids of comments that a forge counts in different tables.
func idOf(table string, id int64) string { return table + "-" + strconv.FormatInt(id, 10) }

func stateOf(merged, closed bool) string {
	switch {
	case merged:
		return pull.Merged
	case closed:
		return pull.Closed
	}
	return pull.Open
}

// draftPrefix matches the starts of a title by which Gitea and GitLab tell a draft.
var draftPrefix = lazy.MustCompile(`(?i)^(\s*(wip:|\[wip]|draft:|\[draft]|\(draft\)))+\s*`)

// titleAs returns a title with a prefix if it is that of a draft, and otherwise with none.
func titleAs(title, prefix string, isDraft bool) string {
	title = draftPrefix().ReplaceAllString(title, "")
	if isDraft {
		return prefix + title
	}
	return title
}

// A version is a ticket's text from some time on. The text is empty if it has been deleted from the history.
type version struct {
	at   time.Time
	text string
}

// editsOf returns the changes between all versions of a ticket, of which a forge keeps so many. At that limit it drops some, so the
// one before another may not be the one that this has replaced.
func editsOf(oldestFirst []version, kept int) (edits []pull.Edit) {
	for i := 1; i < len(oldestFirst); i++ {
		edit := pull.Edit{At: oldestFirst[i].at}
		if before := oldestFirst[i-1].text; before != "" && len(oldestFirst) < kept {
			edit.Before = &before
		}
		edits = append(edits, edit)
	}
	return edits
}

func errNoTicket(number int) error {
	return next.Errorf("number %d is a pull request, and no ticket; review it with %s", number, next.Convene.With("--pr", strconv.Itoa(number)))
}
