package status

import (
	"fmt"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/stats"
)

// Stats sums up some intents. One that cannot be read is left out, and named in a warning.
func Stats(intents []record.Intent) (all *stats.Stats, warnings []string) {
	all = stats.New()
	for _, intent := range intents {
		if err := addIntent(all, intent); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s is left out: %v", intent.ID(), err))
		}
	}
	return all, warnings
}

func addIntent(all *stats.Stats, intent record.Intent) error {
	r, err := record.Open(intent)
	if err != nil {
		return err
	}
	defer r.Close()
	shards, err := r.Shards()
	if err != nil {
		return err
	}
	entries := audit.Merge(shards)
	visits, err := r.Snapshot().EveryVisit(entries)
	if err == nil {
		all.Add(entries, visits)
	}
	return err
}
