package status

import (
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
)

// Leaves lists what remains of an intent that is set aside.
func Leaves(r *record.Record) []string {
	left := []string{"its record, in " + r.Dir()}
	if n := len(r.Ledger.Landings); n > 0 {
		left = append(left, "the code of "+text.Count(n, "landing")+" in your working tree, which `conductor undo-landing --intent "+r.ID()+"` takes back")
	}
	if branch := r.Ledger.Branch.Name; branch != "" {
		left = append(left, "the branch "+branch+", with all code that was merged, approved or not")
	}
	shipped, _ := r.Shipping()
	for _, open := range shipped.OpenPulls() {
		left = append(left, "the pull request "+open.URL+", which stays open and is no longer followed")
	}
	row, underWay := r.State.Current()
	if !underWay {
		return left
	}
	left = append(left, "the stage "+row.Slug+", unfinished")
	if v, err := r.Visit(row.Slug); err == nil {
		for _, t := range v.Tracks {
			if !t.Finished && t.Changed() {
				left = append(left, "the branch "+r.Snapshot().Branches().Work(t.Name)+", with code that was not merged")
			}
		}
	}
	return left
}
