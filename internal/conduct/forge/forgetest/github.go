package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// speakGitHub adds the routes of GitHub's APIs, at the paths that GitHub Enterprise Server has for them.
func (m *mock) speakGitHub() {
	const repo = "/api/v3/repos/" + Repository
	m.handle("GET /api/v3/meta", func(c *call) { c.answer(http.StatusOK, with()) })
	m.handle("GET "+repo, func(c *call) {
		c.answer(http.StatusOK, with("id", 1, "full_name", Repository, "permissions", with("pull", true, "push", c.as == Developer)))
	})
	m.handle("GET /api/v3/repos/"+Fork, func(c *call) {
		c.answer(http.StatusOK, with("id", 2, "parent", with("full_name", Repository), "permissions", with("pull", true, "push", c.as == Stranger)))
	})
	m.handle("GET /api/v3/repos/"+Fork+"/collaborators/{name}/permission", func(c *call) {
		c.answer(http.StatusOK, with("permission", choose(c.PathValue("name") == Stranger, "admin", "read")))
	})
	m.handle("GET "+repo+"/collaborators/{name}/permission", func(c *call) {
		switch level := map[string]string{Maintainer: "admin", Developer: "write", Stranger: "read"}[c.PathValue("name")]; {
		case c.as == Stranger:
			c.refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
		case level == "":
			c.refuse(http.StatusNotFound, "Not Found")
		default:
			c.answer(http.StatusOK, with("permission", level))
		}
	})
	m.speakGitHubEvents(repo)
	m.handle("GET "+repo+"/issues/{number}", func(c *call) {
		issue := m.gitHubTopic(c.topic)
		if c.topic.branch != "" {
			issue.add("pull_request", with("html_url", issue["html_url"]))
		}
		c.answer(http.StatusOK, issue)
	})
	m.handle("GET "+repo+"/issues/{number}/comments", func(c *call) { m.listGitHubNotes(c, false) })
	m.handle("POST "+repo+"/issues/{number}/comments", func(c *call) {
		c.answer(http.StatusCreated, m.gitHubNote(m.addNote(c.topic, note{author: c.as, body: c.sent.Body})))
	})
	m.handle("GET /user-attachments/assets/{upload}", m.serveUpload)
	m.speakGitHubPulls(repo + "/pulls")
	m.speakGitHubReviews(repo + "/pulls/{number}")
	m.speakGitHubChecks(repo)
}

func (m *mock) speakGitHubPulls(pulls string) {
	m.handle("GET "+pulls, func(c *call) {
		var found []object
		owner, branch, _ := strings.Cut(c.FormValue("head"), ":")
		for _, t := range m.openFrom(branch, owner == Stranger) {
			found = append(found, m.gitHubPull(t))
		}
		c.answer(http.StatusOK, c.page(found))
	})
	m.handle("POST "+pulls, func(c *call) {
		s := c.sent
		branch, inFork := strings.CutPrefix(s.Head, Stranger+":")
		if branch == "" || len(m.openFrom(branch, inFork)) > 0 {
			c.refuseAsInvalid(choose(branch == "", "head is missing", "A pull request already exists"))
			return
		}
		made := &topic{title: s.Title, body: s.Body, branch: branch, fromFork: inFork, base: s.Base, draft: s.Draft}
		c.answer(http.StatusCreated, m.gitHubPull(m.addRequest(c, made)).add("merged", false))
	})
	m.handle("GET "+pulls+"/{number}", func(c *call) {
		c.answer(http.StatusOK, m.gitHubPull(c.topic).add("merged", c.topic.merged, "merged_by", choose(c.topic.merged, byGitHubUser(Maintainer)["user"], nil)))
	})
	m.handle("PATCH "+pulls+"/{number}", func(c *call) {
		c.topic.body = c.sent.Body
		c.answer(http.StatusOK, m.gitHubPull(c.topic).add("merged", c.topic.merged))
	})
}

func (c *call) refuseAsInvalid(message string) {
	c.answer(http.StatusUnprocessableEntity, with("message", "Validation Failed", "errors", []object{with("code", "custom", "message", message)}))
}

func (m *mock) speakGitHubReviews(pull string) {
	m.handle("GET "+pull+"/reviews", func(c *call) {
		var reviews []object
		for _, n := range c.topic.notes {
			if n.path != "" {
				reviews = append(reviews, byGitHubUser(n.author).add("id", n.id, "body", choose(n.state == "", "", n.body), "state", cmp.Or(n.state, "COMMENTED")))
			}
		}
		for _, e := range c.topic.events {
			if e.commit != "" {
				reviews = append(reviews, byGitHubUser(e.by).add("id", e.id, "body", e.words, "state", e.kind, "commit_id", e.commit))
			}
		}
		c.answer(http.StatusOK, c.page(reviews))
	})
	m.handle("GET "+pull+"/comments", func(c *call) { m.listGitHubNotes(c, true) })
	m.handle("POST "+pull+"/comments/{first}/replies", func(c *call) {
		first, _ := strconv.Atoi(c.PathValue("first"))
		if slices.ContainsFunc(c.topic.notes, func(n note) bool { return n.state == "PENDING" }) {
			c.refuseAsInvalid("user_id can only have one pending review per pull request")
		} else if reply, found := m.replyTo(c, first); found {
			c.answer(http.StatusCreated, m.gitHubNote(reply))
		} else {
			c.refuse(http.StatusNotFound, "Not Found")
		}
	})
	m.handle("POST /api/graphql", func(c *call) {
		if !strings.Contains(c.sent.Query, "reviewThreads") {
			m.answerGraphQL(c)
			return
		}
		var threads []object
		for _, n := range m.topics[c.sent.Variables.Number-1].notes {
			if n.path != "" && n.first == n.id {
				threads = append(threads, with("isResolved", n.resolved, "comments", with("nodes", []object{with("fullDatabaseId", strconv.Itoa(n.id))})))
			}
		}
		page := with("pageInfo", with("hasNextPage", false), "nodes", threads)
		c.answer(http.StatusOK, with("data", with("repository", with("pullRequest", with("reviewThreads", page)))))
	})
}

