package terminal

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
)

func inColour(show func(*Screen)) string {
	var out strings.Builder
	show(&Screen{out: &out, fd: -1, tty: true, colour: true})
	return out.String()
}

func TestADocumentIsLaidOut(t *testing.T) {
	got := inColour(func(s *Screen) { s.Document("# Plan\n\nIt is **bold**.\n\n| a | b |\n|---|---|\n| 1 | 2 |") })
	if strings.Contains(got, "**") || !strings.Contains(got, "\x1b[1mbold") || !strings.Contains(got, "│") {
		t.Errorf("%q", got)
	}
}

func TestLayoutHidesNothingAndObeysNothing(t *testing.T) {
	for _, markdown := range []string{
		"<!-- secret -->", "a List<secret> b", "[x]: /secret", "[x](/a \"secret\")", "![secret](/a)", "[x](#secret)", "```secret\nx\n```",
		"| a |\n|---|\n| 1 | secret |", "secret &#27;[2J", "secret &#x1b;[2J", "secret &amp;#27;[2J", "secret \x1b[2J", "`a<secret>`", "    <secret>",
	} {
		got := inColour(func(s *Screen) { s.Document(markdown) })
		if !strings.Contains(ansi.Strip(got), "secret") || strings.Contains(got, "\x1b[2J") {
			t.Errorf("%q is shown as %q", markdown, got)
		}
	}
}

func TestAPatchOnlyGainsColour(t *testing.T) {
	const patch = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-\told \n+\tnew\n\n same\n"
	if got := inColour(func(s *Screen) { s.Patch(patch) }); ansi.Strip(got) != patch || !strings.Contains(got, "\x1b[32m+") {
		t.Errorf("%q", got)
	}
}

func TestALongSummaryLeavesRoomForWhatNeedsThePerson(t *testing.T) {
	long := strings.Repeat("A line.\n", 60) + "The end."
	g := &status.Gate{Summary: long, Summaries: []gate.StepSummary{{Agent: "lead", Step: "draft", Text: long}}, Notes: []string{"Look."}}
	before, after, _ := strings.Cut(inColour(func(s *Screen) { s.Work(g) }), "For you to weigh")
	if strings.Count(before, "\n") > 6 || !strings.Contains(after, "The end.") {
		t.Errorf("%s|%s", before, after)
	}
}
