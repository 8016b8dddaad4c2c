package sensor

import (
	"slices"
	"strings"
	"testing"
)

func TestRequiredSections(t *testing.T) {
	for _, c := range []struct{ artifact, template, want string }{
		{"## One\n## Two\n", "", ""},
		{"## One\n```\n## Quoted\n```\n### Lower\n", "", "It has 1 ## heading; at least two are expected."},
		{"## **risks**\n", "# Title\n## Risks\n", ""},
		{"## One\n## Two\n", "## Risks\n", `The template's section "Risks" is missing.`},
	} {
		if got := strings.Join(RequiredSections("plan.md", c.artifact, c.template).Findings, "\n"); got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestUpstreamCoverageTakesANameOrAFolder(t *testing.T) {
	inputs := []string{"a/plan/Risks.md", "a/design/screens.md", "a/stories/personas.md", "b/stories/personas.md"}
	got := UpstreamCoverage("build", "See the RISKS, and all of design/.", inputs).Findings
	if !slices.Equal(got, []string{"No artifact mentions the input personas.md."}) {
		t.Errorf("the findings are %q", got)
	}
}

func TestOnlyTheProjectsToolsReadSource(t *testing.T) {
	for id, want := range map[string]bool{LinterID: true, TypeCheckID: true, RequiredSectionsID: false, UpstreamCoverageID: false} {
		if ReadsSource(id) != want {
			t.Errorf("%s reads source: %t", id, !want)
		}
	}
}
