package forgetest

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// speakGitLab adds the routes of GitLab's REST API, version 4.
func (m *mock) speakGitLab() {
	project := "/api/v4/projects/" + url.PathEscape(Repository)
	m.handle("GET /api/v4/version", func(c *call) { c.answer(http.StatusOK, with("version", "18.0.0")) })
	fork := "/api/v4/projects/" + url.PathEscape(Fork)
	m.handle("GET "+project, func(c *call) {
		c.answer(http.StatusOK, with("id", 1, "permissions", with("project_access", with("access_level", choose(c.as == Developer, 30, 20)))))
	})
	m.handle("GET "+fork, func(c *call) {
		c.answer(http.StatusOK, with("id", 3, "forked_from_project", with("path_with_namespace", Repository), "permissions", with("project_access", with("access_level", 50))))
	})
	m.handle("GET "+fork+"/members/all/{user}", func(c *call) {
		c.answer(choose(c.PathValue("user") == "3", http.StatusOK, http.StatusNotFound), with("access_level", 50))
	})
	m.handle("POST "+fork+"/merge_requests", m.openOnGitLab)
	m.handle("GET "+project+"/uploads/{upload}/{name}", m.serveUpload)
	m.handle("GET "+project+"/members/all/{user}", func(c *call) {
		level := map[string]int{"1": 40, "2": 30, "3": 20}[c.PathValue("user")]
		c.answer(choose(level == 0, http.StatusNotFound, http.StatusOK), with("access_level", level))
	})
	m.handle("GET "+project+"/issues/{number}", func(c *call) {
		c.answer(choose(c.topic.branch == "", http.StatusOK, http.StatusNotFound), m.gitLabTopic(c.topic))
	})
	m.handle("GET "+project+"/issues/{number}/notes", listGitLabNotes)
	m.handle("GET "+project+"/issues", func(c *call) {
		var found []object
		for _, t := range m.labelled(c.FormValue("labels")) {
			found = append(found, m.gitLabTopic(t))
		}
		c.answer(http.StatusOK, c.page(found))
	})
	m.handle("GET "+project+"/issues/{number}/resource_label_events", func(c *call) {
		var all []object
		for _, e := range c.topic.events {
			if e.kind == "labeled" {
				all = append(all, with("id", e.id, "action", "add", "user", gitLabUser(e.by), "label", with("name", e.words), "created_at", e.at))
			}
		}
		c.answer(http.StatusOK, c.page(all))
	})
	m.handle("GET "+project+"/repository/commits/{commit}/statuses", func(c *call) {
		var all []object
		for _, s := range m.statusesOf(c) {
			if !strings.HasPrefix(s.name, JobPrefix) {
				all = append(all, gitLabStatus(s).add("description", s.description, "target_url", "http://ci.invalid/"))
			}
		}
		c.answer(http.StatusOK, c.page(all))
	})
	// A merge request's pipeline has its number, and runs on a merge of GitLab's own. Only the latest try of each job is listed.
	m.handle("GET "+project+"/pipelines", func(c *call) { c.answer(http.StatusOK, []object{}) })
	m.handle("GET "+project+"/pipelines/{number}/jobs", func(c *call) {
		var all []object
		head, seen := m.headOf(c.topic), map[string]bool{}
		for _, s := range m.statuses {
			if strings.HasPrefix(s.name, JobPrefix) && s.commit == head && !seen[s.name] {
				all = append(all, gitLabStatus(s))
				seen[s.name] = true
			}
		}
		c.answer(http.StatusOK, c.page(all))
	})
	m.handle("GET "+project+"/jobs/{job}/trace", func(c *call) { m.serveLog(c.w, c.PathValue("job")) })
	m.speakGitLabRequests(project + "/merge_requests")
}

func (m *mock) speakGitLabRequests(requests string) {
	m.handle("GET "+requests, func(c *call) {
		found := []object{with("iid", 99, "source_branch", c.FormValue("source_branch"), "source_project_id", 2, "target_project_id", 1)} // From a fork.
		for _, t := range slices.Concat(m.openFrom(c.FormValue("source_branch"), false), m.openFrom(c.FormValue("source_branch"), true)) {
			found = append(found, m.gitLabTopic(t))
		}
		c.answer(http.StatusOK, c.page(found))
	})
	m.handle("POST "+requests, m.openOnGitLab)
	m.handle("GET "+requests+"/{number}", func(c *call) {
		pipeline := with("id", c.topic.number, "sha", strings.Repeat("1", 40), "ref", fmt.Sprintf("refs/merge-requests/%d/merge", c.topic.number))
		c.answer(http.StatusOK, m.gitLabTopic(c.topic).add("head_pipeline", pipeline, "merge_user", choose(c.topic.merged, gitLabUser(Maintainer), nil)))
	})
	m.handle("PUT "+requests+"/{number}", func(c *call) {
		if c.sent.Title != "" {
			c.topic.title = c.sent.Title
			m.setDraft(c.topic, c.as, strings.HasPrefix(c.sent.Title, "Draft:"))
		} else {
			c.topic.body = c.sent.Description
		}
		c.answer(http.StatusOK, m.gitLabTopic(c.topic))
	})
	m.handle("GET "+requests+"/{number}/discussions", func(c *call) { c.answer(http.StatusOK, c.page(gitLabThreads(c.topic))) })
	m.handle("GET "+requests+"/{number}/notes", listGitLabNotes)
	m.handle("POST "+requests+"/{number}/notes", func(c *call) {
		c.answer(http.StatusCreated, gitLabNote(m.addNote(c.topic, note{author: c.as, body: c.sent.Body})))
	})
	m.handle("POST "+requests+"/{number}/discussions/{thread}/notes", func(c *call) {
		first, _ := strconv.ParseInt(c.PathValue("thread"), 16, 0)
		reply, found := m.replyTo(c, int(first))
		c.answer(choose(found, http.StatusCreated, http.StatusNotFound), gitLabNote(reply))
	})
}