func (m *mock) speakGitHubEvents(repo string) {
	m.handle("GET "+repo+"/issues", func(c *call) {
		var found []object
		for _, t := range m.labelled(c.FormValue("labels")) {
			found = append(found, m.gitHubTopic(t))
		}
		c.answer(http.StatusOK, c.page(found))
	})
	m.handle("GET "+repo+"/issues/{number}/events", func(c *call) {
		var events []object
		for _, e := range c.topic.events {
			switch o := with("id", e.id, "event", e.kind, "actor", byGitHubUser(e.by)["user"], "created_at", e.at); e.kind {
			case "labeled":
				events = append(events, o.add("label", with("name", e.words)))
			case "renamed":
				events = append(events, o.add("rename", with("from", e.words)))
			case "ready_for_review", "convert_to_draft":
				events = append(events, o)
			}
		}
		c.answer(http.StatusOK, c.page(events))
	})
}

// answerGraphQL gives the versions of a ticket, or changes the draft state of a pull request, whose node's id is its number.
func (m *mock) answerGraphQL(c *call) {
	if number, err := strconv.Atoi(c.sent.Variables.ID); err == nil {
		m.setDraft(m.topics[number-1], c.as, strings.Contains(c.sent.Query, "convertPullRequestToDraft"))
		c.answer(http.StatusOK, with("data", with()))
		return
	}
	t := m.topics[c.sent.Variables.Number-1]
	var versions []object
	text := t.body
	for _, e := range slices.Backward(t.events) {
		if e.kind == "edited" {
			versions = append(versions, with("editedAt", e.at, "diff", text))
			text = e.words
		}
	}
	if versions != nil {
		versions = append(versions, with("editedAt", time.Unix(0, 0), "diff", text))
	}
	c.answer(http.StatusOK, with("data", with("repository", with("issue", with("userContentEdits", with("nodes", versions))))))
}

// speakGitHubChecks makes each job a run of its own workflow, and so a check suite of its own.
func (m *mock) speakGitHubChecks(repo string) {
	jobs := func(keep func(status) bool, as func(status) object) (all []object) {
		for _, s := range m.statuses {
			if strings.HasPrefix(s.name, JobPrefix) && keep(s) {
				conclusion := choose(s.green, "success", choose(s.description == NeedsAction, "action_required", "failure"))
				all = append(all, as(s).add("id", s.id, "name", s.name, "status", "completed", "conclusion", conclusion))
			}
		}
		return all
	}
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
		all := jobs(func(s status) bool { return s.commit == c.PathValue("commit") }, func(s status) object {
			return with("app", with("slug", "github-actions"), "check_suite", with("id", s.id), "output", with("title", nil, "summary", nil))
		})
		c.answer(http.StatusOK, with("total_count", len(all), "check_runs", c.page(all)))
	})
	m.handle("GET "+repo+"/actions/runs", func(c *call) {
		all := jobs(func(s status) bool { return s.commit == c.FormValue("head_sha") }, func(s status) object {
			workflow := slices.IndexFunc(m.statuses, func(other status) bool { return other.name == s.name })
			return with("workflow_id", workflow+1, "check_suite_id", s.id, "event", "pull_request")
		})
		c.answer(http.StatusOK, with("total_count", len(all), "workflow_runs", c.page(all)))
	})
	m.handle("GET "+repo+"/actions/runs/{run}/jobs", func(c *call) {
		all := jobs(func(s status) bool { return strconv.Itoa(s.id) == c.PathValue("run") }, func(status) object { return with() })
		c.answer(http.StatusOK, with("total_count", len(all), "jobs", c.page(all)))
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

func byGitHubUser(name string) object {
	association := cmp.Or(map[string]string{Maintainer: "OWNER", Developer: "COLLABORATOR"}[name], "NONE")
	user := with("login", name, "id", slices.Index(accounts, name)+1, "type", choose(name == Bot, "Bot", "User"))
	return with("user", user, "author_association", association)
}

func (m *mock) gitHubTopic(t *topic) object {
	page := fmt.Sprintf("%s/%s/%s/%d", m.site.URL, Repository, choose(t.branch == "", "issues", "pull"), t.number)
	return byGitHubUser(t.author).add("number", t.number, "html_url", page, "title", t.title, "body", t.body, "state", choose(t.closed, "closed", "open"))
}

func (m *mock) gitHubPull(t *topic) object {
	return m.gitHubTopic(t).add("draft", t.draft, "node_id", strconv.Itoa(t.number),
		"head", with("ref", t.branch, "sha", m.headOf(t), "repo", with("id", choose(t.fromFork, 2, 1))), "base", with("ref", t.base, "repo", with("id", 1)))
}

func (m *mock) gitHubNote(n note) object {
	o := byGitHubUser(n.author).add("id", n.id, "body", n.body, "html_url", fmt.Sprint(m.site.URL, "/#comment-", n.id), "updated_at", n.at)
	if n.path == "" {
		return o
	}
	if n.first != n.id {
		o.add("in_reply_to_id", n.first)
	}
	return o.add("path", n.path, "start_line", choose(n.start == 0, nil, &n.start), "line", n.line, "original_line", n.line, "side", "RIGHT",
		"diff_hunk", "@@ -0,0 +1 @@\n+one", "pull_request_review_id", n.id)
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
