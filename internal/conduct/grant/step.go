package grant

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/brief"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

// grantStep gives an agent's job its files, and the brief that names them.
func (g *Grantor) grantStep(j *Job, w lifecycle.Workflow, v *history.Visit, move history.Move) error {
	s, err := w.Stage(v.Stage)
	if err != nil {
		return err
	}
	t, step := move.Track, move.Step
	j.Agent, j.Step = step.Agent, string(step.Kind)
	g.seat(j)
	j.Once, j.Launched = step.Kind == topology.Act, t.Acting != ""
	j.Writable = v.MayChange && step.Kind.WritesArtifacts()
	j.Reads = w.Reads(s, t.Name, g.approved.prints)

	b, err := g.briefOf(w, s, v, move)
	if err != nil {
		return err
	}
	dependencies := g.addEarlierWork(j, w, v, t)
	b.Inputs = slices.Concat(g.approved.inputs, slices.Sorted(maps.Keys(j.Reads)), dependencies)
	b.Work = j.addArtifacts(w.Folder, t)
	j.addFiles(w.Folder, []string{v.QuestionsFile(t)})
	for _, file := range t.Ignored {
		j.addFiles(w.Folder, []string{t.CopyOfIgnored(file)})
	}
	for _, agent := range step.Contributions {
		b.Positions = append(b.Positions, j.addFiles(w.Folder, []string{t.Contribution(agent)})...)
	}
	switch {
	case step.Kind.WritesArtifacts():
		b.Owed, b.Optional = t.OwedPaths(), t.Paths()[len(t.Owed):]
		b.Edits = slices.Concat(t.Edits, j.Edits)
	case step.Kind == topology.Contribute:
		b.Owed = []string{t.Contribution(step.Agent)}
	}
	j.Task = taskOf(b, answersFor(v, t))
	j.Brief, err = b.Text()
	return err
}

// patienceWithFallback is how long a step that has begun waits for its harness, if another one could do it anew.
const patienceWithFallback = 3 * time.Minute

// seat gives a job what the settings say of its agent.
func (g *Grantor) seat(j *Job) {
	seat := g.settings.SeatOf(j.Agent)
	j.Choices, j.MCP, j.WebSearch, j.Prices = seat.Choices, seat.MCP, seat.WebSearch, g.settings.Prices
	j.Use(seat.Choices[0])
	j.Patience = g.settings.Patience
	if len(seat.Choices) > 1 {
		j.Patience = min(j.Patience, patienceWithFallback)
	}
}

// addEarlierWork shares all approved work, but a unit's reviewer gets that of its own unit alone.
// It returns the artifacts that the unit's dependencies made in this stage.
func (g *Grantor) addEarlierWork(j *Job, w lifecycle.Workflow, v *history.Visit, t *history.Track) (dependencies []string) {
	j.share(g.approved.common)
	if j.Turn.Kind == topology.Review && t.Name != "" {
		unapproved := func(file string) bool { return !g.approved.units.holds[file] }
		for _, row := range w.Plan.Rows() {
			j.addFiles(w.Folder, slices.DeleteFunc(w.Documents(path.Dir(t.Dir)+"/"+row.Slug), unapproved))
		}
		return nil
	}
	j.share(g.approved.units)
	for _, name := range t.DependsOn {
		if dependency := v.Track(name); dependency.Finished {
			dependencies = append(dependencies, j.addFiles(w.Folder, dependency.Paths())...)
		}
	}
	return dependencies
}

// addArtifacts grants the track's artifacts as they stand, and notes where a person has changed them.
func (j *Job) addArtifacts(folder layout.Folder, t *history.Track) (granted []string) {
	j.Given = map[string]string{}
	for _, file := range t.Paths() {
		content, exists := folder.Read(file)
		if !exists {
			continue
		}
		content = edits.WithoutReview(content)
		if known, written := t.Files[file]; written && !edits.Same(known, content) {
			j.Edits = append(j.Edits, edits.Edit{Path: file, Before: edits.WithoutReview(known), After: content})
		}
		j.Given[file] = content
		j.Files = append(j.Files, bus.File{Path: file, Data: []byte(content)})
		granted = append(granted, file)
	}
	return granted
}

func answersFor(v *history.Visit, t *history.Track) []bus.Answer {
	answers := []bus.Answer{}
	for _, q := range v.Questions {
		aboutTheWork := q.Topic == topology.FromAgent || q.Topic == topology.Ruling
		if q.Answer != nil && q.Unit == t.Name && aboutTheWork {
			answers = append(answers, bus.Answer{ID: q.ID, Question: q.Text, Answer: q.Answer.Spell(q.Options)})
		}
	}
	return answers
}

// taskOf is the brief for a program. Its lists are empty, and never null.
func taskOf(b *brief.Brief, answers []bus.Answer) bus.Task {
	task := bus.Task{
		Inputs:   append([]string{}, slices.Concat(b.Inputs, b.Work, b.Positions)...),
		Outputs:  append([]string{}, slices.Concat(b.Owed, b.Optional)...),
		Dissents: []bus.Dissent{},
		Answers:  answers,
		Feedback: strings.TrimSpace(b.Feedback + "\n\n" + b.Retry),
	}
	for _, d := range b.Dissents {
		task.Dissents = append(task.Dissents, bus.Dissent{ID: d.ID, Agent: d.Agent, Text: d.Text})
	}
	return task
}
