package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// pointsOf returns the points that have met one fate. Those that the most agents have raised come first.
func pointsOf(dissents []topology.Dissent, fate topology.Fate) [][]topology.Dissent {
	points := topology.Points(slices.DeleteFunc(slices.Clone(dissents), func(d topology.Dissent) bool { return d.Outcome != fate }))
	slices.SortStableFunc(points, func(a, b []topology.Dissent) int { return len(agentsOf(b)) - len(agentsOf(a)) })
	return points
}

func agentsOf(point []topology.Dissent) (agents []string) {
	for _, d := range point {
		if !slices.Contains(agents, d.Agent) {
			agents = append(agents, d.Agent)
		}
	}
	return agents
}

// raisedBy names agents. That several have found one point unaided is the best sign that it matters.
func raisedBy(agents []string) string {
	if len(agents) == 1 {
		return agents[0]
	}
	short := make([]string, len(agents))
	for i, agent := range agents {
		short[i] = text.ShortName(agent)
	}
	return fmt.Sprintf("%d agents independently (%s)", len(agents), strings.Join(short, ", "))
}

// points quotes each in the words of its first member.
func (s *Screen) points(points [][]topology.Dissent) {
	for _, point := range points {
		d, style := point[0], Green
		if d.Outcome == topology.Maintained {
			style = Red
		}
		s.Prose(style, "  ", fmt.Sprintf("%s: %s, from %s", strings.ToUpper(string(d.Outcome)), d.ID, raisedBy(agentsOf(point))))
		s.Prose(Plain, "    > ", d.Text)
		if s.Unfolded {
			for _, same := range point[1:] {
				s.Prose(Faint, "    ", same.ID+", from "+same.Agent+":")
				s.Prose(Plain, "    > ", same.Text)
			}
		}
		s.Prose(Faint, "    ", d.Reason)
	}
}

// mostQuoted is how many withdrawn and ruled points are quoted. With more, they fold like the accepted ones.
const mostQuoted = 6

// settledDissents counts those that need no decision.
func (s *Screen) settledDissents(dissents []topology.Dissent) {
	var counts []string
	var quoted [][]topology.Dissent
	for _, fate := range []topology.Fate{topology.Withdrawn, topology.Ruled, topology.Accepted} {
		points := pointsOf(dissents, fate)
		if len(points) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", len(points), fate))
		}
		if s.Unfolded || fate != topology.Accepted && len(quoted)+len(points) <= mostQuoted {
			quoted = append(quoted, points...)
		}
	}
	if counts != nil {
		s.Heading("Settled dissents: " + strings.Join(counts, ", "))
	}
	s.points(quoted)
	if shown := len(quoted) + len(pointsOf(dissents, topology.Maintained)); shown < len(dissents) && !s.Unfolded {
		s.Prose(Faint, "  ", fmt.Sprintf("%s quotes each objection, %d in all, in its agent's own words.", unfold, len(dissents)))
	}
}
