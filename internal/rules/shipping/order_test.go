package shipping

import (
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
)

func TestOrderOfMerging(t *testing.T) {
	changedBy := func(bolt int) []*history.Visit {
		v := &history.Visit{Pieces: make([]history.Piece, 3)}
		v.Pieces[bolt].Change = code.Change{From: "a", To: "b"}
		return []*history.Visit{v}
	}
	for want, repositories := range map[string][]Repository{
		"api/vendor,api,": {{Folder: ""}, {Folder: "api", Visits: changedBy(0)}, {Folder: "api/vendor"}},
		"web,api":         {{Folder: "api", Visits: changedBy(2)}, {Folder: "web", Visits: changedBy(1)}},
		"shared,api":      {{Folder: "api", Manifests: "module x.io/api\nrequire x.io/money v1.0.0\n"}, {Folder: "shared", Manifests: "module x.io/money\n"}},
		"ui,app":          {{Folder: "app", Manifests: `{"name": "app", "dependencies": {"@x/ui": "1"}}`}, {Folder: "ui", Manifests: "{\n  \"name\": \"@x/ui\"\n}"}},
		"core,cli":        {{Folder: "cli", Manifests: `money = { path = "../core" }`}, {Folder: "core"}},
		"py,tool":         {{Folder: "tool", Manifests: "flask\nmoney>=2\n"}, {Folder: "py", Manifests: "[project]\nname = \"money\"\n"}},
		"app,lib":         {{Folder: "app", Manifests: `{"main": "lib/index.js", "files": ["lib"]}`}, {Folder: "lib", Manifests: `{"name": "lib"}`}},
		"one,other,":      {{Folder: ""}, {Folder: "one", Manifests: "../other\n"}, {Folder: "other", Manifests: "../one\n"}},
	} {
		if got := strings.Join(Order(repositories), ","); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestExactlyOnePullRequestClosesTheTicket(t *testing.T) {
	for holder, want := range map[string]string{"lib": "Closes #7|Part of URL|", "": "Part of URL|Closes URL|"} {
		w, got := Work{Ticket: &pull.Ticket{Number: 7, URL: "URL", Repo: holder}, Linked: []Linked{{Repo: "lib"}, {Repo: "api"}}}, ""
		for _, own := range w.Linked {
			w.Repo = own.Repo
			got += w.ticketLine() + "|"
		}
		if got != want {
			t.Errorf("a ticket of %q gives %s", holder, got)
		}
	}
}

func TestLinksComeWithASecondPullRequestAndStayOnce(t *testing.T) {
	w := Work{Repo: "api", Linked: []Linked{{Repo: "api"}}}
	alone := w.Describe("")
	w.Linked = []Linked{{Repo: "lib"}, {Repo: "api"}}
	waiting := w.Update("Mine.\n" + alone)
	w.Linked[0].Pull = &pull.Ref{URL: "https://forge/lib/1"}
	linked := w.Update(waiting)
	if strings.Contains(alone, "Merge in") || !strings.Contains(waiting, "1. lib: not opened yet") || strings.Count(linked, "Merge in") != 1 ||
		!strings.Contains(linked, "1. lib: https://forge/lib/1\n2. api: **this one**") || !strings.Contains(linked, "Mine.") {
		t.Errorf("alone:\n%s\nwaiting:\n%s\nlinked:\n%s", alone, waiting, linked)
	}
}