// systemNotes are GitLab's words for each kind of event.
var systemNotes = map[string]string{
	"edited": "changed the description", "renamed": "changed title from **a** to **b**", "labeled": "added a label",
	"ready_for_review": "marked this merge request as **ready**", "convert_to_draft": "marked this merge request as **draft**",
	"APPROVED": "approved this merge request", "CHANGES_REQUESTED": "requested changes",
}

func listGitLabNotes(c *call) {
	all := []object{with("id", 0, "author", gitLabUser(Maintainer), "body", "assigned to @maintainer", "system", true)}
	for _, e := range c.topic.events {
		all = append(all, with("id", e.id, "author", gitLabUser(e.by), "body", systemNotes[e.kind], "system", true, "created_at", e.at))
	}
	for _, n := range c.topic.notes {
		all = append(all, gitLabNote(n))
	}
	if c.FormValue("sort") != "asc" {
		slices.Reverse(all)
	}
	c.answer(http.StatusOK, c.page(all))
}

func (m *mock) openOnGitLab(c *call) {
	s := c.sent
	switch inFork := s.TargetProject == 1 && strings.Contains(c.URL.Path, Fork); {
	case s.SourceBranch == "":
		c.answer(http.StatusBadRequest, with("error", "source_branch is missing"))
	case len(m.openFrom(s.SourceBranch, inFork)) > 0:
		c.answer(http.StatusConflict, with("message", []string{"Another open merge request already exists for this source branch"}))
	default:
		made := &topic{title: s.Title, body: s.Description, branch: s.SourceBranch, fromFork: inFork, base: s.TargetBranch, draft: strings.HasPrefix(s.Title, "Draft:")}
		c.answer(http.StatusCreated, m.gitLabTopic(m.addRequest(c, made)))
	}
}

// headOf is empty for a merge request whose branch is gone.
func (m *mock) headOf(t *topic) string {
	if t.lastHead != "" || t.branch == "" {
		return t.lastHead
	}
	return Git(m.t, m.bare(), "for-each-ref", "--format=%(objectname)", m.site.PullRef(t.number))
}

func gitLabStatus(s status) object {
	return with("id", s.id, "name", s.name, "status", choose(s.green, "success", "failed"), "allow_failure", false)
}

func gitLabUser(name string) object {
	return with("username", name, "id", slices.Index(accounts, name)+1)
}

func (m *mock) gitLabTopic(t *topic) object {
	page := fmt.Sprintf("%s/%s/-/%s/%d", m.site.URL, Repository, choose(t.branch == "", "issues", "merge_requests"), t.number)
	return with("id", 1000+t.number, "iid", t.number, "web_url", page, "title", t.title, "description", t.body, "author", gitLabUser(t.author),
		"state", choose(t.merged, "merged", choose(t.closed, "closed", "opened")), "draft", t.draft, "sha", m.headOf(t),
		"source_branch", t.branch, "target_branch", t.base, "source_project_id", choose(t.fromFork, 3, 1), "target_project_id", 1)
}

func gitLabNote(n note) object {
	position := with("position_type", "text", "old_path", n.path, "new_path", n.path, "old_line", nil, "new_line", n.line,
		"line_range", choose(n.start == 0, nil, with("start", with("new_line", n.start), "end", with("new_line", n.line))))
	return with("id", n.id, "author", gitLabUser(n.author), "body", n.body, "system", false, "resolved", n.resolved, "updated_at", n.at,
		"position", choose(n.path == "", nil, position))
}

func gitLabThreads(t *topic) (threads []object) {
	for _, first := range t.notes {
		var notes []object
		for _, n := range t.notes {
			if n.first == first.id {
				notes = append(notes, gitLabNote(n))
			}
		}
		if notes != nil {
			threads = append(threads, with("id", fmt.Sprintf("%040x", first.id), "individual_note", first.path == "", "notes", notes))
		}
	}
	return threads
}
