package terminal

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/status"
)

func (s *Screen) units(units []status.Unit, hasEvidence func(unit string) bool) {
	if len(units) == 1 && units[0].Name == "" {
		s.Heading("Code")
	} else if len(units) > 0 {
		s.Heading("Units")
	}
	for _, u := range units {
		s.Prose(styleOfUnit[u.State], "  ", describeUnit(u))
		if u.Summary != "" && len(units) > 1 {
			s.Prose(Plain, "    ", u.Summary)
		}
		if u.Reason != "" {
			s.Prose(Plain, "    ", u.Reason)
		}
		if len(u.ChangedTests) > 0 && !hasEvidence(u.Name) {
			s.Prose(Yellow, "    ", "It changes existing tests, or the check itself: "+strings.Join(u.ChangedTests, ", "))
		}
	}
}

func describeUnit(u status.Unit) string {
	parts := []string{cmp.Or(u.Activity, string(u.State))}
	if u.Why != "" {
		parts[0] += " (" + strings.TrimSuffix(u.Why, ".") + ")"
	}
	if u.Diffstat != "" {
		parts = append(parts, u.Diffstat)
	}
	if u.Check != "" {
		parts = append(parts, "check "+string(u.Check))
	}
	if u.Verdict != "" {
		parts = append(parts, "review "+u.Verdict)
	}
	if u.Attempts > 0 {
		parts = append(parts, text.Count(u.Revisions(), "revision"), text.Count(u.Dissents, "dissent"))
	}
	return withUnit(u.Name, strings.Join(parts, "; "))
}
