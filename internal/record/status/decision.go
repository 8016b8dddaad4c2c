package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

// A Decision is something that a person has settled.
type Decision struct {
	Verb, Who, Where, Words string
	At                      time.Time
}

var verbs = map[audit.Event]string{
	audit.GateApproved: "approved", audit.GateRejected: "sent back", audit.QuestionAnswered: "answered", audit.StageSkipped: "skipped",
	audit.StageJumped: "reopened", audit.WorkflowParked: "parked", audit.WorkflowUnparked: "resumed",
}

// DecisionOf reads an entry as a decision, if it is one.
func DecisionOf(e audit.Entry) (Decision, bool) {
	d := Decision{Verb: verbs[e.Event], Who: e.Get(audit.PersonField), Where: e.Get(audit.DecidedByField), At: e.Time}
	d.Who, _, _ = strings.Cut(d.Who, " <")
	d.Words = cmp.Or(e.Words(audit.FeedbackField), e.Words(audit.AmendmentField), e.Words(audit.ReasonField), e.Words(audit.AskedField))
	switch input := e.Words(audit.InputField); {
	case e.Event == audit.QuestionAnswered:
		d.Words = e.Words("Details")
	case e.Event == audit.GateApproved && input != audit.PlainApproval:
		d.Words = input
	case e.Event == audit.StageJumped && e.Get(audit.AmendmentField) != "":
		d.Verb = "amended"
	case e.Event == audit.StageJumped && e.Ours() && d.Who+d.Where == "":
		return d, false // It follows from a round of review, or from a change of scope.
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
func (d Decision) By() (by string) {
	if d.Who != "" {
		by = "by " + d.Who
	}
	if d.Where == "page" || d.Where == "terminal" {
		return strings.TrimSpace(by + " in the " + d.Where)
	} else if d.Where != "" {
		return strings.TrimSpace(by + " through " + d.Where)
	}
	return by
}

func (d Decision) String() string {
	return strings.TrimSpace(d.Verb + " " + d.By())
}

// Entries returns all of a record's audit, in order.
func Entries(source Source) (all []audit.Entry, err error) {
	err = source.Read(func(r *record.Record) error {
		shards, err := r.Shards()
		all = audit.Merge(shards)
		return err
	})
	return all, err
}

// Fate says who has closed a gate, given its id, or has answered a question, given as "STAGE/ID". It is empty if nobody has.
func Fate(entries []audit.Entry, id string) string {
	for _, entry := range slices.Backward(entries) {
		d, isDecision := DecisionOf(entry)
		switch {
		case !isDecision:
		case entry.Get(audit.GateField) == id:
			return fmt.Sprintf("That gate was closed: %s.", d)
		case entry.Event == audit.QuestionAnswered && entry.Get(audit.StageField)+"/"+entry.Get(audit.QuestionField) == id:
			return fmt.Sprintf("That question was %s.", d)
		}
	}
	return ""
}
