package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/rules/history"
)

// maxMoments is how many of the latest steps and decisions the timeline shows.
const maxMoments = 500

// A decision is something that a person has settled.
type decision struct {
	Verb, Who, Where, Words string
	At                      time.Time
}

var verbs = map[audit.Event]string{
	audit.GateApproved: "approved", audit.GateRejected: "sent back", audit.QuestionAnswered: "answered", audit.StageSkipped: "skipped",
	audit.StageJumped: "reopened", audit.WorkflowParked: "parked", audit.WorkflowUnparked: "resumed",
}

func decisionOf(e audit.Entry) (decision, bool) {
	d := decision{Verb: verbs[e.Event], Who: e.Get(audit.PersonField), Where: e.Get(audit.DecidedByField), At: e.Time}
	d.Who, _, _ = strings.Cut(d.Who, " <")
	d.Words = cmp.Or(e.Words(audit.FeedbackField), e.Words(audit.AmendmentField), e.Words(audit.ReasonField), e.Words(audit.AskedField))
	switch input := e.Words(audit.InputField); {
	case e.Event == audit.QuestionAnswered:
		d.Words = e.Words("Details")
	case e.Event == audit.GateApproved && input != audit.PlainApproval:
		d.Words = input
	case e.Event == audit.StageJumped && e.Get(audit.AmendmentField) != "":
		d.Verb = "amended"
	case e.Event == audit.StageJumped && e.Get("Direction") == "forward":
		d.Verb = "jumped to"
	case e.Get(audit.AskedField) != "":
		d.Verb = "asked the lead"
	case e.Get("Archived") != "":
		d.Verb = "archived"
	case e.Event == audit.ErrorLogged && strings.HasPrefix(e.Get(audit.CommandField), "cancel "):
		step := live.Delegation{Unit: e.Get(audit.UnitField), Actor: strings.TrimPrefix(e.Get(audit.CommandField), "cancel ")}
		d.Verb, d.Words = "cancelled the step of "+step.Title(), e.Words(audit.RemarkField)
	case e.Event == audit.ScopeChanged:
		d.Verb = "changed the scope from " + e.Get("Old Scope") + " to " + e.Get("New Scope")
	}
	return d, d.Verb != ""
}

// By says who decided and where, so far as the record does.
func (d decision) By() (by string) {
	if d.Who != "" {
		by = "by " + d.Who
	}
	if d.Where == inPage.Via || d.Where == "terminal" {
		return strings.TrimSpace(by + " in the " + d.Where)
	} else if d.Where != "" {
		return strings.TrimSpace(by + " through " + d.Where)
	}
	return by
}

func (d decision) String() string {
	return strings.TrimSpace(d.Verb+" "+d.By()) + " at " + utc(d.At) + " UTC"
}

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
	all, err := entries(e)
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

func momentOf(entry audit.Entry) moment {
	m := moment{At: entry.Time, Stage: cmp.Or(entry.Get(audit.StageField), entry.Get(audit.TargetField))}
	d, isDecision := decisionOf(entry)
	switch {
	case isDecision:
		m.Kind = "decision"
		m.Title = strings.TrimSpace(d.Verb + " " + d.By())
		m.Note = d.Words
	case entry.Event == audit.DecisionRecorded && strings.HasPrefix(entry.Get("Decision"), audit.RoundBegins):
		m.Kind = "gate"
		m.Title = "a round of review begins"
		m.Note = entry.Get("Decision")
	case entry.Event == audit.HealthChecked && entry.Get("Tree") != "" && !strings.HasPrefix(entry.Get("Request"), "evidence: "):
		m.Kind = map[bool]string{true: "failed", false: "done"}[entry.Get("Details") == "red"]
		m.Title = live.Delegation{Unit: entry.Get(audit.UnitField), Actor: history.CheckActor}.Title() + ": " + entry.Get("Details")
	case entry.Event == audit.StageAwaitingApproval:
		m.Kind = "gate"
		m.Title = strings.TrimSpace("the gate opens " + entry.Get(audit.BoltField))
	case entry.Event == audit.WorktreeMerged && entry.Get(audit.CommitField) != "" && m.Stage == "":
		m.Kind = "gate"
		m.Title = entry.Get("Details")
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
