package web

import (
	"html/template"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/gate"
)

// findings are a gate's, with the view that gives its advice.
type findings struct {
	*status.Gate
	View *view
}

// Findings makes a gate's summary fit to show.
func (v *view) Findings(g *status.Gate) findings { return findings{g, v} }

// alike is the evidence of some units that reads the same.
type alike struct {
	evidence.Evidence
	Units []string
}

// AlikeEvidence returns the evidence with each wording once.
func (f findings) AlikeEvidence() (all []alike) {
	for _, e := range f.Evidence {
		at := slices.IndexFunc(all, func(a alike) bool { return slices.Equal(a.Sentences(), e.Sentences()) })
		if at < 0 {
			at, all = len(all), append(all, alike{Evidence: e})
		}
		if e.Unit != "" {
			all[at].Units = append(all[at].Units, e.Unit)
		}
	}
	return all
}

// SensorFindings counts those of all sensors.
func (f findings) SensorFindings() (count int) {
	for _, reading := range f.Sensors {
		count += len(reading.Findings)
	}
	return count
}

// ListsUnits reports whether the units have more to say than the totals do.
func (f findings) ListsUnits() bool {
	return len(f.Units) > 1 || slices.ContainsFunc(f.Units, func(u status.Unit) bool {
		return u.Reason != "" || len(u.ChangedTests) > 0 && !f.HasEvidence(u.Name)
	})
}

// A total is a count, in words, with the tone and any part of the page that go with it.
type total struct{ Words, Tone, Anchor string }

// Totals sum up a gate, with what the person should weigh first.
func (f findings) Totals() (totals []total) {
	add := func(count int, noun, rest, tone, anchor string) {
		if count > 0 {
			totals = append(totals, total{text.Count(count, noun) + rest, tone, anchor})
		}
	}
	units := func(is func(status.Unit) bool) int {
		return len(slices.DeleteFunc(slices.Clone(f.Units), func(u status.Unit) bool { return !is(u) }))
	}
	add(len(f.StandingProofs()), "reproduced objection", "", "failed", "proofs")
	add(f.Warnings(), "finding", " to weigh", "waiting", "evidence")
	add(f.MaintainedPoints(), "maintained dissent", "", "failed", "dissents")
	add(len(f.Unasked), "assumption", "", "waiting", "unasked")
	if len(f.Units) == 1 && f.Units[0].Check != "" {
		totals = append(totals, total{"check " + string(f.Units[0].Check), string(f.Units[0].Check), ""})
	} else if len(f.Units) > 1 {
		add(units(func(u status.Unit) bool { return u.State == gate.UnitSkipped }), "unit", " skipped", "waiting", "units")
		add(units(func(u status.Unit) bool { return u.State == gate.UnitDone }), "unit", " done", "done", "units")
		for _, result := range []gate.CheckResult{gate.CheckRed, gate.CheckFlaky, gate.CheckPending, gate.CheckGreen} {
			add(units(func(u status.Unit) bool { return u.Check == result }), "check", " "+string(result), string(result), "units")
		}
	}
	if f.Review != nil {
		totals = append(totals, total{"review " + f.Review.Verdict, f.Review.Verdict, ""})
	}
	if advice := f.SensorFindings(); advice > 0 {
		add(advice, "remark", " from sensors", "waiting", "sensors")
	} else if f.Sensors != nil {
		totals = append(totals, total{"sensors passed", "done", ""})
	}
	if len(f.Units) == 1 {
		add(f.Units[0].Revisions(), "revision", "", "", "")
	}
	return totals
}

// A long list shows its first items, and folds the rest. fold stands before each item, and unfold after them all.
func fold(index, length, shown int, noun string) template.HTML {
	if index != shown || length <= shown+1 {
		return ""
	}
	return template.HTML(`<details class="fold"><summary>` + text.Count(length-shown, "more "+noun) + "</summary>") //nolint:gosec // A template gives the noun.
}

func unfold(length, shown int) template.HTML {
	if length <= shown+1 {
		return ""
	}
	return "</details>"
}
