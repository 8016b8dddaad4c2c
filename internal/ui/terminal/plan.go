package terminal

import (
	"fmt"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/stats"
)

// Plan shows the stages that lie ahead, and what they take.
func (s *Screen) Plan(plan []lifecycle.Planned, past stats.Experience) {
	s.Line(Faint, fmt.Sprintf("  %-26s %-9s %5s  %s", "stage", "mode", "steps", "lead"))
	for _, stage := range plan {
		line := fmt.Sprintf("  %-26s %-9s %5d  %s", stage.Slug, stage.Cast.Mode, stage.Delegations, stage.Cast.Lead)
		if stage.PerUnit {
			line += ", for each unit"
		}
		s.Line(Plain, line)
	}
	calls, usd := effortOf(plan, past)
	cost := "No earlier intent says what that costs."
	if usd > 0 {
		cost = fmt.Sprintf("By this project's earlier intents, that costs about $%.2f.", usd)
	}
	s.Prose(Plain, "", fmt.Sprintf("%s after initialization, each with its gate, and %s if each runs from its start. "+
		"Dissents, revisions and further units add more; skipped stages take none. %s",
		text.Count(len(plan), "stage"), text.Count(calls, "delegation"), cost))
}

// Size sums a plan up in a few words.
func Size(plan []lifecycle.Planned, past stats.Experience) string {
	calls, usd := effortOf(plan, past)
	size := text.Count(calls, "call") + ", " + text.Count(len(plan), "gate")
	if usd > 0 {
		size += fmt.Sprintf(", about $%.2f", usd)
	}
	return size
}

func effortOf(plan []lifecycle.Planned, past stats.Experience) (calls int, usd float64) {
	for _, stage := range plan {
		calls += stage.Delegations
		usd += past.Likely(stage.Slug, stage.Delegations)
	}
	return calls, usd
}

// Offer writes a prompt, and leaves the cursor after it.
func (s *Screen) Offer(prompt string) {
	_, _ = fmt.Fprint(s.out, s.paint(Bold, text.Visible(prompt))) // The read that follows notices a closed terminal.
}
