package grant

import (
	"cmp"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/rules/brief"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// briefOf fills in all of a brief but the files that the step reads and writes.
func (g *Grantor) briefOf(w lifecycle.Workflow, s *pack.Stage, v *history.Visit, move history.Move) (*brief.Brief, error) {
	t, step := move.Track, move.Step
	agent, err := w.Pack.Agent(step.Agent)
	if err != nil {
		return nil, err
	}
	writes := step.Kind.WritesArtifacts()
	b := &brief.Brief{
		Step: step, Cast: v.Cast, Stage: s.Slug, Unit: t.Unit, Retry: move.Attempt.Note,
		Persona: agent.Persona, Instructions: s.Instructions, Installed: w.Pack.Installed,
		Request: w.Plan.Request(), Depth: cmp.Or(w.Plan.Get("Depth"), "Standard"), TestStrategy: w.Plan.Get("Test Strategy"),
		Record: w.Dir(), CodeKnowledge: w.SpaceDir() + "/codekb", Library: g.approved.library,
		Autonomous: v.Mode == history.Autonomous,
		Source: brief.Source{
			Present: v.HasSource(), Must: v.MustChange && writes, May: v.MayChange && writes, Changed: t.Changed(),
			Check: v.Policy.Check, Protect: v.Policy.Protect,
		},
	}
	if v.Conditional {
		b.Condition = cmp.Or(text.Squeeze(s.Condition), "none is stated.")
	}
	for _, file := range g.approved.rules {
		b.Rules = append(b.Rules, brief.Section{Title: file.Name, Text: file.Text})
	}
	for _, name := range step.Personas {
		if lens, err := w.Pack.Agent(name); err == nil {
			b.Lenses = append(b.Lenses, brief.Section{Title: name, Text: lens.Persona})
		}
	}
	for _, name := range t.Owed {
		if template := w.TemplateFile(name); w.Exists(template) {
			b.Templates = append(b.Templates, template)
		}
	}
	for _, answer := range answersFor(v, t) {
		b.Answers = append(b.Answers, brief.Section{Title: answer.ID + ". " + answer.Question, Text: answer.Answer})
	}
	return b, nil
}
