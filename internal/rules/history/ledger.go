// Package history turns a record into what has happened and what is due. It does no I/O.
//
// A [Ledger] sums up the audit of a whole intent. A [Visit] folds the facts of one stage, and its
// [Visit.Agenda] is the scheduler.
package history

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/gate"
)

// Fields that Conductor adds to audit entries, and reads back.
const (
	FactField       = "Step Record"
	VisitField      = "Visit"
	BoltField       = "Bolt slug"
	DelegationField = "Agent ID"
	TokensInField   = "Tokens In"
	TokensOutField  = "Tokens Out"
	CostField       = "Cost USD"
	QuestionField   = "Question"
	CheckField      = "Check"

	CarriedField   = "Unlanded Source"
	RemainingField = "Bolts Remaining"
	WithdrawnField = "Gate Withdrawn"
	ResetField     = "Reset"
	AmendmentField = "Amendment"
	InputsField    = "Inputs"
	UUIDField      = "Intent UUID"
	DurationField  = "Duration ms"
	CommitField    = "Commit"
	BaseField      = "Base Commit"
)

// Ledger is the sum of an intent's audit. It keeps no entry, so it stays small.
type Ledger struct {
	UUID string
	// Status is the state file's, as the audit implies it.
	Status  string
	Entries int
	// Moves counts the entries that can change what is due, which a chat's turns and sessions cannot.
	Moves int
	// Latest has the latest time, and its shard unless several share it.
	Latest   audit.Entry
	Presence gate.Presence
	Cost     Cost
	// Referee is what a person answered when asked for a check, or nil.
	Referee *Referee
	// Unlanded is code that was approved onto the branch alone: the working tree that it started from, and its tree.
	Unlanded Merge
	Branch   Branch
	// Compacted is true from a chat's compaction until its next start.
	Compacted  bool
	HadSession bool

	stages map[string]*StageLedger
}

// Branch is the commit at which Conductor last left the intent's branch, and the latest of the user's that it builds on.
type Branch struct{ Commit, Base string }

// StageLedger is the audit's word on one stage.
type StageLedger struct {
	// Mark is the checkbox that the audit implies, and Ours whether Conductor wrote the entry that set it.
	Mark state.Mark
	Ours bool
	// Facts are the files of the latest visit.
	Facts    []string
	Visits   int
	Openings int
	// Rejections are counted by Bolt, with "" for the stage's own gate.
	Rejections map[string]int
	Questions  int
	// Approval is the fact that completed the stage, if it had inputs.
	Approval string
	Cost     Cost
	// SetAside is true while an amendment of an earlier stage runs.
	SetAside bool
	// Feedback, DoneUnits and Verdicts are what the original recorded.
	Feedback  string
	DoneUnits map[string]bool
	Verdicts  map[string]string
}

// Stage returns a stage's part of the ledger.
func (l *Ledger) Stage(slug string) *StageLedger {
	if l.stages == nil {
		l.stages = map[string]*StageLedger{}
	}
	if l.stages[slug] == nil {
		l.stages[strings.Clone(slug)] = &StageLedger{Rejections: map[string]int{}, DoneUnits: map[string]bool{}, Verdicts: map[string]string{}}
	}
	return l.stages[slug]
}

var marks = map[audit.Event]state.Mark{
	audit.StageStarted: state.InProgress, audit.StageAwaitingApproval: state.Awaiting, audit.StageRevising: state.Revising,
	audit.StageCompleted: state.Completed, audit.StageSkipped: state.Skipped,
}

