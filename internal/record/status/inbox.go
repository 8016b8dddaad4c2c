package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/sourcegraph/conc/iter"
)

// Unreadable is the status of a [Row] whose record cannot be read.
const Unreadable = "unreadable"

// A Row is one intent, as the inbox lists it.
type Row struct {
	// Intent is what --intent takes.
	Intent string `json:"intent"`
	// Status is running, waiting, parked, completed or unreadable.
	Status string `json:"status"`
	// WaitingFor is gate, questions or budget, or empty.
	WaitingFor string `json:"waiting_for"`
	// Ticket is null unless the intent was started from one.
	Ticket *pull.Ticket `json:"ticket"`
	// PullRequest is null until there is one.
	PullRequest *pull.Ref `json:"pull_request"`
	// Draft is true while that holds work which nobody has approved.
	Draft bool `json:"draft,omitempty"`
	// Title is that of the ticket, or else the first line of the request.
	Title string `json:"title"`
	Scope string `json:"scope"`
	// Stage is the slug of the current stage.
	Stage string `json:"stage"`
	// Gate is the id of the open gate.
	Gate string `json:"gate,omitempty"`
	// Needs says what a person is needed for.
	Needs string `json:"needs,omitempty"`
	// Note says why, or what else they should know first.
	Note string `json:"note,omitempty"`
	// Size is that of the code at the latest gate which had any.
	Size code.Size `json:"size"`
	// Evidence sums up in a few words what is known of that code.
	Evidence string       `json:"evidence"`
	Cost     history.Cost `json:"cost"`
	// Began is when the intent was started.
	Began time.Time `json:"began"`
	// Archived is true for an intent that was set aside.
	Archived bool `json:"archived,omitempty"`

	Of     record.Intent `json:"-"`
	State  string        `json:"-"`
	Stages []Stage       `json:"-"`
	// Steps are those that the note advises.
	Steps []next.Step `json:"-"`
	// NeedID differs for each thing that a person can be needed for.
	NeedID string `json:"-"`
}

// Inbox reads a row for each of some intents. Those that need a person come first, the oldest on top. Then come those at work and
// the rest, the newest on top.
func Inbox(intents []record.Intent, budget configs.Budget) []Row {
	rows := iter.Map(intents, func(intent *record.Intent) Row { return ReadRow(*intent, budget) })
	slices.SortStableFunc(rows, func(a, b Row) int {
		if a.Needs != "" && b.Needs != "" {
			return a.compareAge(b)
		}
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), b.compareAge(a))
	})
	return rows
}

// compareAge goes by the tickets among intents of the same second.
func (r Row) compareAge(other Row) int {
	none := &pull.Ticket{}
	return cmp.Or(r.Began.Compare(other.Began), cmp.Compare(cmp.Or(r.Ticket, none).Number, cmp.Or(other.Ticket, none).Number))
}

func (r Row) rank() int {
	return slices.Index([]bool{r.Needs != "", r.Status == Running, !r.Archived && r.Status == Parked, r.hasOpenRequest(), !r.Archived, true}, true)
}

func (r Row) hasOpenRequest() bool {
	return !r.Archived && r.PullRequest != nil && r.PullRequest.State == pull.Open
}

// ReadRow reads one intent for the inbox.
func ReadRow(intent record.Intent, budget configs.Budget) Row {
	row, err := readRow(intent, budget)
	if err != nil {
		why := next.Of(err)
		row = Row{Status: Unreadable, State: Unreadable, Title: intent.ID(), Needs: Standing{}.Call(), Note: why.Text, Steps: why.Steps, NeedID: Unreadable}
	}
	row.Intent, row.Of = intent.ID(), intent
	return row
}

