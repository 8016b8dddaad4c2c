package pack

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestInstalledCopyWithATeamsOwnScope(t *testing.T) {
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"aidlc-common/stages/inception/a.md": "---\nslug: a\nphase: inception\ncondition: Run when: there is a reason\nlead_agent: aidlc-x-agent\nmode: inline\nreviewer: aidlc-x-agent\nreview_class: advisory\n" +
			"summary_confirmation: required\nproduces:\n  - one\nconsumes: []\nsensors:\n  - linter\n  - unheard-of\nscopes:\n  - feature\noutputs: one.md (note: the only one)\n---\n",
		"aidlc-common/stages/inception/b.md": "---\n{slug: b, phase: inception, lead_agent: x, mode: inline, produces: [two], scopes: [feature]}\n---\n",
		"agents/aidlc-x-agent.md":            "---\nname: aidlc-x-agent\ndescription: >\n  Folded.\n---\n",
		"agents/unrelated.md":                "No front matter.",
		"sensors/aidlc-linter.md":            "---\nid: linter\ncommand: bun .claude/tools/aidlc-sensor-linter.ts\n---\n",
		"scopes/aidlc-ours.md":               "---\nname: ours\ndepth: minimal\nkeywords:\n  - hotfix\n---\n",
		"tools/data/stage-graph.json":        `[{"slug": "b", "number": "2.9"}, {"slug": "a", "number": "2.10"}]`,
		"tools/data/scope-grid.json":         `{"ours": {"stages": {"a": "EXECUTE", "b": "SKIP"}}}`,
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	p, err := Load(files, ".claude")
	if err != nil {
		t.Fatal(err)
	}
	scope, _, _ := p.Pick("two hotfixes", "feature")
	a := p.Stages[len(p.Stages)-1]
	got := fmt.Sprintln(a.Slug, a.Condition, a.Cast().MaxReviews, a.In("ours"), p.Stage("b").In("ours"), scope.Name, scope.Depth, len(p.Sensors))
	if got != "a Run when: there is a reason 1 true false ours Minimal 0\n" {
		t.Fatal(got)
	}
}