// Note takes the next entry, in time order, and returns the stages whose checkbox it moves.
func (l *Ledger) Note(e audit.Entry) (moved []string) {
	l.Entries++
	if e.Time.After(l.Latest.Time) {
		l.Latest = audit.Entry{Time: e.Time, Shard: e.Shard}
	} else if e.Time.Equal(l.Latest.Time) && e.Shard != l.Latest.Shard {
		l.Latest.Shard = ""
	}
	if l.Presence.Note(e); e.Event != audit.HumanTurn && !strings.HasPrefix(string(e.Event), "SESSION_") {
		l.Moves++
	}
	switch e.Event {
	case audit.SessionCompacted, audit.RecoveryCompleted:
		l.Compacted = e.Event == audit.SessionCompacted
		return nil
	case audit.SessionStarted:
		l.HadSession = true
		return nil
	case audit.WorkflowStarted:
		l.UUID, l.Status = strings.Clone(e.Get(UUIDField)), "Running"
		return nil
	case audit.WorkflowCompleted:
		l.Status = "Completed"
		return nil
	case audit.MergeDispatchReturned:
		if e.Ours() {
			l.Branch = Branch{strings.Clone(e.Get(CommitField)), strings.Clone(e.Get(BaseField))}
		}
		return nil
	case audit.StageJumped:
		l.Status = "Running"
		return l.noteJump(e)
	case audit.ArtifactCreated, audit.ArtifactUpdated, audit.HumanTurn, audit.SensorFired:
		return nil // The most frequent events say nothing that is summed here.
	}
	slug := e.Get("Stage")
	if slug == "" {
		return nil
	}
	s := l.Stage(slug)
	s.noteProgress(e)
	if !e.Ours() {
		s.noteOriginal(e)
		return nil
	}
	if fact := e.Get(FactField); fact != "" {
		s.Facts = append(s.Facts, strings.Clone(fact))
	}
	before := s.Mark
	if l.noteOurs(s, e); s.Mark != before || marks[e.Event] != 0 {
		return []string{slug}
	}
	return nil
}

func (s *StageLedger) noteProgress(e audit.Entry) {
	if mark, moves := marks[e.Event]; moves {
		s.Mark, s.Ours = mark, e.Ours()
		// Once the original has moved a stage, its files are the truth, and our facts are out of date.
		if !s.Ours || mark == state.InProgress && Entry(e.Get(VisitField)) != Resume {
			s.Facts, s.Approval = nil, ""
			s.Visits++
		}
	}
	switch e.Event {
	case audit.StageStarted:
		if s.SetAside = false; e.Get(VisitField) == "redo" {
			clear(s.DoneUnits)
		}
	case audit.StageAwaitingApproval:
		s.Openings++
	case audit.GateRejected:
		s.Rejections[e.Get(BoltField)]++
		s.Feedback = strings.Clone(e.Get("Feedback"))
	}
}

func (s *StageLedger) noteOriginal(e audit.Entry) {
	switch e.Event {
	case audit.UnitCompleted:
		s.DoneUnits[e.Get("Unit")] = true
	case audit.SwarmUnitConverged:
		s.DoneUnits[e.Get("Unit name")] = true
	case audit.ReviewCompleted:
		s.Verdicts[e.Get("Unit")] = e.Get("Verdict")
	}
}

func (l *Ledger) noteOurs(s *StageLedger, e audit.Entry) {
	switch e.Event {
	case audit.SubagentCompleted, audit.ErrorLogged:
		if e.Get(DelegationField) != "" {
			cost := CostOf(e)
			s.Cost.Add(cost)
			l.Cost.Add(cost)
		}
		if e.Get(WithdrawnField) != "" {
			s.Mark, s.Ours = state.InProgress, true
		}
	case audit.DecisionRecorded:
		if n, err := strconv.Atoi(strings.TrimPrefix(e.Get(QuestionField), "Q")); err == nil {
			s.Questions = max(s.Questions, n)
		}
	case audit.QuestionAnswered:
		if check := e.Get(CheckField); check != "" {
			l.Referee = &Referee{}
			_ = json.Unmarshal([]byte(check), l.Referee) // A damaged value means no check, which every gate then says.
		}
	case audit.GateApproved:
		l.Unlanded.From, l.Unlanded.To, _ = strings.Cut(strings.Clone(e.Get(CarriedField)), " ")
		if e.Get(RemainingField) != "" {
			s.Mark, s.Ours = state.InProgress, true
		} else if e.Get(InputsField) != "" {
			s.Approval = strings.Clone(e.Get(FactField))
		}
	}
}

func (l *Ledger) noteJump(e audit.Entry) (reset []string) {
	if !e.Ours() {
		// The original's jump resets checkboxes without saying which.
		for _, s := range l.stages {
			s.Ours = false
		}
		return nil
	}
	reset = strings.Fields(e.Get(ResetField))
	for _, slug := range reset {
		s := l.Stage(slug)
		s.Mark, s.Ours, s.SetAside = state.Pending, true, e.Get(AmendmentField) != ""
	}
	return reset
}
