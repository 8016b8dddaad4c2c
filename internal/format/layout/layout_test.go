package layout_test

import (
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/rulestest"
)

func TestWhereAStagesArtifactsAre(t *testing.T) {
	study := state.Row{Slug: layout.CodeKnowledge, Phase: "inception", Mark: state.Pending}
	plan := state.Row{Slug: "plan", Phase: "inception", Mark: state.Pending}
	build := state.Row{Slug: "build", Phase: "construction", Mark: state.Pending}
	r, err := rulestest.NewRecord(study, plan, build)
	if err != nil {
		t.Fatal(err)
	}
	if got := r.StageDir(study, ""); got != "aidlc/spaces/default/codekb/store" {
		t.Errorf("a new study goes to %s", got)
	}
	for _, file := range []string{
		"../../codekb/renamed/overview.md", "../../codekb/.hidden/a.md",
		"inception/plan/plan.md", "inception/plan/memory.md", "inception/plan/.swap", "inception/plan/plan-questions.md",
		"inception/plan/plan/stray.md", "inception/api/plan/plan.md", "inception/api/reverse-engineering/stray.md",
		"construction/build/build/summary.md",
	} {
		r.Files[path.Join(r.Dir(), file)] = ""
	}
	for row, want := range map[state.Row]string{
		study: "[aidlc/spaces/default/codekb/renamed/overview.md]",
		plan:  "[inception/plan/plan.md inception/api/plan/plan.md]",
		build: "[construction/build/build/summary.md]", // A unit may share the name of a stage of Construction.
	} {
		if got := fmt.Sprint(r.Within(r.StageArtifacts(r.Plan, row))); got != want {
			t.Errorf("%s has %s", row.Slug, got)
		}
	}
	if _, exists := r.Read(r.OwnDir(plan) + "/plan.md"); !exists {
		t.Error("an empty file does not exist")
	}
}

func TestPathsOfAnIntent(t *testing.T) {
	usual, convened := layout.Paths{Space: layout.DefaultSpace, Name: "shop"}, layout.Paths{Space: layout.ConveneSpace, Name: "shop"}
	got := []string{usual.ID(), convened.ID(), usual.InputsDir(), usual.RulesFile("team"), usual.TemplateFile("plan.md")}
	want := []string{
		"shop", "convened/shop", "aidlc/spaces/default/intents/shop/inputs",
		"aidlc/spaces/default/memory/team.md", "aidlc/spaces/default/memory/templates/plan.md",
	}
	if !slices.Equal(got, want) || usual.Convened() || !convened.Convened() {
		t.Errorf("the paths are %q", got)
	}
}
