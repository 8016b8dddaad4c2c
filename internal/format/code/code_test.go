package code

import (
	"slices"
	"testing"
)

func TestChangeSurvivesTheAudit(t *testing.T) {
	for change, empty := range map[Change]bool{{}: true, {From: "a", To: "a"}: true, {From: "a", To: "b"}: false} {
		if got := ParseChange(change.String()); got != change || got.Empty() != empty {
			t.Errorf("%+v comes back as %+v", change, got)
		}
	}
}

func TestAnyIntentHasBranchesThatGitAccepts(t *testing.T) {
	b := BranchesOf("team/a b..c~1@{x.lock")
	got := []string{b.Intent(), b.Work(""), b.Work("api")}
	if want := []string{"aidlc/team-a-b-c-1-{x-lock", "aidlc-bolt/team-a-b-c-1-{x-lock/work", "aidlc-bolt/team-a-b-c-1-{x-lock/api"}; !slices.Equal(got, want) {
		t.Errorf("the branches are %q", got)
	}
}

func TestMarkersStartALine(t *testing.T) {
	for content, want := range map[string]bool{"<<<<<<< ours\n": true, "a\n<<<<<<< ours\n": true, `find("<<<<<<< ")`: false} {
		if HasMarkers(content) != want {
			t.Errorf("%q has markers: %t", content, !want)
		}
	}
}
