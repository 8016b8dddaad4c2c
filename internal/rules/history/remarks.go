package history

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
)

// Occasion is what a person was doing when they said something.
type Occasion string

// The occasions.
const (
	Approving Occasion = "approving"
	Skipping  Occasion = "skipping"
	Rejecting Occasion = "rejecting"
	Amending  Occasion = "amending"
	// Steering is an answer to one of the conductor's own questions, or a note with a cancel.
	Steering Occasion = "steering"
)

// Remark is something that a person has said beside a decision.
type Remark struct {
	Occasion Occasion
	Stage    string
	// Units are those that it was said of. None means all.
	Units []string
	Words string
}

// Binds reports whether the words hold for all later work, and not just for that which they were said of.
func (r Remark) Binds() bool { return r.Occasion == Approving || r.Occasion == Skipping }

func (l *Ledger) noteRemark(e audit.Entry) {
	r, units := Remark{Stage: e.Get(audit.StageField)}, e.Get(audit.UnitsField)
	switch e.Event {
	case audit.GateApproved:
		r.Occasion, r.Words, units = Approving, wordsOfApproval(e), e.Get(audit.BoltField)
	case audit.GateRejected:
		r.Occasion = Rejecting
		r.Words = e.Words(audit.FeedbackField)
	case audit.StageJumped:
		r.Occasion = Amending
		r.Words = e.Words(audit.AmendmentField)
		r.Stage = e.Get(audit.TargetField)
	case audit.StageSkipped, audit.StageCompleted:
		if e.Get(audit.DecidedByField) != "" {
			r.Occasion = Skipping
			r.Words = e.Words(audit.ReasonField)
		}
	default:
		r.Occasion = Steering
		r.Words = e.Words(audit.RemarkField)
		units = e.Get(audit.UnitField)
		if input := e.Words(audit.InputField); input != "" {
			r.Occasion = Approving
			r.Words = input
		}
	}
	if r.Words == "" {
		return
	}
	if units != "" {
		r.Units = strings.Split(strings.Clone(units), ", ")
	}
	r.Stage = strings.Clone(r.Stage)
	l.remarks = append(l.remarks, r)
}

// The events that can hold a person's words.
var remarkable = []audit.Event{
	audit.GateApproved, audit.GateRejected, audit.StageJumped, audit.StageSkipped, audit.StageCompleted, audit.QuestionAnswered, audit.ErrorLogged,
}

func wordsOfApproval(e audit.Entry) string {
	input := e.Words(audit.InputField)
	if input == audit.PlainApproval || input == audit.AcceptedAsIs {
		return ""
	}
	return strings.TrimPrefix(input, audit.AcceptedAsIs+": ")
}

// RemarksFor returns what a unit's work in a stage must heed, oldest first. With no unit, that is all of the stage's work.
// What was said of other work is left out, unless it follows words that bind, which it may have taken back.
func (l *Ledger) RemarksFor(stage, unit string) (remarks []Remark) {
	bound := false
	for _, r := range l.remarks {
		forUnit := unit == "" || len(r.Units) == 0 || slices.Contains(r.Units, unit)
		if r.Binds() || forUnit && (r.Stage == stage || bound && r.Occasion != Steering) {
			remarks = append(remarks, r)
		}
		bound = bound || r.Binds()
	}
	return remarks
}
