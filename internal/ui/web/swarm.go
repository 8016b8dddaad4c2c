package web

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/ui/diagram"
)

const (
	// maxDrawn is the most units whose arrows can still be followed by eye.
	maxDrawn = 24
	// maxFailing is how many lines of a check's output are put first.
	maxFailing = 30
)

// swarm is the progress of a stage's units.
type swarm struct {
	Bolts []bolt
	// Groups hold them by their activities, those that need a person first.
	Groups []group
	// Only is the activity whose units alone are listed, if the person has chosen one.
	Only string
	// Troubled are those that have failed, or whose last check is red.
	Troubled []bolt
	// Baseline is set if the check is red on the code that the stage started from.
	Baseline *bolt
}

type bolt struct {
	status.Unit
	// Output is what a red check printed, and Failing are the lines of it that say what is wrong.
	Output  string
	Failing []string
}

type group struct {
	Activity string
	Bolts    []bolt
}

// swarmOf reads what a check has printed through output.
func swarmOf(v *history.Visit, now status.Standing, output func(delegation string) string) *swarm {
	s := &swarm{}
	addCheck := func(b *bolt, check *history.Checked) {
		b.Output = cmp.Or(output(check.Delegation), check.Output)
		b.Failing = text.FailingLines(b.Output, maxFailing)
		b.Reason = strings.TrimSpace(strings.Replace(b.Reason, check.Output, "", 1))
	}
	for _, t := range v.Tracks {
		b := bolt{Unit: gate.UnitOf(v, t)}
		if at := slices.IndexFunc(now.Units, func(u status.Unit) bool { return u.Name == t.Name }); at >= 0 {
			b.Unit = now.Units[at]
		}
		// A failure that has come since is the one reason.
		if check := t.Check; check != nil && !check.Green && !t.Over() && (b.State != gate.UnitFailed || strings.Contains(b.Reason, check.Output)) {
			addCheck(&b, check)
		}
		if b.State == gate.UnitFailed || b.Output != "" {
			s.Troubled = append(s.Troubled, b)
		}
		s.Bolts = append(s.Bolts, b)
	}
	for _, activity := range status.Activities {
		if alike := slices.DeleteFunc(slices.Clone(s.Bolts), func(b bolt) bool { return b.Activity != activity }); len(alike) > 0 {
			s.Groups = append(s.Groups, group{activity, alike})
		}
	}
	if v.Baseline != nil && !v.Baseline.Green {
		s.Baseline = &bolt{Unit: status.Unit{Reason: "The check `" + v.Baseline.Command + "` fails before any agent has touched the code."}}
		addCheck(s.Baseline, v.Baseline)
	}
	return s
}

// Over counts the units that need no more work.
func (s *swarm) Over() (count int) {
	for _, b := range s.Bolts {
		if b.State == gate.UnitDone || b.State == gate.UnitSkipped {
			count++
		}
	}
	return count
}

// Lists reports whether the units with an activity are among those that the person wants to see.
func (s *swarm) Lists(activity string) bool { return s == nil || s.Only == "" || s.Only == activity }

// Meaning tells apart the activities that sound alike.
func (g group) Meaning() string {
	return map[string]string{
		status.Stuck: "behind a failure", status.Blocked: "until other work has merged", status.Queued: "for a free slot", status.Asking: "for your answer",
	}[g.Activity]
}

// toneOf is an activity as the name of a class.
func toneOf(activity string) string { return strings.ReplaceAll(activity, " ", "-") }

// RedCheckIn returns a unit's Bolt if a question is about its red check, which the page can show better than the question's text does.
func (s *swarm) RedCheckIn(unit, question string) *bolt {
	if s == nil {
		return nil
	}
	if s.Baseline != nil && strings.HasPrefix(question, s.Baseline.Reason) {
		return s.Baseline
	}
	for _, b := range s.Troubled {
		if b.Name == unit && b.Output != "" && b.Reason != "" && strings.Contains(question, b.Reason) {
			return &b
		}
	}
	return nil
}

// Graph draws the units, if they are few enough.
func (s *swarm) Graph() template.HTML {
	if len(s.Bolts) < 2 || len(s.Bolts) > maxDrawn || !slices.ContainsFunc(s.Bolts, func(b bolt) bool { return len(b.DependsOn) > 0 }) {
		return ""
	}
	g := diagram.Graph{}
	for _, b := range s.Bolts {
		n := g.Node(b.Name)
		n.Label = b.Name + "\n" + b.Activity
		n.Class = toneOf(b.Activity)
		for _, dependency := range b.DependsOn {
			g.Link(g.Node(dependency), n)
		}
	}
	return template.HTML(g.SVG()) //nolint:gosec // The diagram escapes its words.
}
