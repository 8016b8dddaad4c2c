package swarm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/base/refusal"
)

var diamond = []Unit{
	{Name: "docs"}, {Name: "app", DependsOn: []string{"ui", "db", "api"}}, {Name: "ui", DependsOn: []string{"db"}},
	{Name: "api", DependsOn: []string{"db"}}, {Name: "db"},
}

func TestOrderOfADiamond(t *testing.T) {
	for got, want := range map[string]string{
		fmt.Sprint(Names(ByUrgency(diamond))):   "[db ui api docs app]",
		fmt.Sprint(Levels(diamond)):             "map[api:2 app:3 db:1 docs:1 ui:2]",
		fmt.Sprint(Dependants(diamond, "db")):   "[app ui api]",
		fmt.Sprint(Dependants(diamond, "docs")): "[]",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSkeletonIsTheUnitThatThePlanNames(t *testing.T) {
	for plan, want := range map[string]string{
		"": "db", "- **Walking skeleton:** the unit `APP`.": "app", "Walking skeleton: none yet\nui": "db",
	} {
		if got := Skeleton(diamond[1:], []byte(plan)); got != want {
			t.Errorf("%q gives %s", plan, got)
		}
	}
}

func TestMatchTakesNamesAsPeopleTypeThem(t *testing.T) {
	if got, err := Match([]string{" UI", "docs", "ui"}, Names(diamond)); err != nil || !slices.Equal(got, []string{"docs", "ui"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Match([]string{"web"}, Names(diamond)); !refusal.IsMisuse(err) {
		t.Errorf("an unknown unit gives %v", err)
	}
}

func TestLimitsOfAGraph(t *testing.T) {
	many := func(n int) string {
		var units strings.Builder
		for i := range n {
			fmt.Fprintf(&units, "{name: u%d},", i)
		}
		return units.String()
	}
	named := func(letter string, n int) string { return "{name: " + strings.Repeat(letter, n) + "}" }
	for units, want := range map[string]string{
		many(MaxUnits): "<nil>", many(MaxUnits + 1): "lists 2001 units", "": "lists 0 units",
		named("a", 64): "<nil>", named("a", 65): "unfit", named("語", 40): "<nil>", named("語", 41): "unfit",
		"{Name: a, KIND: UI}": "<nil>", "{name: a, kind: robot}": "unknown kind", "{name: [a]}": "is not a list",
		"{name: a, depends_on: [a]}": "cycle: a → a;", "{name: a}]\n```\n```\nunits: [": "and has 2",
	} {
		if _, err := Parse(fenced(units)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80s: %v", units, err)
		}
	}
}
