package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/history"
)

// maxMoments is how many of the latest steps and decisions the timeline shows.
const maxMoments = 500

// A moment is a step that has ended, a gate that has opened, or a decision.
type moment struct {
	At                       time.Time
	Stage, Kind, Title, Note string
	// Delegation has a transcript. Width is the step's share of the longest one's time, in per cent.
	Delegation string
	Took       time.Duration
	Width      float64
}

// fillTimeline keeps the audit's order, which is the true one. Its times count only whole seconds.
func fillTimeline(v *view, e *app.Intent, _ *http.Request) error {
	all, err := e.Entries()
	var moments []moment
	for _, entry := range all {
		if m := momentOf(entry); m.Kind != "" {
			moments = append(moments, m)
		}
	}
	v.Name = "timeline"
	v.Title = "Timeline"
	v.Timeline = moments[max(len(moments)-maxMoments, 0):]
	if len(moments) > 0 {
		longest := slices.MaxFunc(v.Timeline, func(a, b moment) int { return cmp.Compare(a.Took, b.Took) }).Took
		for i, m := range v.Timeline {
			v.Timeline[i].Width = max(100*float64(m.Took)/float64(max(longest, 1)), 2)
		}
	}
	return err
}

// isShipping reports whether an entry tells of approved code that was committed or pushed.
func isShipping(entry audit.Entry) bool {
	return entry.Event == audit.WorktreeMerged && entry.Get(audit.CommitField) != "" && entry.Get(audit.StageField) == ""
}

func momentOf(entry audit.Entry) moment {
	m := moment{At: entry.Time, Stage: cmp.Or(entry.Get(audit.StageField), entry.Get(audit.TargetField))}
	d, isDecision := status.DecisionOf(entry)
	switch {
	case isDecision:
		m.Kind = "decision"
		m.Title = strings.TrimSpace(d.Verb + " " + d.By())
		m.Note = d.Words
	case entry.Event == audit.DecisionRecorded && strings.HasPrefix(entry.Get("Decision"), audit.RoundBegins):
		m.Kind = "gate"
		m.Title = "a round of review begins"
		m.Note = "From " + strings.TrimPrefix(entry.Get("Decision"), audit.RoundBegins)
	case entry.Event == audit.HealthChecked && entry.Get("Tree") != "" && !strings.HasPrefix(entry.Get("Request"), "evidence: "):
		m.Kind = map[bool]string{true: "failed", false: "done"}[entry.Get("Details") == "red"]
		m.Title = live.Delegation{Unit: entry.Get(audit.UnitField), Actor: history.CheckActor}.Title() + ": " + entry.Get("Details")
	case entry.Event == audit.StageAwaitingApproval:
		m.Kind = "gate"
		m.Title = strings.TrimSpace("the gate opens " + entry.Get(audit.BoltField))
	case isShipping(entry):
		m.Kind = "gate"
		m.Title = entry.Get("Details")
		m.Note = "The branch " + entry.Get(audit.BranchField) + " is at " + fmt.Sprintf("%.12s", entry.Get(audit.CommitField)) + "."
	case entry.Ours() && entry.Get(audit.DelegationField) != "" && entry.Get("Step") != "":
		milliseconds, _ := strconv.Atoi(entry.Get(audit.DurationField))
		m.Kind = "done"
		m.Title = live.Delegation{Unit: entry.Get(audit.UnitField), Actor: entry.Actor(), Step: entry.Get("Step")}.Title()
		m.Note = entry.Words("Message")
		m.Delegation = entry.Get(audit.DelegationField)
		m.Took = (time.Duration(milliseconds) * time.Millisecond).Round(100 * time.Millisecond)
		if entry.Event == audit.ErrorLogged {
			m.Kind = "failed"
			m.Title = m.Title + " has failed"
			m.Note = entry.Words("Error")
		}
	}
	return m
}
