package edits_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/rulestest"
	"github.com/conductor/conductor/topology"
)

func TestEditSurvivesUnlessTheAgentUndoesIt(t *testing.T) {
	edit := edits.Edit{Before: "kept\nremoved\n", After: "kept\n\nadded\n"}
	for _, c := range []struct {
		given, result string
		want          bool
	}{
		{edit.After, "kept\n  added\nmore\n", true},
		{edit.After, "added\n", true},
		{edit.After, "kept\n", false},
		{edit.After, "kept\nadded\nremoved\n", false},
		// The person has since taken their own edit back.
		{edit.Before, "kept\nremoved\nmore\n", true},
	} {
		if got := edit.Survives(c.given, c.result); got != c.want {
			t.Errorf("from %q to %q, it survives: %t", c.given, c.result, got)
		}
	}
}

func TestReviewComesAndGoesWithoutChangingTheArtifact(t *testing.T) {
	for _, artifact := range []string{"# Plan\n", "# Plan", "# Plan\n\n## Review\nOf the market.\n"} {
		first := edits.WithReview(artifact, "judge", "today", topology.Report{Verdict: topology.NotReady, Findings: []string{"No tests.\nNone."}})
		second := edits.WithReview(first, "judge", "today", topology.Report{Verdict: topology.Ready})
		if !strings.Contains(first, "\n- No tests.\n  None.\n") || strings.Contains(second, "No tests") {
			t.Errorf("the reviews of %q are:\n%s\n%s", artifact, first, second)
		}
		if got := []string{edits.Verdict(artifact), edits.Verdict(first), edits.Verdict(second)}; !slices.Equal(got, []string{"", "NOT-READY", "READY"}) {
			t.Errorf("the verdicts of %q are %q", artifact, got)
		}
		if !edits.Same(artifact, second) || edits.Same(artifact, second+"More.\n") {
			t.Errorf("a review changes %q, or hides what follows it", artifact)
		}
	}
}

func TestReviewThatSomebodyHasChangedIsTheirText(t *testing.T) {
	reviewed := edits.WithReview("# Plan\n", "judge", "today", topology.Report{Verdict: topology.NotReady})
	for _, changed := range []string{strings.Replace(reviewed, "NOT-", "", 1), strings.Replace(reviewed, "## Review", "## Notes", 1)} {
		if got := edits.WithoutReview(changed); got != changed {
			t.Errorf("%q is cut to %q", changed, got)
		}
	}
	if got := edits.WithoutReview(reviewed[len("# Plan\n"):]); got != "" {
		t.Errorf("a file that holds only the review is left as %q", got)
	}
}

func TestChangedNamesWhatWasEditedOrRemoved(t *testing.T) {
	folder := layout.Folder{Files: rulestest.Files{"same": "text\r\n", "edited": "other"}}
	then := edits.Fingerprint("text")
	changed := edits.NewFingerprints(folder).Changed(map[string]string{"same": then, "removed": then, "edited": then})
	if !slices.Equal(changed, []string{"edited", "removed"}) {
		t.Errorf("these have changed: %q", changed)
	}
}
