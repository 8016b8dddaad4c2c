package grant

import (
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/brief"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

// grantStep gives an agent's job its files, and the brief that names them.
func (g *Grantor) grantStep(j *Job, w lifecycle.Workflow, v *history.Visit, move history.Move, shown code.Trail) error {
	s, err := w.Stage(v.Stage)
	if err != nil {
		return err
	}
	b, err := g.briefOf(w, s, v, move, shown)
	if err != nil {
		return err
	}
	t, step := move.Track, move.Step
	j.Agent = step.Agent
	j.Step = string(step.Kind)
	j.Writable = b.Source.May
	j.TakesProofs = b.TakesProofs
	j.Attempt = step.Attempt
	g.applyAgentSettings(j)
	j.Once = step.Kind == topology.Act
	j.Launched = t != nil && t.Acting != ""
	j.Reads = w.Reads(s, move.Unit(), g.approved.prints)

	dependencies := g.addEarlierWork(j, w, v, t)
	b.Inputs = slices.Concat(g.approved.inputs, slices.Sorted(maps.Keys(j.Reads)), dependencies)
	j.Given = map[string]string{}
	for _, t := range v.Covered(move.Unit()) {
		j.addStageFiles(w.Folder, v, t, b)
	}
	switch {
	case step.Kind.WritesArtifacts():
		b.Owed, b.Optional = t.OwedPaths(), t.Paths()[len(t.Owed):]
		b.Edits = edits.Standing(slices.Concat(t.Edits, j.Edits), j.Given)
		if j.Writable && v.HasEditsByHand() {
			if err := g.addSourceEdits(w, v, t, b); err != nil {
				return err
			}
		}
	case step.Kind == topology.Contribute:
		b.Owed = []string{t.Contribution(step.Agent)}
	}
	if err := errors.Join(g.addProofFiles(j, t, b), g.addTiedAttempts(j, w, v, t, b)); err != nil {
		return err
	}
	j.Task = b.Task()
	j.Brief, err = b.Text()
	return err
}

// maxSourceEdits is how many bytes of a person's changes to the source a brief quotes. Those that do not fit are kept all the same.
const maxSourceEdits = 32 << 10

// addSourceEdits shows the lead the lines of its source that the person has written.
func (g *Grantor) addSourceEdits(w lifecycle.Workflow, v *history.Visit, t *history.Track, b *brief.Brief) error {
	repo, err := g.workspace.Require(w.Branches(), t.Work.To)
	if err != nil {
		return err
	}
	room := maxSourceEdits
	for _, edit := range v.EditsByHand(repo, func(string) bool { return true }) {
		if size := len(edit.Diff()); size <= room {
			room -= size
			b.Edits = append(b.Edits, edits.Standing([]edits.Edit{edit}, map[string]string{edit.Path: repo.Read(t.Work.To, edit.Path)})...)
		}
	}
	return nil
}

// addStageFiles grants what the step may see of one track's work in this stage, and names it in the brief.
func (j *Job) addStageFiles(folder layout.Folder, v *history.Visit, t *history.Track, b *brief.Brief) {
	b.Work = append(b.Work, j.addArtifacts(folder, t)...)
	j.addFiles(folder, []string{v.QuestionsFile(t)})
	for _, file := range t.Ignored {
		j.addFiles(folder, []string{t.CopyOfIgnored(file)})
	}
	for _, agent := range j.Turn.Contributions {
		b.Positions = append(b.Positions, j.addFiles(folder, []string{t.Contribution(agent)})...)
	}
}

// patienceWithFallback is how long a step that has begun waits for its harness, if another one could do it anew.
const patienceWithFallback = 3 * time.Minute

// applyAgentSettings gives a job what the settings say of its agent.
func (g *Grantor) applyAgentSettings(j *Job) {
	seat := g.settings.SeatOfAttempt(j.Agent, j.Turn.Harness)
	j.Choices = seat.Choices
	j.MCP = seat.MCP
	j.WebSearch = seat.WebSearch
	j.Prices = g.settings.Prices
	j.Use(seat.Choices[0])
	j.Patience = g.settings.Patience
	if len(seat.Choices) > 1 {
		j.Patience = min(j.Patience, patienceWithFallback)
	}
}

// addEarlierWork shares all approved work, but a unit's reviewer gets that of its own unit alone.
// It returns the artifacts that the unit's dependencies made in this stage.
func (g *Grantor) addEarlierWork(j *Job, w lifecycle.Workflow, v *history.Visit, t *history.Track) (dependencies []string) {
	j.share(g.approved.common...)
	if j.Turn.Kind == topology.Review && t.Name != "" {
		unapproved := func(file string) bool { return !g.approved.units.hold(file) }
		for _, row := range w.Plan.Rows() {
			j.addFiles(w.Folder, slices.DeleteFunc(w.Documents(path.Dir(t.Dir)+"/"+row.Slug), unapproved))
		}
		return nil
	}
	j.share(g.approved.units...)
	if t == nil {
		return nil
	}
	for _, name := range t.DependsOn {
		if dependency := v.Track(name); dependency.Finished {
			dependencies = append(dependencies, j.addFiles(w.Folder, dependency.Paths())...)
		}
	}
	return dependencies
}

// addArtifacts grants the track's artifacts as they stand, and notes where a person has changed them.
func (j *Job) addArtifacts(folder layout.Folder, t *history.Track) (granted []string) {
	j.Edits = append(j.Edits, t.HandEdits(folder)...)
	for _, file := range t.Paths() {
		content, exists := folder.Read(file)
		if !exists {
			continue
		}
		content = edits.WithoutReview(content)
		if content == t.Files[file] {
			content = t.Files[file] // Many jobs can then share one copy.
		}
		j.Given[file] = content
		j.addText(file, content)
		granted = append(granted, file)
	}
	return granted
}
