package brief

import (
	"flag"
	"os"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

var rewrite = flag.Bool("rewrite", false, "write the golden briefs anew")

var dissents = []topology.Dissent{
	{ID: "ann-1", Agent: "ann", Text: "No limit is set.", Outcome: topology.Maintained},
	{ID: "bob-1", Agent: "bob", Text: "Ship less.", Outcome: topology.Ruled, Reason: "The person ruled: B. Keep the draft", History: []string{"ruled"}},
}

// briefs holds one of each kind of step. Together they show every passage of the template.
var briefs = map[topology.Kind]func(*Brief){
	topology.Draft: func(b *Brief) {
		b.Work, b.Optional, b.Templates = nil, []string{"notes.md"}, []string{"memory/templates/plan.md"}
		b.Inputs, b.Library = []string{"inputs/ticket.md"}, []string{"knowledge/"}
		b.Condition, b.Installed = "There are users.", true
		b.Rules = []Section{{"org.md", "- Test everything."}, {"team.md", "- Use tabs."}}
	},
	topology.Contribute: func(b *Brief) { b.Agent, b.Owed, b.Depth = "ann", []string{"contributions/ann.md"}, "Minimal" },
	topology.Integrate: func(b *Brief) {
		b.Dissents, b.MayDefer, b.Depth = dissents, true, "Comprehensive"
		b.Positions = []string{"contributions/ann.md", "contributions/bob.md"}
		b.Answers = []Section{{"Q1. For whom?", "Shoppers"}}
	},
	topology.Reconsider: func(b *Brief) { b.Agent, b.Owed, b.Dissents = "ann", nil, dissents[:1] },
	topology.Link:       func(b *Brief) { b.Agent, b.Cast.Mode, b.Cast.Effects = "ann", topology.Pipeline, true },
	topology.Act:        func(b *Brief) { b.Cast.Effects, b.Source = true, Source{Present: true, May: true} },
	topology.Review:     func(b *Brief) { b.Agent, b.Owed, b.Source = "judge", nil, Source{Present: true, Changed: true} },
	topology.Revise: func(b *Brief) {
		b.Cast.Mode, b.Lenses = topology.Inline, []Section{{"ann", "You are ann."}}
		b.Unit, b.Autonomous, b.TestStrategy = swarm.Unit{Name: "api", Kind: "service", DependsOn: []string{"db"}}, true, "Minimal"
		b.Source = Source{Present: true, Must: true, May: true, Changed: true, Check: "make test", Protect: []string{"Makefile"}}
		b.Feedback, b.Retry = "The check failed:\n# A heading in its output", "There is no output."
		b.Edits = []edits.Edit{{Path: "plan.md", Before: "Ten items.\n", After: "Nine items.\n"}}
	},
}

// A change of wording shows in review, as a change of these files.
func TestGoldenBriefs(t *testing.T) {
	for kind, adjust := range briefs {
		b := &Brief{
			Step: topology.Step{Kind: kind, Agent: "lead"}, Cast: topology.Stage{Mode: topology.Mob, Lead: "lead", Supports: []string{"ann", "bob"}},
			Stage: "plan", Persona: "The agent's persona.", Instructions: "The stage's instructions.", Depth: "Standard",
			Request: "Build a shop.\nIt sells books.", Record: "intents/shop", CodeKnowledge: "codekb",
			Work: []string{"plan.md"}, Owed: []string{"plan.md"},
		}
		adjust(b)
		got, err := b.Text()
		if err != nil {
			t.Fatal(err)
		}
		file := "testdata/" + string(kind) + ".md"
		if *rewrite {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if err != nil || got != string(want) {
			t.Errorf("if this change is meant, run the test with -rewrite; error: %v\n%s", err, udiff.Unified(file, "now", string(want), got))
		}
	}
}
