package engine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

const (
	unitGraph = "unit-of-work-dependency"
	boltPlan  = "bolt-plan"
)

// begin fixes the plan of the current visit. With found, whatever work exists is taken as done.
func (c *change) begin(found bool) error {
	if c.visit.Begun != nil {
		return nil
	}
	s, err := c.engine.stage(c.row.Slug)
	if err != nil {
		return err
	}
	if err := s.Cast().Validate(); err != nil {
		return Refuse("%s: %w", s.File, err)
	}
	return c.beginStage(s, found)
}

func (c *change) beginStage(s *pack.Stage, found bool) error {
	units, err := c.engine.unitsOf(s)
	if err != nil {
		return err
	}
	logged := c.Ledger.Stage(s.Slug)
	if c.row.Mark == state.Revising && c.visit.Entered.How == history.Fresh {
		feedback := cmp.Or(logged.Feedback, "The person asked for changes. The record does not hold their words, so ask what they want.")
		c.note(c.entry(audit.ArtifactReused).With("Decision", "modify").With("Artifacts", c.inRecord(c.StageArtifacts(c.row))),
			history.Fact{Entered: &history.Entered{How: history.Amend, Feedback: feedback}})
	}
	b := c.engine.outline(c.row, s)
	b.Existing, b.AtGate = c.brownfield(), c.row.Mark == state.Awaiting
	found = found || b.AtGate || c.visit.Entered.How == history.Keep || c.visit.Entered.How == history.Amend
	b.Plans = c.planTracks(s, units)
	for _, plan := range b.Plans {
		if c.adopt(plan, found); plan.Adopted && !logged.Ours && b.MustChange {
			b.Autonomy = strings.ToLower(c.State.Get("Construction Autonomy Mode"))
		}
	}
	if b.PerUnit && b.MustChange {
		plan, _ := c.Read(c.engine.artifactPath(boltPlan, ""))
		b.Skeleton = swarm.Skeleton(units, []byte(plan))
	}
	if err := c.takeSource(b); err != nil {
		return err
	}
	rules := 0
	for _, section := range c.engine.rules(c.row.Phase) {
		rules += strings.Count("\n"+section.Text, "\n- ")
	}
	c.note(audit.New(audit.GuardrailLoaded).With("Scope", c.row.Phase).With("Path", c.SpaceDir()+"/memory").With("Rule count", strconv.Itoa(rules)), history.Fact{Begun: b})
	return nil
}

func (c *change) planTracks(s *pack.Stage, units []swarm.Unit) (plans []*history.TrackPlan) {
	prints := &status.Fingerprints{Record: c.Record}
	for _, unit := range units {
		plan := &history.TrackPlan{Unit: unit, Dir: c.StageDir(c.row, unit.Name), Reads: c.engine.reads(s, unit.Name, prints)}
		plan.Owed, plan.Optional = s.Artifacts(unit.Kind)
		plans = append(plans, plan)
	}
	return plans
}

// outline is the part of a visit's plan that comes from the pack.
func (e *Engine) outline(row state.Row, s *pack.Stage, tracks ...*history.TrackPlan) *history.Begun {
	return &history.Begun{
		Cast: s.Cast(), Dir: e.OwnDir(row), Conditional: s.Conditional(), PerUnit: s.PerUnit(),
		MustChange: s.WorkspaceRequires, MayChange: s.WorkspaceRequires || *s.WritesSource, Plans: tracks,
	}
}

// adopt takes over a track's existing files. Unless found is set, it does so only for work that the original finished.
func (c *change) adopt(plan *history.TrackPlan, found bool) {
	logged := c.Ledger.Stage(c.row.Slug)
	done := logged.DoneUnits[plan.Name]
	if !found && !done && logged.Ours {
		return
	}
	if done {
		// A later release of the original gives its artifacts other names.
		plan.Owed, plan.Optional = nil, nil
		for _, file := range c.Artifacts(plan.Dir) {
			plan.Owed = append(plan.Owed, path.Base(file))
		}
	}
	files, whole, verdict := map[string]string{}, true, logged.Verdicts[plan.Name]
	for i, name := range slices.Concat(plan.Owed, plan.Optional) {
		content, exists := c.Read(plan.Dir + "/" + name)
		if whole = whole && (exists || i >= len(plan.Owed)); exists {
			files[plan.Dir+"/"+name], verdict = content, cmp.Or(edits.Verdict(content), verdict)
		}
	}
	if plan.Adopted = done || len(files) > 0 && (found || whole); !plan.Adopted {
		return
	}
	if plan.Files = files; verdict != "" || done {
		plan.Review = &topology.Report{Verdict: verdict}
	}
}

// unitsOf returns the units of a per-unit stage. Any other stage, and a workflow with no graph, has one without a name.
func (e *Engine) unitsOf(s *pack.Stage) ([]swarm.Unit, error) {
	if !s.PerUnit() {
		return []swarm.Unit{{}}, nil
	}
	file := e.artifactPath(unitGraph, "")
	graph, exists := e.record.Read(file)
	if !exists {
		return []swarm.Unit{{}}, nil
	}
	units, err := swarm.Parse([]byte(graph))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return units, nil
}

// artifactPath is where an artifact of a completed stage belongs, or "".
func (e *Engine) artifactPath(artifact, unit string) string {
	producer := e.pack.Producer(artifact)
	if producer == nil {
		return ""
	}
	row, _ := e.record.State.Row(producer.Slug)
	if row.Mark != state.Completed && row.Slug != record.CodeKnowledge {
		return ""
	}
	if !producer.PerUnit() {
		unit = ""
	}
	return e.StageDir(row, unit) + "/" + pack.FileName(artifact)
}

// reads returns the fingerprint of each input of a stage that exists.
func (e *Engine) reads(s *pack.Stage, unit string, prints *status.Fingerprints) map[string]string {
	reads := map[string]string{}
	for _, input := range s.Consumes {
		for _, file := range e.inputFiles(input.Artifact, unit) {
			reads[file] = prints.Of(file)
		}
	}
	return reads
}

// inputFiles lists what exists of an artifact. Outside a unit, that means that of every unit.
func (e *Engine) inputFiles(artifact, unit string) (files []string) {
	units := []string{unit}
	if producer := e.pack.Producer(artifact); unit == "" && producer != nil && producer.PerUnit() {
		units = append(units, e.record.Units(producer.Phase)...)
	}
	for _, unit := range units {
		if file := e.artifactPath(artifact, unit); file != "" && stamp.Of(e.Abs(file)).Exists() {
			files = append(files, file)
		}
	}
	return files
}
