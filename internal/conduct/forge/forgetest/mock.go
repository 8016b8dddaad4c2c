package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/forge"
)

const (
	mockToken    = "a-token-for-tests"
	readersToken = "a-token-of-a-reader"
	mockPage     = 2
)

var accounts = []string{Maintainer, Developer, Stranger, Bot}

// A mock holds what GitHub and GitLab have in common. Its routes speak the dialect of one, with JSON that no client library has made.
type mock struct {
	t    *testing.T
	site forge.Site
	// root holds the bare repository.
	root   string
	routes *http.ServeMux

	mu       sync.Mutex
	topics   []*topic
	statuses []status
	uploads  []string
	lastID   int
}

// A topic is a ticket or, if it has a branch, a pull request.
type topic struct {
	number              int
	author, title, body string
	branch, base        string
	merged              bool
	draft, closed       bool
	fromFork            bool
	notes               []note
	events              []event
	// lastHead is the commit at which a pull request was merged.
	lastHead string
}

// An event is of a kind that GitHub names, or a review in one of its states. words are a label, or the title or the text that was replaced.
type event struct {
	id                      int
	kind, by, words, commit string
	at                      time.Time
}

func (m *mock) addEvent(t *topic, e event) {
	m.lastID++
	e.id = m.lastID
	e.at = time.Now()
	t.events = append(t.events, e)
}

func (m *mock) setDraft(t *topic, by string, isDraft bool) {
	t.draft = isDraft
	m.addEvent(t, event{kind: choose(isDraft, "convert_to_draft", "ready_for_review"), by: by})
}

// labelled returns the open tickets that have a label.
func (m *mock) labelled(label string) []*topic {
	return slices.DeleteFunc(slices.Clone(m.topics), func(t *topic) bool {
		return t.closed || !slices.ContainsFunc(t.events, func(e event) bool { return e.kind == "labeled" && e.words == label })
	})
}

type note struct {
	id           int
	author, body string
	path         string
	start, line  int
	// state is that of its review, as GitHub names it. It is empty for one that only comments.
	state    string
	resolved bool
	// first is the id of the note that began its thread.
	first int
	at    time.Time
}

type status struct {
	id                        int
	commit, name, description string
	green                     bool
}

func newMock(t *testing.T, site forge.Site) *mock {
	m := &mock{t: t, site: site, root: t.TempDir(), routes: http.NewServeMux()}
	Git(t, m.root, "init", "-q", "--bare", "-b", "main", m.bare())
	first := Git(t, m.bare(), "commit-tree", "-m", "Start", Git(t, m.bare(), "mktree"))
	Git(t, m.bare(), "update-ref", "refs/heads/main", first)
	m.routes.HandleFunc("/"+Repository+".git/", m.serveGit)
	m.routes.HandleFunc("/"+Fork+".git/", m.serveGit)
	if site.Kind == forge.GitHub {
		m.speakGitHub()
	} else {
		m.speakGitLab()
	}
	return m
}

func (m *mock) bare() string { return filepath.Join(m.root, Repository+".git") }

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.routes.ServeHTTP(w, r) }

func (m *mock) serveGit(w http.ResponseWriter, r *http.Request) {
	_, token, _ := r.BasicAuth()
	if owners := choose(strings.Contains(r.URL.Path, Fork), readersToken, mockToken); strings.Contains(r.URL.String(), "git-receive-pack") && token != owners {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(choose(token == "", http.StatusUnauthorized, http.StatusForbidden))
		return
	}
	program, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, InheritEnv: []string{"PATH"}}
	backend.Env = []string{"GIT_PROJECT_ROOT=" + m.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Developer}
	backend.ServeHTTP(w, r)
}

// An object is JSON as an API's documents show it.
type object map[string]json.RawMessage

// with builds an object from names and values in turn.
func with(pairs ...any) object { return object{}.add(pairs...) }

func (o object) add(pairs ...any) object {
	for pair := range slices.Chunk(pairs, 2) {
		o[pair[0].(string)], _ = json.Marshal(pair[1])
	}
	return o
}

// A call is one request to the API, from someone who has a token.
type call struct {
	*http.Request
	w  http.ResponseWriter
	as string
	// topic is that of the number in the path.
	topic *topic
	// sent holds the fields of both dialects.
	sent struct {
		Title, Body, Description, Head, Base string
		SourceBranch                         string `json:"source_branch"`
		TargetBranch                         string `json:"target_branch"`
		Draft                                bool
		TargetProject                        int `json:"target_project_id"`
		Query                                string
		Variables                            struct {
			Number int
			ID     string
		}
	}
}

