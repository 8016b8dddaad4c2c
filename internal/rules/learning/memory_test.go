package learning_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/internal/rules/rulestest"
	"github.com/conductor/conductor/topology"
)

func TestEachLearningIsOfferedOnce(t *testing.T) {
	first := learning.Add(nil, "ann", []topology.Learning{{Text: "Use\ntabs."}, {Text: " "}})
	got := fmt.Sprint(learning.Add(first, "bob", []topology.Learning{{Text: "use tabs."}, {Text: "Test first."}}))
	if got != "[{c1 ann {Use tabs. } false} {c2 bob {Test first. } false}]" {
		t.Errorf("the candidates are %s", got)
	}
}

func TestKeptLearningEndsItsSectionAndCannotForgeAMarker(t *testing.T) {
	candidate := learning.Candidate{ID: "c1", Learning: topology.Learning{Text: "Use <!-- tabs."}}
	const line = "- Use &lt;!-- tabs. (learned today) <!-- cid:plan:c1 -->\n"
	for rules, want := range map[string]string{
		"# Rules\n":        "# Rules\n\n## Corrections\n" + line,
		"## Corrections\n": "## Corrections\n" + line,
		"# Rules\n## corrections\n- One.\n\n- Two.\n\n## Other\n- Three.\n": "# Rules\n## corrections\n- One.\n\n- Two.\n" + line + "\n## Other\n- Three.\n",
	} {
		got := learning.Keep(rules, "plan", "today", candidate)
		if got != want || learning.Holds(rules, candidate) || !learning.Holds(got, candidate) {
			t.Errorf("%q becomes %q", rules, got)
		}
	}
	if memory := learning.Note("", "today", candidate); !strings.Contains(memory, "## Interpretations\n- today — Use &lt;!-- tabs. (c1") {
		t.Errorf("the stage's memory is %q", memory)
	}
}

func TestAgentsGetOnlyWhatTheRuleFilesSay(t *testing.T) {
	folder := layout.Folder{Paths: layout.Paths{Space: "default"}}
	folder.Files = rulestest.Files{
		folder.RulesFile("phases/inception"): "- Ask first.\n# Not a title\n",
		folder.RulesFile("phases/operation"): "- Never on Fridays.\n",
		folder.RulesFile("team"):             learning.Blank("team"),
		folder.RulesFile("org"):              "# Org\n<!-- a\nhint -->\n## Empty\n\n## Mandated\n- Test.\n\n- Review.\n",
	}
	want := []learning.File{{Name: "org.md", Text: "#### Mandated\n- Test.\n- Review."}, {Name: "phases/inception.md", Text: "- Ask first.\n# Not a title"}}
	if got := learning.Load(folder, "inception"); !slices.Equal(got, want) {
		t.Errorf("the rules are %q", got)
	}
}

func TestPromoteTakesAnySpellingOfAHeading(t *testing.T) {
	got, written := learning.Promote("# Team\n", "  stray\n## **way of working**\n  - Pair.\n")
	if got != "# Team\n\n## Way of Working\n  - Pair.\n" || !slices.Equal(written, []string{"Way of Working"}) {
		t.Errorf("wrote to %q: %q", written, got)
	}
}
