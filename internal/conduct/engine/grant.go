package engine

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/rules/brief"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// grantStep gives a job exactly what its topology grants, and the brief that says so.
func (e *Engine) grantStep(j *Job, v *history.Visit, t *history.Track, retry string) error {
	s, err := e.stage(v.Stage)
	if err != nil {
		return err
	}
	step := j.step
	j.Seat, j.Agent, j.Step = step.Agent, step.Agent, string(step.Kind)
	j.Harness, j.Model = e.settings.For(step.Agent)
	j.Once, j.Launched, j.Writable = step.Kind == topology.Act, t.Acting != "", v.MayChange && step.Kind.WritesArtifacts()
	j.reads = e.reads(s, t.Name, e.shelf.prints)
	b, err := e.briefOf(s, v, t, step)
	if err != nil {
		return err
	}
	b.Retry, b.Inputs = retry, slices.Concat(e.shelf.inputs, slices.Sorted(maps.Keys(j.reads)), e.grantEarlierWork(j, v, t))
	b.Work = e.grantArtifacts(j, t)
	e.grantFiles(j, []string{questionsFile(v, t)})
	for _, agent := range step.Contributions {
		b.Positions = append(b.Positions, e.grantFiles(j, []string{t.Contribution(agent)})...)
	}
	switch {
	case step.Kind.WritesArtifacts():
		b.Owed, b.Optional, b.Edits = t.Paths()[:len(t.Owed)], t.Paths()[len(t.Owed):], slices.Concat(t.Edits, j.edits)
	case step.Kind == topology.Contribute:
		b.Owed = []string{t.Contribution(step.Agent)}
	}
	j.Task = taskOf(b, v, t)
	j.Brief, err = b.Text()
	return err
}

// grantEarlierWork shares all approved work, but a unit's reviewer gets that of its own unit alone.
// It returns the artifacts that the unit's dependencies made in this stage.
func (e *Engine) grantEarlierWork(j *Job, v *history.Visit, t *history.Track) (dependencies []string) {
	j.share(e.shelf.common)
	if j.step.Kind == topology.Review && t.Name != "" {
		for _, row := range e.record.State.Rows() {
			files := e.Documents(path.Dir(t.Dir) + "/" + row.Slug)
			e.grantFiles(j, slices.DeleteFunc(files, func(file string) bool { return !e.shelf.units.holds[file] }))
		}
		return nil
	}
	j.share(e.shelf.units)
	for _, name := range t.DependsOn {
		if dependency := v.Track(name); dependency.Finished {
			dependencies = append(dependencies, e.grantFiles(j, dependency.Paths())...)
		}
	}
	return dependencies
}

// grantFiles grants those of the files that exist, and returns them.
func (e *Engine) grantFiles(j *Job, files []string) (granted []string) {
	for _, file := range files {
		if data, err := e.record.Bytes(file); err == nil {
			j.Files, granted = append(j.Files, bus.File{Path: file, Data: data}), append(granted, file)
		}
	}
	return granted
}

// grantArtifacts grants the track's artifacts as they stand, and notes where a person has changed them.
func (e *Engine) grantArtifacts(j *Job, t *history.Track) (granted []string) {
	j.given = map[string]string{}
	for _, file := range t.Paths() {
		content, exists := e.record.Read(file)
		if !exists {
			continue
		}
		content = edits.WithoutReview(content)
		if known, written := t.Files[file]; written && !edits.Same(known, content) {
			j.edits = append(j.edits, edits.Edit{Path: file, Before: edits.WithoutReview(known), After: content})
		}
		j.given[file], j.Files, granted = content, append(j.Files, bus.File{Path: file, Data: []byte(content)}), append(granted, file)
	}
	return granted
}

// briefOf fills in all of a brief that does not depend on the grant.
func (e *Engine) briefOf(s *pack.Stage, v *history.Visit, t *history.Track, step topology.Step) (*brief.Brief, error) {
	agent, err := e.pack.Agent(step.Agent)
	if err != nil {
		return nil, err
	}
	plan, writes := e.record.State, step.Kind.WritesArtifacts()
	b := &brief.Brief{
		Step: step, Cast: v.Cast, Stage: s.Slug, Persona: agent.Persona, Instructions: s.Instructions, Installed: e.pack.Installed,
		Depth: cmp.Or(plan.Get("Depth"), "Standard"), TestStrategy: plan.Get("Test Strategy"), Rules: e.shelf.rules, Request: plan.Request(),
		Record: e.Dir(), CodeKnowledge: e.SpaceDir() + "/codekb", Library: e.shelf.library, Unit: t.Unit, Autonomous: v.Mode == history.Autonomous,
		Source: brief.Source{
			Present: v.Source != "", Must: v.MustChange && writes, May: v.MayChange && writes, Changed: t.Tree != t.Base,
			Check: e.referee().Check, Protect: e.settings.Protect,
		},
	}
	if v.Conditional {
		b.Condition = cmp.Or(text.Squeeze(s.Condition), "none is stated.")
	}
	for _, name := range step.Personas {
		if lens, err := e.pack.Agent(name); err == nil {
			b.Lenses = append(b.Lenses, brief.Section{Title: name, Text: lens.Persona})
		}
	}
	for _, name := range t.Owed {
		if template := e.templateFile(name); stamp.Of(e.Abs(template)).Exists() {
			b.Templates = append(b.Templates, template)
		}
	}
	for _, answer := range answersFor(v, t) {
		b.Answers = append(b.Answers, brief.Section{Title: answer.ID + ". " + answer.Question, Text: answer.Answer})
	}
	return b, nil
}

func answersFor(v *history.Visit, t *history.Track) []bus.Answer {
	answers := []bus.Answer{}
	for _, q := range v.Questions {
		if q.Answer != nil && q.Unit == t.Name && (q.Topic == topology.FromAgent || q.Topic == topology.Ruling) {
			answers = append(answers, bus.Answer{ID: q.ID, Question: q.Text, Answer: q.Answer.Spell(q.Options)})
		}
	}
	return answers
}

func taskOf(b *brief.Brief, v *history.Visit, t *history.Track) bus.Task {
	task := bus.Task{
		Inputs: append([]string{}, slices.Concat(b.Inputs, b.Work, b.Positions)...), Outputs: append([]string{}, slices.Concat(b.Owed, b.Optional)...),
		Dissents: []bus.Dissent{}, Answers: answersFor(v, t), Feedback: strings.TrimSpace(b.Feedback + "\n\n" + b.Retry),
	}
	for _, d := range b.Dissents {
		task.Dissents = append(task.Dissents, bus.Dissent{ID: d.ID, Agent: d.Agent, Text: d.Text})
	}
	return task
}
