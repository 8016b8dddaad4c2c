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
	m.handle("GET "+project+"/members/all/{user}", func(c *call) {
		level := map[string]int{"1": 40, "2": 30, "3": 20}[c.PathValue("user")]
		c.answer(choose(level == 0, http.StatusNotFound, http.StatusOK), with("access_level", level))
	})
	m.handle("GET "+project+"/issues/{number}", func(c *call) {
		c.answer(choose(c.topic.branch == "", http.StatusOK, http.StatusNotFound), m.gitLabTopic(c.topic))
	})
	m.handle("GET "+project+"/issues/{number}/notes", func(c *call) {
		all := []object{with("id", 0, "author", gitLabUser(Maintainer), "body", "changed the description", "system", true)}
		for _, n := range c.topic.notes {
			all = append(all, gitLabNote(n))
		}
		if c.FormValue("sort") != "asc" {
			slices.Reverse(all)
		}
		c.answer(http.StatusOK, c.page(all))
	})
	m.handle("GET "+project+"/repository/commits/{commit}/statuses", func(c *call) {
		var all []object
		for _, s := range m.statusesOf(c) {
			isJob := strings.HasPrefix(s.name, JobPrefix)
			all = append(all, with("id", s.id, "name", s.name, "status", choose(s.green, "success", "failed"), "allow_failure", false,
				"description", choose(isJob, nil, &s.description), "target_url", choose(isJob, nil, new("http://ci.invalid/"))))
		}
		c.answer(http.StatusOK, c.page(all))
	})
	m.handle("GET "+project+"/jobs/{job}/trace", func(c *call) { m.serveLog(c.w, c.PathValue("job")) })
	m.speakGitLabRequests(project + "/merge_requests")
}

func (m *mock) speakGitLabRequests(requests string) {
	m.handle("GET "+requests, func(c *call) {
		found := []object{with("iid", 99, "source_branch", c.FormValue("source_branch"), "source_project_id", 2, "target_project_id", 1)} // From a fork.
		for _, t := range m.openFrom(c.FormValue("source_branch")) {
			found = append(found, m.gitLabTopic(t))
		}
		c.answer(http.StatusOK, c.page(found))
	})
	m.handle("POST "+requests, func(c *call) {
		s := c.sent
		if len(m.openFrom(s.SourceBranch)) > 0 {
			c.answer(http.StatusConflict, with("message", []string{"Another open merge request already exists for this source branch"}))
			return
		}
		made := &topic{title: s.Title, body: s.Description, branch: s.SourceBranch, base: s.TargetBranch, draft: strings.HasPrefix(s.Title, "Draft:")}
		c.answer(http.StatusCreated, m.gitLabTopic(m.addRequest(made)))
	})
	m.handle("GET "+requests+"/{number}", func(c *call) { c.answer(http.StatusOK, m.gitLabTopic(c.topic)) })
	m.handle("PUT "+requests+"/{number}", func(c *call) {
		c.topic.body = c.sent.Description
		c.answer(http.StatusOK, m.gitLabTopic(c.topic))
	})
	m.handle("GET "+requests+"/{number}/discussions", func(c *call) { c.answer(http.StatusOK, c.page(gitLabThreads(c.topic))) })
	m.handle("POST "+requests+"/{number}/notes", func(c *call) {
		c.answer(http.StatusCreated, gitLabNote(m.addNote(c.topic, note{author: Developer, body: c.sent.Body})))
	})
	m.handle("POST "+requests+"/{number}/discussions/{thread}/notes", func(c *call) {
		first, _ := strconv.ParseInt(c.PathValue("thread"), 16, 0)
		reply, found := m.replyTo(c, int(first))
		c.answer(choose(found, http.StatusCreated, http.StatusNotFound), gitLabNote(reply))
	})
}

func gitLabUser(name string) object {
	return with("username", name, "id", slices.Index(accounts, name)+1)
}

func (m *mock) gitLabTopic(t *topic) object {
	page := fmt.Sprintf("%s/%s/-/%s/%d", m.site.URL, Repository, choose(t.branch == "", "issues", "merge_requests"), t.number)
	return with("id", 1000+t.number, "iid", t.number, "web_url", page, "title", t.title, "description", t.body, "author", gitLabUser(t.author),
		"state", choose(t.merged, "merged", choose(t.closed, "closed", "opened")), "draft", t.draft,
		"source_branch", t.branch, "target_branch", t.base, "source_project_id", 1, "target_project_id", 1)
}

func gitLabNote(n note) object {
	position := with("position_type", "text", "old_path", n.path, "new_path", n.path, "old_line", nil, "new_line", n.line)
	return with("id", n.id, "author", gitLabUser(n.author), "body", n.body, "system", false, "resolved", false,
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
