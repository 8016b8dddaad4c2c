package lifecycle

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/internal/rules/writes"
	"github.com/conductor/conductor/topology"
)

// TakeOverRevision turns a revision that the original left under way into an amendment of the files that exist.
func (w Workflow) TakeOverRevision(row state.Row, v *history.Visit) writes.List {
	if row.Mark != state.Revising || v.Entered.How != history.Fresh {
		return writes.List{}
	}
	const unknown = "The person asked for changes. The record does not hold their words, so ask what they want."
	entered := &history.Entered{How: history.Amend, Feedback: cmp.Or(w.Ledger.Stage(row.Slug).Feedback, unknown)}
	return writes.Note(row.Slug, audit.NewArtifactsToModify(row.Slug, w.existingArtifacts(row)), history.Fact{Entered: entered})
}

// Outline returns all of a visit's first fact but its trees and its policy. With asDone, whatever work exists is taken as done.
func (w Workflow) Outline(row state.Row, s *pack.Stage, how history.Entry, asDone bool) (*history.Begun, error) {
	units, err := w.Units(s)
	if err != nil {
		return nil, err
	}
	b := w.Sketch(row, s, units)
	b.Existing = w.brownfield()
	b.AtGate = row.Mark == state.Awaiting
	asDone = asDone || b.AtGate || how == history.Keep || how == history.Amend
	logged := w.Ledger.Stage(row.Slug)
	for _, plan := range b.Plans {
		if asDone || !logged.Ours || logged.DoneUnits[plan.Name] {
			*plan = w.adoptFiles(*plan, row, asDone)
		}
		if !plan.Adopted {
			plan.LeftOut = logged.SkippedUnits[plan.Name]
		}
		if plan.Adopted && !logged.Ours && b.MustChange {
			b.Autonomy = strings.ToLower(w.Plan.Get(history.AutonomyField))
		}
	}
	// The units of a short plan were approved as a swarm, with no walking skeleton.
	if b.Bolts() && len(units) > 1 && w.scope() == PlanScope {
		b.Autonomy = history.Autonomous
	}
	if b.Bolts() {
		b.Skeleton = swarm.Skeleton(units, []byte(w.Text(w.artifactPath(boltPlan, ""))))
	}
	return b, nil
}

// Sketch is the outline of a visit in which no work has been done.
func (w Workflow) Sketch(row state.Row, s *pack.Stage, units []swarm.Unit) *history.Begun {
	b := &history.Begun{
		Rules: history.RulesVersion, Cast: s.Cast(), Dir: w.OwnDir(row), Conditional: s.Conditional(), PerUnit: w.PerUnit(s),
		MustChange: s.WorkspaceRequires, MayChange: s.WorkspaceRequires || *s.WritesSource,
	}
	prints := edits.NewFingerprints(w.Folder)
	for _, unit := range units {
		plan := &history.TrackPlan{Unit: unit, Dir: w.DraftDir(row, unit.Name), Reads: w.Reads(s, unit.Name, prints)}
		plan.Owed, plan.Optional = s.Artifacts(unit.Kind)
		b.Plans = append(b.Plans, plan)
	}
	return b
}

// adoptFiles returns a plan that takes over the track's files: any of them with asDone, and otherwise only finished work.
func (w Workflow) adoptFiles(fresh history.TrackPlan, row state.Row, asDone bool) history.TrackPlan {
	plan, logged := fresh, w.Ledger.Stage(row.Slug)
	plan.Dir = w.StageDir(row, plan.Name)
	done := logged.DoneUnits[plan.Name]
	if done {
		// A later release of the original gives its artifacts other names.
		plan.Owed = nil
		plan.Optional = nil
		for _, file := range w.Artifacts(plan.Dir) {
			plan.Owed = append(plan.Owed, path.Base(file))
		}
	}
	files, verdict := map[string]string{}, logged.Verdicts[plan.Name]
	for _, file := range plan.Paths() {
		if content, exists := w.Read(file); exists {
			files[file] = content
			verdict = cmp.Or(edits.Verdict(content), verdict)
		}
	}
	whole := !slices.ContainsFunc(plan.OwedPaths(), func(file string) bool {
		_, exists := files[file]
		return !exists
	})
	plan.Adopted = done || len(files) > 0 && (asDone || whole)
	if !plan.Adopted {
		return fresh
	}
	plan.Files = files
	if verdict != "" || done {
		plan.Review = &topology.Report{Verdict: verdict}
	}
	return plan
}

// Begin records a visit's first fact.
func (w Workflow) Begin(row state.Row, b *history.Begun) writes.List {
	rules := 0
	for _, file := range learning.Load(w.Folder, row.Phase) {
		rules += strings.Count("\n"+file.Text, "\n- ")
	}
	return writes.Note(row.Slug, audit.NewGuardrailLoaded(row.Phase, w.MemoryDir(), rules), history.Fact{Begun: b})
}
