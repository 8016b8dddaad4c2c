// Package forgetest starts forges on loopback: a real Gitea, and mocks of GitHub and GitLab.
// Each has one repository, with a branch main, and the same three accounts.
package forgetest

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/conductor/conductor/internal/conduct/forge"
)

// The accounts. Conductor has the token of Developer, who may write, as Maintainer may. Stranger may only read.
const (
	Developer  = "developer"
	Maintainer = "maintainer"
	Stranger   = "stranger"
)

// Repository is the path of the one repository.
const Repository = Maintainer + "/shop"

// Fork is the path of the one that [People.Fork] makes.
const Fork = Stranger + "/shop"

// Kinds are all that [Start] knows.
var Kinds = []string{forge.Gitea, forge.GitHub, forge.GitLab}

// People is what people and their builds do on a forge, and Conductor does not.
type People interface {
	OpenTicket(as, title, body string) (number int)
	CommentOnTicket(as string, number int, body string)
	// Label puts a label on a ticket, or takes it off and puts it on again.
	Label(as string, number int, label string)
	// Reword edits the title and the text of a ticket, as its author.
	Reword(number int, title, body string)
	CloseTicket(number int)
	MarkReady(as string, number int)
	// Review approves a commit of a pull request or, with some words, asks for changes. GitLab takes no commit.
	Review(as string, number int, commit, changes string)
	Comment(as string, number int, body string)
	// CommentOnLine publishes a review with one comment.
	CommentOnLine(as string, number int, path string, line int, body string)
	// Attach uploads a file for a ticket, and returns the link to it.
	Attach(number int, name, content string) (link string)
	// Edit rewords the first comment of a pull request's conversation.
	Edit(number int, body string)
	// Dismiss has Maintainer ask for changes, with a comment on the first line of a file, and dismisses that review.
	Dismiss(number int, path, body string)
	// BeginReview leaves a review of Developer's pending, with a comment on the first line of a file.
	BeginReview(number int, path, body string)
	Rename(branch, to string)
	// Fork gives Stranger a fork, and returns their token.
	Fork() (token string)
	SetStatus(commit, name string, green bool, description string)
	Close(number int)
	// Squash merges a pull request as one commit.
	Squash(number int)
	// Protect refuses every push to a branch.
	Protect(branch string)
	// CountRequests counts the pull requests, whatever their state.
	CountRequests() int
}

// Threads is what people do on GitHub and GitLab, and cannot do through Gitea's API.
type Threads interface {
	CommentOnLines(as string, number int, path string, first, last int, body string)
	// Resolve resolves each thread of a pull request.
	Resolve(number int)
}

// Bot is an account that the mocks show as a program's.
const Bot = "project_1_bot"

// Host is a running forge.
type Host struct {
	People
	forge.Site
	Token string

	mu        sync.Mutex
	intercept Interceptor
}

// An Interceptor stands before the forge, and calls it or not.
type Interceptor func(w http.ResponseWriter, r *http.Request, forge http.Handler)

// Start returns a forge of a kind, which ends with the test.
func Start(t *testing.T, kind string) *Host {
	t.Helper()
	h := &Host{}
	var behind http.Handler
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		intercept := h.intercept
		h.mu.Unlock()
		if intercept == nil {
			behind.ServeHTTP(w, r)
		} else {
			intercept(w, r, behind)
		}
	}))
	t.Cleanup(front.Close)
	h.Site = forge.Site{Kind: kind, URL: "http://" + front.Listener.Addr().String(), Path: Repository}
	if kind == forge.Gitea {
		g := startGitea(t, h.URL)
		h.People = g
		h.Token = g.token
		behind = g.proxy
	} else {
		m := newMock(t, h.Site)
		h.People = m
		h.Token = mockToken
		behind = m
	}
	front.Start()
	return h
}

// Beside adds another repository to a Gitea. Only the first host can intercept calls, and it gets those of all.
func (h *Host) Beside(name string) *Host {
	other := *h.People.(*gitea)
	other.repo = name
	other.createRepository()
	return &Host{People: &other, Site: forge.Site{Kind: h.Kind, URL: h.URL, Path: Maintainer + "/" + name}, Token: h.Token}
}

// Intercept puts something before the forge or, with nil, takes that away.
func (h *Host) Intercept(i Interceptor) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.intercept = i
}

// Remote is the repository's URL for git. Anyone may fetch from it, and a push needs the token.
func (h *Host) Remote() string { return h.URL + "/" + h.Path + ".git" }

// RemoteWithLogin is Remote for a test's own pushes.
func (h *Host) RemoteWithLogin() string {
	return strings.Replace(h.Remote(), "://", "://"+Developer+":"+h.Token+"@", 1)
}

// Variable is the one in which Conductor looks for the token.
func (h *Host) Variable() string {
	return map[string]string{forge.GitHub: "GH_ENTERPRISE_TOKEN", forge.GitLab: "GITLAB_TOKEN", forge.Gitea: "GITEA_TOKEN"}[h.Kind]
}

// Git runs git in a folder, with none of the user's settings, and returns its output.
func Git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@localhost"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_TERMINAL_PROMPT=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
