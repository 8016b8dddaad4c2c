package engine

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/audit"
	"github.com/conductor/conductor/internal/edits"
	"github.com/conductor/conductor/internal/history"
	"github.com/conductor/conductor/internal/state"
	"github.com/conductor/conductor/internal/status"
)

// outdated lists, in the plan's order, the completed stages that an amendment leaves to be revised.
func (c *change) outdated() []status.Stale {
	stale := status.StaleStages(c.Record)
	// The original records no hashes. What Conductor has completed before one of its stages, it has revised since.
	for _, row := range c.State.Rows() {
		s := c.engine.pack.Stage(row.Slug)
		if s == nil || row.Mark != state.Completed || c.Ledger.Stage(row.Slug).Ours {
			continue
		}
		var changed []string
		for _, input := range s.Consumes {
			if producer := c.engine.pack.Producer(input.Artifact); producer != nil && c.Ledger.Stage(producer.Slug).Ours {
				changed = append(changed, c.engine.inputFiles(input.Artifact, "")...)
			}
		}
		if changed != nil {
			stale = append(stale, status.Stale{Stage: row.Slug, Changed: changed})
		}
	}
	slices.SortFunc(stale, func(a, b status.Stale) int { return c.State.Index(a.Stage) - c.State.Index(b.Stage) })
	return stale
}

func inputsChanged(files []string) string {
	return "These inputs have changed since this work was done. Read them again, and bring the work into line with them:\n- " + strings.Join(files, "\n- ")
}

// resume carries on with a stage that an amendment set aside, and revises what the amendment has outdated.
func (c *change) resume(row state.Row) error {
	c.startStage(row, history.Entered{How: history.Resume})
	if err := c.focus(); err != nil || c.visit.Begun == nil {
		return err
	}
	if err := c.followGraph(); err != nil {
		return err
	}
	now := status.Fingerprints{Record: c.Record}
	for _, t := range c.visit.Tracks {
		if changed := now.Changed(t.Reads); changed != nil && t.Skipped == "" && (t.Steps > 0 || t.Adopted) {
			revised := &history.Revised{Units: []string{t.Name}, Feedback: inputsChanged(changed)}
			c.note(c.entry(audit.StageRevising).With("Revision count", c.State.Get("Revision Count")).With("Feedback", revised.Feedback), history.Fact{Revised: revised})
		}
	}
	return nil
}

// followGraph replans a visit whose units have changed.
func (c *change) followGraph() error {
	s, err := c.engine.stage(c.row.Slug)
	if err != nil {
		return err
	}
	units, err := c.engine.unitsOf(s)
	if err != nil || reflect.DeepEqual(units, c.visit.Units()) {
		return err
	}
	plans, names := c.planTracks(s, units), []string{}
	for _, unit := range units {
		names = append(names, unit.Name)
	}
	c.note(c.entry(audit.DecisionRecorded).With("Decision", "Follow the amended units: "+listed(names)).With("Options", "none"), history.Fact{Replanned: plans})
	return nil
}

// skip ends the current stage with no gate. Of one that was approved before, only the amendment is given up.
func (c *change) skip(reason string, sign func(*audit.Draft) *audit.Draft) error {
	v := c.visit
	if !v.Entered.WasApproved {
		c.Log(sign(c.skipEntry(c.row, reason)))
		return c.moveOn(v.Entered.How == history.Amend)
	}
	for _, plan := range cmp.Or(v.Begun, &history.Begun{}).Plans {
		for _, file := range slices.Sorted(maps.Keys(plan.Files)) {
			t, approved := v.Track(plan.Name), plan.Files[file]
			// A file that a person has had a hand in stays as it is.
			if now, _ := c.Read(file); now != approved && edits.Same(now, t.Files[file]) && len(t.Edits) == len(v.Entered.Legacies[t.Name].Edits) {
				c.writeLogged(file, approved, "restored as it was approved")
			}
		}
	}
	c.Log(sign(c.entry(audit.StageCompleted).With("Details", "The amendment was skipped, and the earlier approval stands: "+reason).
		With("Artifacts", c.inRecord(c.StageArtifacts(c.row)))))
	return c.moveOn(true)
}
