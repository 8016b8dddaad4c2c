package writes

import (
	"slices"
	"testing"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/state"
)

func TestAddKeepsTheOrderAndAnEarlierLanding(t *testing.T) {
	first := List{Landing: code.Change{From: "base", To: "work"}}
	first.Write("plan.md", "first")
	var later List
	later.Write("plan.md", "later")
	first.Add(later)
	if !slices.Equal(first.Files, []File{{"plan.md", "first"}, {"plan.md", "later"}}) || first.Landing.To != "work" {
		t.Errorf("the sum is %+v", first)
	}
}

func TestEditPlan(t *testing.T) {
	plan, err := state.New("a shop", []state.Row{{Slug: "plan", Phase: "inception", Mark: state.Pending}})
	if err != nil {
		t.Fatal(err)
	}
	l := List{Rows: []Row{{Slug: "plan", Execute: true}}}
	l.Set("Scope", "bugfix")
	l.SetOptional("Parked", "today", state.RevisionsField)
	l.EditPlan(plan)
	if !plan.Rows()[0].Execute || plan.Get("Scope") != "bugfix" || !plan.Parked() {
		t.Errorf("the plan is:\n%s", plan.Bytes())
	}
}
