// Package lifecycle decides how a workflow moves from stage to stage: its start, the next stage, jumps, amendments,
// and what has gone stale. Its functions read a [Workflow], and return what is to be written.
package lifecycle

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
)

// Workflow is an intent's record, with the pack that defines its stages.
type Workflow struct {
	history.Snapshot
	Pack *pack.Pack
}

// boltPlan is an artifact that the conductor reads itself, as it does the unit graph.
const boltPlan = "bolt-plan"

// Stage returns a stage's definition.
func (w Workflow) Stage(slug string) (*pack.Stage, error) {
	switch {
	case w.Convened():
		return conveneStage(), nil
	case slug == ComposeStage:
		return composeStage(w.Pack)
	case w.Pack.Stage(slug) == nil:
		return nil, next.Errorf("the stage %s is in this workflow's plan, but not in the pack; "+
			"set `pack: .claude` (or .kiro) in %s for an installed copy of the original that has it, or pass it with %s",
			slug, configs.FileName, next.Skip)
	}
	s := w.Pack.Stage(slug).WithAttempts(w.attempts())
	if w.Plan.LeadsWorkAlone() {
		return s.WithoutSupports(), nil
	}
	return s, nil
}

// Units returns those of a per-unit stage. Any other stage, and a workflow with no graph, has one without a name.
func (w Workflow) Units(s *pack.Stage) ([]swarm.Unit, error) {
	whole := []swarm.Unit{{}}
	if w.perRepository(s) {
		var units []swarm.Unit
		for _, study := range w.Repos.Studies() {
			units = append(units, swarm.Unit{Name: study})
		}
		return units, nil
	}
	if !s.PerUnit() {
		return whole, nil
	}
	file := w.artifactPath(swarm.GraphArtifact, "")
	graph, exists := w.Read(file)
	if !exists {
		return whole, nil
	}
	units, err := swarm.Parse([]byte(graph))
	// A graph that was approved may hold other keys. Only one that would have units run too early stops the work.
	if err = cmp.Or(err, swarm.CheckOrdering([]byte(graph))); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return units, nil
}

// perRepository reports whether a stage has one unit for each repository, as the study of the code does where there are several.
func (w Workflow) perRepository(s *pack.Stage) bool {
	return s.Slug == layout.CodeKnowledge && w.Repos.Members != nil
}

// PerUnit reports whether a stage runs once for each unit, be that one of work or a repository.
func (w Workflow) PerUnit(s *pack.Stage) bool { return s.PerUnit() || w.perRepository(s) }

// CheckFormat returns an error for an artifact that the conductor itself must read, and cannot.
func (w Workflow) CheckFormat(stage, name, content string) (err error) {
	switch {
	case name == pack.FileName(swarm.GraphArtifact):
		if _, err = swarm.Parse([]byte(content)); err == nil {
			err = swarm.CheckKeys([]byte(content))
		}
	case stage == ComposeStage:
		_, err = proposedStages(w.Pack, content)
	}
	return err
}

// producerOf returns the first stage that has produced an artifact in this workflow, or else the first that could. It may be nil.
func (w Workflow) producerOf(artifact string) *pack.Stage {
	producers := w.Pack.Producers(artifact)
	for _, s := range producers {
		if row, _ := w.Plan.Row(s.Slug); row.Mark == state.Completed {
			return s
		}
	}
	return cmp.Or(producers...)
}

// artifactPath is where an artifact of a completed stage belongs, or "".
func (w Workflow) artifactPath(artifact, unit string) string {
	producer := w.producerOf(artifact)
	if producer == nil {
		return ""
	}
	row, _ := w.Plan.Row(producer.Slug)
	if row.Mark != state.Completed && row.Slug != layout.CodeKnowledge {
		return ""
	}
	if !w.PerUnit(producer) {
		unit = ""
	}
	return w.StageDir(row, unit) + "/" + pack.FileName(artifact)
}

// Reads returns the fingerprint of each input of a stage that exists.
func (w Workflow) Reads(s *pack.Stage, unit string, prints edits.Fingerprints) map[string]string {
	reads := map[string]string{}
	for _, input := range s.Consumes {
		for _, file := range w.inputFiles(input.Artifact, unit) {
			reads[file] = prints.Of(file)
		}
	}
	return reads
}

// inputFiles lists what exists of an artifact. Outside a unit, that means that of every unit.
func (w Workflow) inputFiles(artifact, unit string) (files []string) {
	units := []string{unit}
	if producer := w.producerOf(artifact); producer != nil && (unit == "" && producer.PerUnit() || w.perRepository(producer)) {
		units = w.UnitsOnDisk(w.Plan, state.Row{Slug: producer.Slug, Phase: producer.Phase})
	}
	for _, unit := range units {
		if file := w.artifactPath(artifact, unit); file != "" && w.Exists(file) {
			files = append(files, file)
		}
	}
	return files
}

func (w Workflow) scope() string { return w.Plan.Get("Scope") }

func (w Workflow) brownfield() bool { return strings.EqualFold(w.Plan.Get("Project Type"), brownfield) }

// existingArtifacts lists what there is of a stage's artifacts, as the audit names them.
func (w Workflow) existingArtifacts(row state.Row) []string {
	return w.Within(w.StageArtifacts(w.Plan, row))
}

func timestamp(at time.Time) string { return at.Format(time.RFC3339) }
