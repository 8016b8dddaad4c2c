package history

import (
	"slices"

	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/topology"
)

// Reported is what one step has said of itself.
type Reported struct {
	Taken
	Summary, Verdict string
	Findings         []string
	// Changed is true if the step has changed an artifact or the source, and Planned if it could only plan.
	Changed, Planned bool
	// isReplaced is true for a step on an attempt whose place another has taken.
	isReplaced bool
}

// Account returns the reports that bear on the work as it is now.
func (t *Track) Account() []Reported {
	return slices.DeleteFunc(slices.Clone(t.Reports), func(r Reported) bool { return r.isReplaced })
}

func (t *Track) noteReport(a *Accepted, planned bool) {
	t.Reports = append(t.Reports, Reported{
		Taken: Taken{a.Kind, a.Agent}, Summary: a.Report.Summary, Verdict: a.Report.Verdict, Findings: a.Report.Findings,
		Changed: t.ChangedBy(a), Planned: planned,
	})
}

// ChangedBy reports whether a step that is not folded in yet changes the source or an artifact. The person's edits are not its doing.
func (t *Track) ChangedBy(a *Accepted) bool {
	given := func(file string) string {
		for _, edit := range slices.Backward(a.Edits) {
			if edit.Path == file {
				return edit.After
			}
		}
		return t.Files[file]
	}
	for file, content := range a.Files {
		if a.Kind.WritesArtifacts() && !edits.Same(content, given(file)) {
			return true
		}
	}
	return a.Tree != ""
}

// Made returns the step that says what the track has made, and the latest that has changed it since. Either may say nothing.
func (t *Track) Made() (first, latest Reported) {
	for _, r := range t.Account() {
		switch {
		case r.Summary == "" || !r.Kind.WritesArtifacts():
		case r.Changed && (r.Kind == topology.Draft || !first.Changed), first.Summary == "":
			first = r
			latest = Reported{}
		case r.Changed:
			latest = r
		}
	}
	return first, latest
}

// Findings returns what the latest review found and no proof has settled, even if that was in an earlier visit.
func (v *Visit) Findings(t *Track) []string {
	if review, _ := t.Ensemble.Review(); review != nil && t.Reviews > 0 {
		return t.Ensemble.Opinions()
	}
	return v.Entered.Legacies[t.Name].Findings
}

// ReviewAnswered reports whether the lead has worked since the latest review.
func (t *Track) ReviewAnswered() bool {
	for _, r := range slices.Backward(t.Reports) {
		if r.Kind == topology.Review || r.Kind.WritesArtifacts() {
			return r.Kind != topology.Review
		}
	}
	return false
}
