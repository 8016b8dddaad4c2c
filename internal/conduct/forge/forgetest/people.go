package forgetest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/conductor/conductor/internal/conduct/forge"
)

func (m *mock) OpenTicket(as, title, body string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.add(&topic{author: as, title: title, body: body}).number
}

// change edits a topic under the mock's lock.
func (m *mock) change(number int, edit func(*topic)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit(m.topics[number-1])
}

func (m *mock) Label(as string, number int, label string) {
	m.change(number, func(t *topic) { m.addEvent(t, event{kind: "labeled", by: as, words: label}) })
}

func (m *mock) Reword(number int, title, body string) {
	m.change(number, func(t *topic) {
		m.addEvent(t, event{kind: "renamed", by: t.author, words: t.title})
		m.addEvent(t, event{kind: "edited", by: t.author, words: t.body})
		t.title = title
		t.body = body
	})
}

func (m *mock) CloseTicket(number int) { m.Close(number) }

func (m *mock) MarkReady(as string, number int) {
	m.change(number, func(t *topic) { m.setDraft(t, as, false) })
}

func (m *mock) Review(as string, number int, commit, changes string) {
	m.change(number, func(t *topic) {
		m.addEvent(t, event{kind: choose(changes == "", "APPROVED", "CHANGES_REQUESTED"), by: as, words: changes, commit: commit})
		if changes != "" && m.site.Kind == forge.GitLab {
			m.addNote(t, note{author: as, body: changes})
		}
	})
}

func (m *mock) CommentOnTicket(as string, number int, body string) { m.Comment(as, number, body) }

func (m *mock) Comment(as string, number int, body string) { m.CommentOnLine(as, number, "", 0, body) }

func (m *mock) CommentOnLine(as string, number int, path string, line int, body string) {
	m.CommentOnLines(as, number, path, 0, line, body)
}

func (m *mock) SetStatus(commit, name string, green bool, description string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.statuses = slices.Insert(m.statuses, 0, status{len(m.statuses) + 1, commit, name, description, green})
}

func (m *mock) Close(number int) {
	m.change(number, func(t *topic) { t.closed = true })
}

func (m *mock) Squash(number int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.topics[number-1]
	t.closed = true
	t.merged = true
	t.lastHead = m.headOf(t)
	merged := Git(m.t, m.bare(), "merge-tree", "--write-tree", t.base, t.branch)
	Git(m.t, m.bare(), "update-ref", "refs/heads/"+t.base, Git(m.t, m.bare(), "commit-tree", "-p", t.base, "-m", t.title, merged))
}

func (m *mock) Protect(branch string) {
	hook := fmt.Sprintf("#!/bin/sh\n! grep -q ' refs/heads/%s$' || { echo 'Protected branch update failed' >&2; exit 1; }\n", branch)
	if err := os.WriteFile(filepath.Join(m.bare(), "hooks", "pre-receive"), []byte(hook), 0o700); err != nil {
		m.t.Fatal(err)
	}
}

func (m *mock) CountRequests() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(m.topics), func(t *topic) bool { return t.branch == "" }))
}

func (m *mock) note(number int, n note) {
	m.change(number, func(t *topic) { m.addNote(t, n) })
}

func (m *mock) CommentOnLines(as string, number int, path string, first, last int, body string) {
	m.note(number, note{author: as, body: body, path: path, start: first, line: last})
}

func (m *mock) Dismiss(number int, path, body string) {
	m.note(number, note{author: Maintainer, body: body, path: path, line: 1, state: "DISMISSED", resolved: m.site.Kind == forge.GitLab})
}

func (m *mock) BeginReview(number int, path, body string) {
	if m.site.Kind == forge.GitHub { // GitLab keeps drafts apart.
		m.note(number, note{author: Developer, body: body, path: path, line: 1, state: "PENDING"})
	}
}

func (m *mock) Resolve(number int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, n := range m.topics[number-1].notes {
		m.topics[number-1].notes[i].resolved = n.path != ""
	}
}

func (m *mock) Edit(number int, body string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	notes := m.topics[number-1].notes
	notes[slices.IndexFunc(notes, func(n note) bool { return n.path == "" })].body = body
}

func (m *mock) Attach(_ int, name, content string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.uploads = append(m.uploads, content)
	if m.site.Kind == forge.GitLab {
		return fmt.Sprintf("/uploads/%032d/%s", len(m.uploads), name)
	}
	return fmt.Sprint(m.site.URL, "/user-attachments/assets/", len(m.uploads))
}

func (m *mock) serveUpload(c *call) {
	id, _ := strconv.Atoi(c.PathValue("upload"))
	_, _ = io.WriteString(c.w, m.uploads[id-1])
}

func (m *mock) Rename(branch, to string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	Git(m.t, m.bare(), "branch", "-m", branch, to)
	for _, t := range m.openFrom(branch, false) {
		t.branch = to
		Git(m.t, m.bare(), "symbolic-ref", m.site.PullRef(t.number), "refs/heads/"+to)
	}
}

func (m *mock) Fork() string {
	Git(m.t, m.root, "clone", "-q", "--bare", m.bare(), Fork+".git")
	return readersToken
}