func (m *mock) handle(pattern string, serve func(*call)) {
	m.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		c := &call{Request: r, w: w}
		_ = json.NewDecoder(r.Body).Decode(&c.sent) // A GET has no body.
		number, _ := strconv.Atoi(r.PathValue("number"))
		c.as = map[string]string{mockToken: Developer, readersToken: Stranger}[r.Header.Get("Private-Token")+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		switch {
		case c.as == "":
			c.refuse(http.StatusUnauthorized, "Bad credentials")
		case number > len(m.topics):
			c.refuse(http.StatusNotFound, "Not Found")
		case number > 0:
			c.topic = m.topics[number-1]
			fallthrough
		default:
			serve(c)
		}
	})
}

func (c *call) answer(code int, value any) {
	c.w.Header().Set("Content-Type", "application/json")
	body, _ := json.Marshal(value)
	if tag := `W/"` + text.Hash(append(body, c.w.Header().Get("Link")...)) + `"`; code == http.StatusOK && c.Method == http.MethodGet {
		c.w.Header().Set("ETag", tag)
		code = choose(c.Header.Get("If-None-Match") == tag, http.StatusNotModified, code)
	}
	c.w.WriteHeader(code)
	_, _ = c.w.Write(body) // The client may have been killed.
}

func (c *call) refuse(code int, message string) { c.answer(code, with("message", message)) }

// page cuts the page that was asked for out of a list, and names the next in the headers of both dialects.
func (c *call) page(all []object) []object {
	page, _ := strconv.Atoi(c.FormValue("page"))
	page = max(page, 1)
	if page*mockPage < len(all) {
		next := c.URL.Query()
		next.Set("page", strconv.Itoa(page+1))
		c.w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), next.Encode()))
		c.w.Header().Set("X-Next-Page", next.Get("page"))
	}
	return append([]object{}, all[min((page-1)*mockPage, len(all)):min(page*mockPage, len(all))]...)
}

func (m *mock) add(t *topic) *topic {
	m.topics = append(m.topics, t)
	t.number = len(m.topics)
	return t
}

func (m *mock) addNote(t *topic, n note) note {
	m.lastID++
	n.id = m.lastID
	n.at = time.Now()
	if n.first == 0 {
		n.first = n.id
	}
	t.notes = append(t.notes, n)
	return n
}

// replyTo adds to the thread that a note has begun, if there is one.
func (m *mock) replyTo(c *call, first int) (note, bool) {
	at := slices.IndexFunc(c.topic.notes, func(n note) bool { return n.id == first && n.first == first && n.path != "" })
	if at < 0 {
		return note{}, false
	}
	reply := c.topic.notes[at]
	reply.author = c.as
	reply.state = ""
	reply.body = c.sent.Body
	return m.addNote(c.topic, reply), true
}

// openFrom returns the open pull requests from a branch or, for "", from any.
func (m *mock) openFrom(branch string, inFork bool) (open []*topic) {
	return slices.DeleteFunc(slices.Clone(m.topics), func(t *topic) bool {
		return t.branch == "" || t.branch != cmp.Or(branch, t.branch) || t.fromFork != inFork || t.closed
	})
}

func (m *mock) addRequest(c *call, t *topic) *topic {
	t.author = c.as
	if ref := m.site.PullRef(m.add(t).number); t.fromFork {
		Git(m.t, m.bare(), "fetch", "-q", filepath.Join(m.root, Fork+".git"), t.branch+":"+ref)
	} else {
		Git(m.t, m.bare(), "symbolic-ref", ref, "refs/heads/"+t.branch)
	}
	return t
}

// statusesOf returns those of the commit in a call's path, the latest first.
func (m *mock) statusesOf(c *call) []status {
	return slices.DeleteFunc(slices.Clone(m.statuses), func(s status) bool { return s.commit != c.PathValue("commit") })
}

// NeedsAction is the description of a job that waits for a person.
const NeedsAction = "needs action"

// JobPrefix starts the name of a status that a mock treats as a job of the forge's own. Its description is then its log.
const JobPrefix = "job "

func (m *mock) serveLog(w http.ResponseWriter, job string) {
	id, _ := strconv.Atoi(job)
	at := slices.IndexFunc(m.statuses, func(s status) bool { return s.id == id && strings.HasPrefix(s.name, JobPrefix) })
	if at < 0 {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	_, _ = io.WriteString(w, m.statuses[at].description)
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
