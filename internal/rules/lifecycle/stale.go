package lifecycle

import (
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
)

// Stale is a completed stage whose inputs have changed since.
type Stale struct {
	Stage   string   `json:"stage"`
	Units   []string `json:"units,omitempty"`
	Changed []string `json:"changed"`
}

// StaleStages compares what each completed stage read with the files as they are now. It needs no pack.
func StaleStages(s history.Snapshot) []Stale {
	var all []Stale
	now := edits.NewFingerprints(s.Folder)
	for _, row := range s.Plan.Rows() {
		name := s.Ledger.Stage(row.Slug).Approval
		if row.Mark != state.Completed || name == "" {
			continue
		}
		// A lost file of a finished stage must not stop the workflow. `doctor` names it.
		fact, err := s.Fact(name)
		if err != nil || fact.Approved == nil {
			continue
		}
		if stale := staleness(row.Slug, fact.Approved.Reads, now); stale.Changed != nil {
			all = append(all, stale)
		}
	}
	return all
}

func staleness(stage string, readsByUnit map[string]map[string]string, now edits.Fingerprints) Stale {
	stale := Stale{Stage: stage}
	for _, unit := range slices.Sorted(maps.Keys(readsByUnit)) {
		changed := now.Changed(readsByUnit[unit])
		stale.Changed = append(stale.Changed, changed...)
		if changed != nil && unit != "" {
			stale.Units = append(stale.Units, unit)
		}
	}
	stale.Changed = text.SortedSet(stale.Changed)
	return stale
}

// outdatedBetween finds the first completed stage between two others that an amendment leaves to be revised.
// An empty next stands for the end of the plan.
func (w Workflow) outdatedBetween(ended, next state.Row) (Stale, bool) {
	hashed := StaleStages(w.Snapshot)
	for _, row := range w.Plan.Rows()[w.Plan.Index(ended.Slug)+1:] {
		if row.Slug == next.Slug {
			break
		}
		if at := slices.IndexFunc(hashed, func(stale Stale) bool { return stale.Stage == row.Slug }); at >= 0 {
			return hashed[at], true
		}
		if changed := w.revisedInputs(row); changed != nil {
			return Stale{Stage: row.Slug, Changed: changed}, true
		}
	}
	return Stale{}, false
}

// revisedInputs is for a stage that the original completed, since that records no hashes.
// What Conductor has completed before such a stage, it has revised since.
func (w Workflow) revisedInputs(row state.Row) (changed []string) {
	s := w.Pack.Stage(row.Slug)
	if s == nil || row.Mark != state.Completed || w.Ledger.Stage(row.Slug).Ours {
		return nil
	}
	for _, input := range s.Consumes {
		if producer := w.producerOf(input.Artifact); producer != nil && w.Ledger.Stage(producer.Slug).Ours {
			changed = append(changed, w.inputFiles(input.Artifact, "")...)
		}
	}
	return changed
}
