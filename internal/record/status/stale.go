package status

import (
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/edits"
)

// Stale is a completed stage whose inputs have changed since.
type Stale struct {
	Stage   string   `json:"stage"`
	Units   []string `json:"units,omitempty"`
	Changed []string `json:"changed"`
	// Queued is true if an amendment under way will revise it.
	Queued bool `json:"queued,omitempty"`
}

// StaleStages compares what each completed stage read with the files as they are now.
func StaleStages(r *record.Record) []Stale {
	var all []Stale
	now := Fingerprints{Record: r}
	for _, row := range r.State.Rows() {
		name := r.Ledger.Stage(row.Slug).Approval
		if row.Mark != state.Completed || name == "" {
			continue
		}
		// A lost file of a finished stage must not stop the workflow. `doctor` names it.
		fact, err := r.Fact(name)
		if err != nil || fact.Approved == nil {
			continue
		}
		stale := Stale{Stage: row.Slug}
		for _, unit := range slices.Sorted(maps.Keys(fact.Approved.Reads)) {
			changed := now.Changed(fact.Approved.Reads[unit])
			if stale.Changed = append(stale.Changed, changed...); changed != nil && unit != "" {
				stale.Units = append(stale.Units, unit)
			}
		}
		if stale.Changed = slices.Compact(slices.Sorted(slices.Values(stale.Changed))); stale.Changed != nil {
			all = append(all, stale)
		}
	}
	return all
}

// Fingerprints identifies artifacts as they are now, and reads each once.
type Fingerprints struct {
	Record *record.Record
	known  map[string]string
}

// Of returns a file's fingerprint.
func (f *Fingerprints) Of(file string) string {
	if f.known == nil {
		f.known = map[string]string{}
	}
	if f.known[file] == "" {
		content, _ := f.Record.Read(file)
		f.known[file] = edits.Fingerprint(content)
	}
	return f.known[file]
}

// Changed returns the files whose fingerprints are no longer those given.
func (f *Fingerprints) Changed(then map[string]string) (changed []string) {
	for _, file := range slices.Sorted(maps.Keys(then)) {
		if f.Of(file) != then[file] {
			changed = append(changed, file)
		}
	}
	return changed
}
