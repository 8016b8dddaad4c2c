package swarm

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func fenced(units string) []byte { return []byte("# Units\n\n```yaml\nunits: [" + units + "]\n```\n") }

func TestBadGraphsNameTheirFault(t *testing.T) {
	for units, want := range map[string]string{
		"{name: a, depends_on: [b]}, {name: b, depends_on: [a]}": "cycle", "{name: a, depends_on: [c]}": `"c"`, "{name: a}, {name: A}": "duplicate",
		"{name: ../a}": "unfit", "{name: a.lock}": "unfit", "{name: 'a b'}": "unfit",
	} {
		if _, err := Parse(fenced(units)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", units, err)
		}
	}
}

func TestNoKeyIsPassedOver(t *testing.T) {
	for _, key := range []string{"depends_on", "Depends-On", "dependsOn", "depends on"} {
		graph := fenced("{name: a}, {name: b, " + key + ": [a]}")
		if units, err := Parse(graph); err != nil || CheckKeys(graph) != nil || len(units[1].DependsOn) != 1 {
			t.Errorf("%s gives %v, %v", key, units, err)
		}
	}
	graph := []byte("```yaml\nunits: [{name: a}, {name: b, needs: [a]}]\nedges: []\n```")
	if _, err := Parse(graph); err != nil || !strings.Contains(fmt.Sprint(CheckKeys(graph)), "(edges, needs)") {
		t.Error(err, CheckKeys(graph))
	}
}

func TestLongestPathStartsFirstAndThePlanNamesTheSkeleton(t *testing.T) {
	units, err := Parse(fenced("{name: lone}, {name: U1-base}, {name: top, depends_on: [U1-base]}"))
	if got := ByUrgency(units)[0].Name + Skeleton(units, nil) + Skeleton(units, []byte("**Walking skeleton:** `u1-base`")); err != nil || got != "U1-baseloneU1-base" {
		t.Fatal(got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fenced("{name: a, kind: ui}, {name: b, depends_on: [a]}"))
	f.Fuzz(func(t *testing.T, file []byte) {
		units, err := Parse(file)
		if err != nil {
			return
		}
		placed := map[string]bool{}
		for _, unit := range ByUrgency(units) {
			if placed[unit.Name] || !filepath.IsLocal(unit.Name) || slices.ContainsFunc(unit.DependsOn, func(name string) bool { return !placed[name] }) {
				t.Fatalf("%+v is accepted", units)
			}
			placed[unit.Name] = true
		}
	})
}
