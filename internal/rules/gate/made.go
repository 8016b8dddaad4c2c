package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// StepSummary is what one step has said of itself.
type StepSummary struct {
	Agent string        `json:"agent"`
	Step  topology.Kind `json:"step"`
	Unit  string        `json:"unit"`
	Text  string        `json:"text"`
}

// Change is a file of the source. Its status is added, modified or deleted.
type Change struct {
	Path string `json:"path"`
	// Status is added, modified or deleted.
	Status string `json:"status"`
	Unit   string `json:"unit"`
}

const (
	added    = "added"
	modified = "modified"
	deleted  = "deleted"
)

// headline says what a track has made. The first account of that may be out of date, so the latest change follows it.
func headline(t *history.Track) string {
	first, latest := t.Made()
	if latest.Summary == "" || latest.Summary == first.Summary {
		return first.Summary
	}
	return first.Summary + "\nLast changed: " + latest.Summary
}

// OtherSummaries are those of the steps that neither the gate's headline, as far as it is shown, nor a unit's holds. One of them may be a warning.
func (s *Summary) OtherSummaries(shown string) []StepSummary {
	headlines := map[string]string{"": shown}
	for _, u := range s.Units {
		if headlines[u.Name] = u.Summary; len(s.Units) == 1 {
			headlines[u.Name] = shown
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Summaries), func(step StepSummary) bool { return strings.Contains(headlines[step.Unit], step.Text) })
}

func summariesOf(t *history.Track) (summaries []StepSummary) {
	for _, r := range t.Account() {
		if r.Summary != "" {
			summaries = append(summaries, StepSummary{Agent: r.Agent, Step: r.Kind, Unit: t.Name, Text: r.Summary})
		}
	}
	return summaries
}

// changesOf sums up a track's merges, so a file that a revision has put back is no change.
func changesOf(t *history.Track) (changes []Change) {
	net := map[string]history.FileChange{}
	for _, merge := range t.Merges {
		for _, file := range merge.Files {
			if earlier, known := net[file.Path]; known {
				file.Was = earlier.Was
			}
			net[file.Path] = file
		}
	}
	for _, file := range net {
		change := Change{Path: file.Path, Status: modified, Unit: t.Name}
		switch {
		case file.Was == file.Is:
			continue
		case file.Was == "":
			change.Status = added
		case file.Is == "":
			change.Status = deleted
		}
		changes = append(changes, change)
	}
	return changes
}

func newFirst(a, b Change) int {
	order := []string{added, modified, deleted}
	return cmp.Or(slices.Index(order, a.Status)-slices.Index(order, b.Status), cmp.Compare(a.Path, b.Path))
}