func readRow(intent record.Intent, budget configs.Budget) (Row, error) {
	r, err := record.Open(intent)
	if err != nil {
		return Row{}, err
	}
	defer r.Close()
	now, err := Of(r, budget)
	if err != nil {
		return Row{}, err
	}
	s := StandingOf(intent, now)
	shipped, _ := intent.Shipping() // `doctor` and `ship` name a file that cannot be read.
	row := Row{
		Status: now.Status, WaitingFor: s.WaitingFor, Ticket: s.Ticket, PullRequest: s.PullRequest, Title: s.Headline(), Scope: s.Scope, Stage: s.Stage,
		Needs: s.Call(), Size: r.Ledger.Size, Evidence: r.Ledger.Evidence, Cost: s.Cost, Began: time.Unix(0, r.Ledger.Began).UTC(), Archived: s.Archived,
		State: s.State(), Stages: s.Stages,
	}
	_, isShown := shipped.ShownGate()
	row.Draft = isShown && row.hasOpenRequest()
	if s.asks(decision.Failure) != nil { // That of an earlier gate would mislead.
		row.Evidence = ""
	}
	if s.Archived {
		row.Stage = ""
	}
	if s.Gate != nil {
		row.Gate = s.Gate.ID
		if err := row.addGate(r); err != nil {
			return row, err
		}
	}
	if row.Needs != "" {
		note := noteOn(s, shipped)
		row.Note, row.Steps, row.NeedID = note.Text, note.Steps, cmp.Or(now.NeedID(), row.Needs)
	}
	return row, nil
}

// addGate takes the evidence as it is now, since a check may have run while the gate was open.
func (r *Row) addGate(from *record.Record) error {
	current, _ := from.State.Current()
	visit, err := from.Visit(current.Slug)
	if err == nil && !visit.Landing().Empty() {
		r.Evidence = gate.Of(from.Snapshot(), current, visit).InBrief()
	}
	return err
}

func noteOn(s Standing, shipped pull.Shipping) next.Advice {
	if cause := s.Cause(); cause.Text != "" {
		return cause
	}
	if len(s.Questions) > 0 {
		q := cmp.Or(s.asks(decision.Failure), s.asks(decision.NoChange), &s.Questions[0])
		return next.Advice{Text: text.Clip(text.Squeeze(decision.Gist(q.Topic, q.Text)), 200)}
	}
	var notes []string
	if shipped.Withheld != "" {
		notes = append(notes, "It waits here, since "+shipped.Withheld)
	}
	for _, clash := range shipped.Clashes {
		notes = append(notes, shipping.DescribeClash(clash))
	}
	if shipped.Later != "" {
		notes = append(notes, "The ticket has changed since it was taken.")
	}
	note := next.Advice{Text: strings.Join(notes, " ")}
	if s.News.IsProblem {
		note.Add(s.News)
	}
	return note
}

// Name is the ticket and its title, or else the title alone.
func (r Row) Name() string {
	if r.Ticket == nil {
		return r.Title
	}
	return r.Ticket.Name() + " " + r.Title
}

// Facts are the size of the change, its evidence, its pull request, its cost and its age at some time, each in a few words.
func (r Row) Facts(now time.Time) []string {
	if r.Status == Unreadable {
		return nil
	}
	facts := []string{r.Size.String(), r.Evidence, r.request(), r.Cost.Brief(), age(now.Sub(r.Began))}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

func (r Row) request() string {
	switch request := r.PullRequest; {
	case request == nil:
		return ""
	case r.Draft:
		return fmt.Sprint("draft pull request ", request.Number)
	default:
		return fmt.Sprint("pull request ", request.Number, ", ", request.State)
	}
}

func age(d time.Duration) string {
	switch {
	case d < time.Hour:
		return text.Count(max(int(d.Minutes()), 0), "minute") + " old"
	case d < 2*record.Day:
		return text.Count(int(d.Hours()), "hour") + " old"
	}
	return text.Count(int(d/record.Day), "day") + " old"
}

// Tally sums up some rows in a sentence.
func Tally(rows []Row) string {
	var kinds []string
	counts := map[string]int{}
	for _, r := range rows {
		kind := r.kind()
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	for i, kind := range kinds {
		kinds[i] = fmt.Sprint(counts[kind], " ", kind)
	}
	return text.Count(len(rows), "ticket") + ": " + text.List(kinds)
}

func (r Row) kind() string {
	switch {
	case r.Gate != "" && r.Draft:
		return "to review on the forge"
	case r.Gate != "":
		return "at a gate"
	case r.WaitingFor == ForQuestions:
		return "with a question"
	case r.WaitingFor == ForBudget:
		return "out of budget"
	case r.Status == Completed && r.Needs != "":
		return "not shipped"
	}
	return r.State
}
