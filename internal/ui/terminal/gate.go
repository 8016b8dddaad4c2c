package terminal

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/topology"
)

// Work shows all that a gate has to say about a stage's work.
func (s *Screen) Work(g *status.Gate) {
	if g.Summary != "" {
		s.Prose(Plain, "  ", g.Summary)
	}
	s.Prose(Faint, "  ", g.Cost.String())
	s.Heading("Artifacts")
	for i, file := range g.Artifacts {
		s.Line(Plain, fmt.Sprintf("  %d. %s", i+1, file))
	}
	s.units(g.Units)
	s.dissents(g.Dissents)
	if g.Review != nil {
		s.Heading("Review: " + g.Review.Verdict)
		s.list(Plain, g.Review.Findings)
	}
	findings := sensorFindings(g)
	if len(g.Sensors) > 0 && findings == nil {
		s.Heading("Sensors: all passed")
	}
	s.section("Questions that nobody was asked", Yellow, unaskedQuestions(g))
	s.section("Sensors (advice only)", Plain, findings)
	s.section("Changes that were dropped, since their step did not own them", Yellow, g.Dropped)
	s.section("Learnings that you can keep, with approve --keep", Plain, learnings(g))
	s.section("Notes", Yellow, g.Notes)
}

func unaskedQuestions(g *status.Gate) (lines []string) {
	for _, q := range g.Unasked {
		line := fmt.Sprintf("%s (%s assumed: %s)", q.Text, q.Agent, cmp.Or(q.Assumed, "it did not say"))
		lines = append(lines, withUnit(q.Unit, line))
	}
	return lines
}

func sensorFindings(g *status.Gate) (lines []string) {
	for _, reading := range g.Sensors {
		file := path.Base(cmp.Or(reading.Path, "source"))
		for _, finding := range reading.Findings {
			lines = append(lines, fmt.Sprintf("%s, %s: %s", reading.Sensor, file, finding))
		}
	}
	return lines
}

func learnings(g *status.Gate) (lines []string) {
	for _, l := range g.Learnings {
		line := l.ID + ": " + l.Text
		if l.Contradicts != "" {
			line += " It contradicts org.md: " + l.Contradicts
		}
		lines = append(lines, line)
	}
	return lines
}

func withUnit(unit, line string) string {
	if unit == "" {
		return line
	}
	return unit + ": " + line
}

func (s *Screen) section(title string, style Style, items []string) {
	if len(items) > 0 {
		s.Heading(title)
		s.list(style, items)
	}
}

func (s *Screen) list(style Style, items []string) {
	for _, item := range items {
		s.Prose(style, "  ", "- "+item)
	}
}

func (s *Screen) dissents(dissents []topology.Dissent) {
	if len(dissents) > 0 {
		s.Heading("Dissents")
	}
	for _, d := range dissents {
		style := Green
		if d.Outcome == topology.Maintained {
			style = Red
		}
		s.Prose(style, "  ", fmt.Sprintf("%s: %s, from %s", strings.ToUpper(string(d.Outcome)), d.ID, d.Agent))
		s.Prose(Plain, "    > ", d.Text)
		s.Prose(Faint, "    ", d.Reason)
	}
}

func (s *Screen) units(units []status.Unit) {
	if len(units) == 1 && units[0].Name == "" {
		s.Heading("Code")
	} else if len(units) > 0 {
		s.Heading("Units")
	}
	for _, u := range units {
		s.Prose(stateStyles[u.State], "  ", describeUnit(u))
		if u.Reason != "" {
			s.Prose(Plain, "    ", u.Reason)
		}
		if len(u.ChangedTests) > 0 {
			s.Prose(Yellow, "    ", "It changes existing tests, or the check itself: "+strings.Join(u.ChangedTests, ", "))
		}
	}
}

func describeUnit(u status.Unit) string {
	parts := []string{u.State}
	if u.Diffstat != "" {
		parts = append(parts, u.Diffstat)
	}
	if u.Check != "" {
		parts = append(parts, "check "+u.Check)
	}
	if u.Verdict != "" {
		parts = append(parts, "review "+u.Verdict)
	}
	if u.Attempts > 0 {
		parts = append(parts, text.Count(u.Attempts, "attempt"), text.Count(u.Dissents, "dissent"))
	}
	return withUnit(u.Name, strings.Join(parts, "; "))
}
