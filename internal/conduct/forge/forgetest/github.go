package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// speakGitHub adds the routes of GitHub's REST API, at the path that GitHub Enterprise Server has for them.
func (m *mock) speakGitHub() {
	const repo = "/api/v3/repos/" + Repository
	m.handle("GET /api/v3/meta", func(c *call) { c.answer(http.StatusOK, with()) })
	m.handle("GET "+repo+"/collaborators/{name}/permission", func(c *call) {
		level := map[string]string{Maintainer: "admin", Developer: "write", Stranger: "read"}[c.PathValue("name")]
		c.answer(choose(level == "", http.StatusNotFound, http.StatusOK), with("permission", level))
	})
	m.handle("GET "+repo+"/issues/{number}", func(c *call) { c.answer(http.StatusOK, m.gitHubTopic(c.topic)) })
	m.handle("GET "+repo+"/issues/{number}/comments", func(c *call) { m.listGitHubNotes(c, false) })
	m.handle("POST "+repo+"/issues/{number}/comments", func(c *call) {
		c.answer(http.StatusCreated, m.gitHubNote(m.addNote(c.topic, note{author: Developer, body: c.sent.Body})))
	})
	m.speakGitHubPulls(repo + "/pulls")
	m.speakGitHubChecks(repo)
}

func (m *mock) speakGitHubPulls(pulls string) {
	m.handle("GET "+pulls, func(c *call) {
		var found []object
		for _, t := range m.openFrom(strings.TrimPrefix(c.FormValue("head"), Maintainer+":")) {
			found = append(found, m.gitHubTopic(t))
		}
		c.answer(http.StatusOK, c.page(found))
	})
	m.handle("POST "+pulls, func(c *call) {
		if s := c.sent; len(m.openFrom(s.Head)) > 0 {
			c.answer(http.StatusUnprocessableEntity, with("message", "Validation Failed", "errors", []object{with("message", "A pull request already exists")}))
		} else {
			c.answer(http.StatusCreated, m.gitHubTopic(m.addRequest(&topic{title: s.Title, body: s.Body, branch: s.Head, base: s.Base, draft: s.Draft})))
		}
	})
	m.handle("GET "+pulls+"/{number}", func(c *call) { c.answer(http.StatusOK, m.gitHubTopic(c.topic)) })
	m.handle("PATCH "+pulls+"/{number}", func(c *call) {
		c.topic.body = c.sent.Body
		c.answer(http.StatusOK, m.gitHubTopic(c.topic))
	})
	m.handle("GET "+pulls+"/{number}/reviews", func(c *call) {
		var reviews []object
		for _, n := range c.topic.notes {
			if n.path != "" {
				reviews = append(reviews, with("id", n.id, "user", gitHubUser(n.author), "body", "", "state", "COMMENTED"))
			}
		}
		reviews = append(reviews, with("id", 0, "user", gitHubUser(Developer), "body", "Not sent yet.", "state", "PENDING"))
		c.answer(http.StatusOK, c.page(reviews))
	})
	m.handle("GET "+pulls+"/{number}/comments", func(c *call) { m.listGitHubNotes(c, true) })
	m.handle("POST "+pulls+"/{number}/comments", func(c *call) {
		reply, found := m.replyTo(c, c.sent.InReplyTo)
		c.answer(choose(found, http.StatusCreated, http.StatusUnprocessableEntity), m.gitHubNote(reply))
	})
}

func (m *mock) speakGitHubChecks(repo string) {
	m.handle("GET "+repo+"/commits/{commit}/statuses", func(c *call) {
		var all []object
		for _, s := range m.statusesOf(c) {
			if !strings.HasPrefix(s.name, JobPrefix) {
				all = append(all, with("id", s.id, "context", s.name, "state", choose(s.green, "success", "failure"), "description", s.description))
			}
		}
		c.answer(http.StatusOK, c.page(all))
	})
	m.handle("GET "+repo+"/commits/{commit}/check-runs", func(c *call) {
		var all []object
		for _, s := range m.statusesOf(c) {
			if strings.HasPrefix(s.name, JobPrefix) {
				all = append(all, with("id", s.id, "name", s.name, "status", "completed", "conclusion", choose(s.green, "success", "failure"),
					"app", with("slug", "github-actions"), "output", with("title", nil, "summary", nil)))
			}
		}
		c.answer(http.StatusOK, with("total_count", len(all), "check_runs", c.page(all)))
	})
	m.handle("GET "+repo+"/actions/jobs/{job}/logs", func(c *call) {
		http.Redirect(c.w, c.Request, m.site.URL+"/storage/"+c.PathValue("job"), http.StatusFound)
	})
	m.routes.HandleFunc("GET /storage/{job}", func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if r.Header.Get("Authorization") != "" {
			m.t.Error("the token was sent to the store of logs")
		}
		m.serveLog(w, r.PathValue("job"))
	})
}

func gitHubUser(name string) object { return with("login", name, "id", slices.Index(accounts, name)+1) }

func (m *mock) gitHubTopic(t *topic) object {
	page := fmt.Sprintf("%s/%s/%s/%d", m.site.URL, Repository, choose(t.branch == "", "issues", "pull"), t.number)
	return with("number", t.number, "html_url", page, "title", t.title, "body", t.body, "user", gitHubUser(t.author),
		"state", choose(t.closed, "closed", "open"), "draft", t.draft, "merged", t.merged,
		"head", with("ref", t.branch), "base", with("ref", t.base), "pull_request", choose(t.branch == "", nil, with("html_url", page)))
}

func (m *mock) gitHubNote(n note) object {
	return with("id", n.id, "user", gitHubUser(n.author), "body", n.body, "html_url", fmt.Sprint(m.site.URL, "/#comment-", n.id),
		"path", n.path, "line", nil, "original_line", n.line, "side", "RIGHT", "pull_request_review_id", n.id,
		"in_reply_to_id", choose(n.first == n.id, nil, &n.first))
}

func (m *mock) listGitHubNotes(c *call, onLines bool) {
	var all []object
	for _, n := range c.topic.notes {
		if (n.path != "") == onLines {
			all = append(all, m.gitHubNote(n))
		}
	}
	c.answer(http.StatusOK, c.page(all))
}
