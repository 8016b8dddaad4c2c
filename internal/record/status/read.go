package status

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// Source is a record that is held open, such as an engine's.
type Source interface {
	Read(look func(*record.Record) error) error
	Budget() configs.Budget
}

// Read is [Of] for the record as its source has it now.
func Read(source Source) (s *Status, err error) {
	budget := source.Budget()
	err = source.Read(func(r *record.Record) error {
		s, err = Of(r, budget)
		return err
	})
	return s, err
}

// Of reads the status of a record.
func Of(r *record.Record, budget configs.Budget) (*Status, error) {
	s := &Status{
		Intent: r.Name, Record: r.Dir(), Space: r.Space,
		Status: Running, Stages: stagesOf(r), Questions: []Question{},
		Request: r.State.Request(), Scope: r.State.Get("Scope"), Depth: r.State.Get("Depth"), Cost: r.Ledger.Cost,
		Repos: r.Ledger.Repos.Members, LeftOut: r.Ledger.Repos.LeftOut, Branch: r.Ledger.Branch.Name, Archived: r.State.Archived(),
	}
	s.addLanding(r)
	shipped, _ := pull.Read(r.Folder()) // `doctor` and `ship` name a file that cannot be read.
	s.PullRequest = shipped.Next()
	s.ShippingDue = shipped.Due
	s.Ticket = shipped.Ticket
	if s.Repos != nil {
		s.PullRequests = shipped.Pulls()
	}
	for _, stale := range lifecycle.StaleStages(r.Snapshot()) {
		s.Stale = append(s.Stale, Stale{Stale: stale})
	}
	row, underWay := r.State.Current()
	if !underWay {
		if !s.HalfLanded {
			s.Status = Completed
		}
		return s, nil
	}
	if s.Archived {
		s.Status = Parked
		s.Stage = row.Slug
		return s, nil
	}
	if err := s.addCurrentStage(r, row, budget); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Status) addLanding(r *record.Record) {
	left, halfway := r.HalfLanded()
	s.HalfLanded = halfway
	if s.Repos == nil {
		return
	}
	for _, folder := range left {
		s.Unlanded = append(s.Unlanded, cmp.Or(folder, "."))
	}
}

func stagesOf(r *record.Record) (stages []Stage) {
	for _, row := range r.State.Rows() {
		stage := Stage{
			Slug: row.Slug, State: row.Mark.State(), Phase: row.Phase,
			InScope: row.Execute, Cost: r.Ledger.Stage(row.Slug).Cost,
		}
		if !row.Execute && row.Mark == state.Pending {
			stage.State = state.StageSkipped
		}
		stages = append(stages, stage)
	}
	return stages
}

// addCurrentStage fills in the stage that is under way, and what it waits for.
func (s *Status) addCurrentStage(r *record.Record, row state.Row, budget configs.Budget) error {
	visit, err := r.Visit(row.Slug)
	if err != nil {
		return err
	}
	s.Stage, s.Units = row.Slug, unitsOf(visit)
	amending := visit.Entered.How == history.Amend
	for i, stale := range s.Stale {
		s.Stale[i].Queued = amending && r.State.Index(stale.Stage) > r.State.Index(row.Slug)
	}
	for _, q := range visit.Open() {
		s.Questions = append(s.Questions, questionOf(q))
	}
	switch g := gate.Of(r.Snapshot(), row, visit); {
	case g.IsOpen():
		s.WaitingFor = ForGate
		s.Gate = g.Summary()
	case len(s.Questions) > 0 && !visit.GoesOn():
		s.WaitingFor = ForQuestions
	case s.Cost.Allowance(budget.Delegations, budget.USD) == 0:
		s.WaitingFor = ForBudget
	case record.IsDaySpent(r.Project, budget):
		s.WaitingFor = ForBudget
		s.DayCost = new(record.SpentInLastDay(r.Project))
	}
	if r.State.Parked() {
		s.Status = Parked
		markAborted(s.Units, visit)
	} else if s.WaitingFor != "" {
		s.Status = Waiting
	}
	return nil
}

// unitsOf describes the named units of a visit.
func unitsOf(v *history.Visit) []Unit {
	var units []Unit
	for _, t := range v.Tracks {
		if t.Name != "" {
			units = append(units, gate.UnitOf(v, t))
		}
	}
	return units
}

// markAborted keeps the unit whose failure parked the workflow from showing as at work.
func markAborted(units []Unit, v *history.Visit) {
	for i, u := range units {
		if v.AwaitsRetry(v.Track(u.Name)) {
			units[i].State = gate.UnitFailed
			units[i].Reason = "It is tried again when the workflow resumes."
		}
	}
}

func questionOf(q *decision.Question) Question {
	shown := Question{
		ID: q.ID, Unit: q.Unit, Text: q.Text, Options: []Option{},
		Topic: q.Topic, Agent: q.Agent, File: q.File, Objection: q.Objection, Defence: q.Defence,
		Assumed: q.Assumption(), OwnWords: q.TakesOwnWords(), Several: q.Several,
	}
	for _, member := range q.Members() {
		if q.AboutTheWork() && !slices.Contains(shown.Agents, member.Agent) {
			shown.Agents = append(shown.Agents, member.Agent)
		}
	}
	for _, same := range q.Same {
		shown.Same = append(shown.Same, Raised{ID: cmp.Or(same.Dissent, same.Ref), Agent: same.Agent, Text: same.Text, Assumed: same.Assumed})
	}
	for i, option := range q.Options {
		shown.Options = append(shown.Options, Option{questions.Letter(i), option})
	}
	return shown
}
