package engine

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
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
	if err := c.dropUnapproved(); err != nil {
		return err
	}
	if !c.visit.Entered.WasApproved {
		c.Log(sign(c.skipEntry(c.row, reason)))
		return c.moveOn(c.visit.Entered.How == history.Amend)
	}
	c.Log(sign(c.entry(audit.StageCompleted).With("Details", "The amendment was skipped, and the earlier approval stands: "+reason).
		Maybe("Not Restored", strings.Join(c.restoreApproved(), ", ")).With("Artifacts", c.inRecord(c.StageArtifacts(c.row)))))
	return c.moveOn(true)
}

// restoreApproved puts the artifacts back as they were before an amendment, and returns those that it leaves because a person has edited them since.
func (c *change) restoreApproved() (left []string) {
	for _, plan := range cmp.Or(c.visit.Begun, &history.Begun{}).Plans {
		t, restored := c.visit.Track(plan.Name), map[string]string{}
		since := t.Edits[len(c.visit.Entered.Legacies[t.Name].Edits):]
		for _, file := range slices.Sorted(maps.Keys(plan.Files)) {
			approved := plan.Files[file]
			edited := slices.ContainsFunc(since, func(e edits.Edit) bool { return e.Path == file && !edits.Same(e.After, approved) })
			if now, _ := c.Read(file); now == approved {
				continue
			} else if edited || !edits.Same(now, t.Files[file]) {
				left = append(left, file)
				continue
			}
			restored[file] = approved
			c.writeLogged(file, approved, "restored as it was approved")
		}
		if len(restored) > 0 {
			c.note(c.entry(audit.ArtifactReused).With("Decision", "keep").With("Artifacts", c.inRecord(slices.Sorted(maps.Keys(restored)))), history.Fact{Unit: t.Name, Restored: restored})
		}
	}
	return left
}
