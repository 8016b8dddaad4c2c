package brief

import (
	"flag"
	"os"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

var rewrite = flag.Bool("rewrite", false, "write the golden briefs anew")

var dissents = []topology.Dissent{
	{ID: "ann-1", Agent: "ann", Text: "No limit is set.", Outcome: topology.Maintained, Group: "ann-1"},
	{ID: "bob-1", Agent: "bob", Text: "Ship less.", Outcome: topology.Ruled, Reason: "The person ruled: B. Keep the draft", History: []string{"ruled"}},
	{ID: "bob-2", Agent: "bob", Text: "Nothing bounds it.", Outcome: topology.Maintained, Group: "ann-1"},
	{ID: "bob-3", Agent: "bob", Text: "Name the owner.", Outcome: topology.Accepted},
	{ID: "bob-4", Agent: "bob", Text: "Use a queue.", Outcome: topology.Withdrawn, Reason: "Withdrawn: there is one."},
}

var questions = []topology.Question{
	{Ref: "ann-q1", Agent: "ann", Text: "Which currency?", Options: []string{"Euro", "Yen"}},
	{Ref: "bob-q1", Agent: "bob", Text: "What do we charge in?"},
}

var account = []history.Reported{
	{Taken: history.Taken{Kind: topology.Review, Agent: "judge"}, Verdict: topology.NotReady, Findings: []string{"cart.go: it can overflow."}},
	{Taken: history.Taken{Kind: topology.Revise, Agent: "lead"}, Summary: "It cannot: the count is bounded."},
}

// briefs holds one of each kind of step. Together they show every passage of the template.
var briefs = map[topology.Kind]func(*Brief){
	topology.Draft: func(b *Brief) {
		b.Work, b.Optional, b.Templates = nil, []string{"notes.md"}, []string{"memory/templates/plan.md"}
		b.Inputs, b.Library = []string{"inputs/ticket.md"}, []string{"knowledge/"}
		b.Condition, b.Installed, b.OnlyPlans = "There are users.", true, true
		b.Rules = []Section{{"org.md", "- Test everything."}, {"team.md", "- Use tabs."}}
	},
	topology.Contribute: func(b *Brief) {
		b.Agent, b.Owed, b.Depth = "ann", []string{"contributions/ann.md"}, "Minimal"
		b.Questions = []topology.Question{{Ref: "lead-q1", Agent: "lead", Text: "For whom?"}}
	},
	topology.Integrate: func(b *Brief) {
		b.Dissents, b.MayDefer, b.Depth = dissents, true, "Comprehensive"
		b.Positions = []string{"contributions/ann.md", "contributions/bob.md"}
		b.Answers = []wire.Answer{{ID: "Q1", Question: "For whom?", Answer: "Shoppers"}}
		b.Questions = questions[:1]
	},
	topology.Reconsider: func(b *Brief) { b.Agent, b.Owed, b.Dissents = "ann", nil, dissents[:1] },
	topology.Link:       func(b *Brief) { b.Agent, b.Cast.Mode, b.Cast.Effects = "ann", topology.Pipeline, true },
	topology.Act:        func(b *Brief) { b.Cast.Effects, b.Source = true, Source{Present: true, May: true} },
	topology.Collate:    func(b *Brief) { b.Questions = questions },
	topology.Review: func(b *Brief) {
		b.Agent, b.Owed, b.Source = "judge", nil, Source{Present: true, Changed: true, Revised: true}
		b.Account, b.Check = account, &wire.CheckResult{Command: "make test", Passed: true, Output: "ok"}
		b.Said = []history.Remark{{Occasion: history.Rejecting, Stage: "plan", Units: []string{"api"}, Words: "Keep it short."}}
	},
	topology.Explain: func(b *Brief) {
		b.Owed, b.Feedback, b.Account, b.Standing = nil, "Why no limit?", account, dissents[:1]
		b.Source = Source{Present: true, Changed: true, RevisedInVain: true}
	},
	topology.Revise: func(b *Brief) {
		b.Cast.Mode, b.Lenses = topology.Inline, []Section{{"ann", "You are ann."}}
		b.Unit, b.Autonomous, b.TestStrategy = swarm.Unit{Name: "api", Kind: "service", DependsOn: []string{"db"}}, true, "Minimal"
		b.Source = Source{Present: true, Must: true, May: true, Changed: true, Check: "make test", Protect: []string{"Makefile"}}
		b.Feedback, b.Retry = "The check failed:\n# A heading in its output", "There is no output."
		b.Edits = []edits.Edit{{Path: "plan.md", Before: "Ten items.\n", After: "Nine items.\n", Later: "Make it eight."}}
		b.Said = []history.Remark{{Occasion: history.Approving, Stage: "intent", Words: "Fine, but never read the environment."}}
		b.Asked = []history.Exchange{{Question: "Why nine?", Answer: "It was your edit."}, {Question: "Is it fast?", Failure: "timeout"}}
		b.Findings, b.Advice = []string{"No test.", "No limit."}, []string{"linter: unused x"}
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
