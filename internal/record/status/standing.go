package status

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/topology"
)

// A Standing is an intent's status, with what only this machine knows of it. Its status is nil if the record cannot be read.
type Standing struct {
	*Status
	// Stopped is why no conductor starts a step of an intent that needs nobody's decision, and what mends that.
	Stopped next.Advice
	// News is what the last look at the forge has found.
	News    next.Advice
	Running []live.Delegation
	Driven  bool
}

// StandingOf adds to a status what this machine knows, and fills in the activities of its units.
func StandingOf(intent record.Intent, s *Status) Standing {
	board, driven := live.Read(intent)
	st := Standing{Status: s, Running: board.Delegations, Driven: driven, News: live.News(intent).Read()}
	if s.Status == Running {
		st.Stopped = live.Stop(intent).Read()
	}
	for i, u := range s.Units {
		doing := st.OfUnit(u)
		s.Units[i].Activity, s.Units[i].Why = doing.Activity, doing.Why
	}
	return st
}

// Headline is the title of the ticket, or else the first line of the request.
func (s Standing) Headline() string {
	if s.Ticket != nil {
		return s.Ticket.Title
	}
	first, _, _ := strings.Cut(s.Request, "\n")
	return first
}

// State is one word for people.
func (s Standing) State() string {
	switch {
	case s.Status == nil:
		return Unreadable
	case s.Stopped.Text != "" && !s.IsAtWork():
		return Stopped
	case s.Held() != "":
		return Paused
	}
	return s.Word()
}

// IsAtWork reports whether any step is running.
func (s Standing) IsAtWork() bool {
	return slices.ContainsFunc(s.Running, func(d live.Delegation) bool { return s.OfStep(d).Activity == AtWork })
}

// Held says why no step can start, if none runs.
func (s Standing) Held() string {
	if s.Status.Status != Running || len(s.Running) == 0 || slices.ContainsFunc(s.Running, func(d live.Delegation) bool { return d.Waits == "" }) {
		return ""
	}
	return s.Running[0].Title() + " waits: " + s.Running[0].Waits + "."
}

// Call says what the person is needed for, or is empty.
func (s Standing) Call() string {
	switch {
	case s.Status == nil:
		return "its record cannot be read"
	case s.Archived || s.Status.Status == Parked:
		return ""
	case s.Stopped.Text != "" && s.IsAtWork():
		return "no new step can start"
	case s.Stopped.Text != "":
		return "the work has stopped"
	case s.Held() != "":
		return "the work cannot go on yet"
	case s.ShippingDue && s.News.Text != "":
		return "the approved code is not shipped"
	case s.WaitingFor == ForBudget:
	case s.asks(decision.Failure) != nil:
		return s.failure()
	case s.asks(decision.NoChange) != nil:
		return "the lead finds nothing to change"
	}
	return s.Need()
}

// failure names the work that has failed.
func (s Standing) failure() string {
	var units []string
	for _, q := range s.Questions {
		if q.Topic == decision.Failure && q.Unit != "" {
			units = append(units, q.Unit)
		}
	}
	if len(s.Units) < 2 || units == nil {
		return s.Stage + " has failed"
	}
	return s.Stage + " has failed for " + text.Count(len(units), "unit") + ": " + text.Clip(text.List(units), 80)
}

func (s Standing) asks(topic topology.Topic) *Question {
	if at := slices.IndexFunc(s.Questions, func(q Question) bool { return q.Topic == topic }); at >= 0 {
		return &s.Questions[at]
	}
	return nil
}

// Cause goes with the call, and names the cure.
func (s Standing) Cause() next.Advice {
	switch {
	case s.Status == nil:
		return s.Stopped
	case s.WaitingFor == ForBudget:
		return next.Advice{Text: s.Spent() + ". Raise budget in " + configs.FileName + ", and the work goes on."}
	case s.ShippingDue:
		return s.News
	case s.Stopped.Text != "":
		return s.Stopped
	}
	return next.Advice{Text: s.Held()}
}
