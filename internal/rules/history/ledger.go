// Package history turns a record into what has happened and what is due. It does no I/O.
//
// A [Ledger] sums up the audit of a whole intent. A [Visit] folds the facts of one stage, and its
// [Visit.Agenda] is the scheduler.
package history

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/presence"
)

// Ledger is the sum of an intent's audit. It keeps no entry, so it stays small.
type Ledger struct {
	UUID  string
	Repos layout.Repos
	// Status is the state file's, as the audit implies it.
	Status  string
	Entries int
	// Began is the time of the first entry, in nanoseconds of Unix time.
	Began int64
	// Moves counts the entries that can change what is due, which a chat's turns and sessions cannot.
	Moves int
	// Latest has the latest time, and its shard unless several share it.
	Latest audit.Entry
	Turns  presence.Turns
	Cost   Cost
	// Referee is what a person answered when asked for a check, or nil.
	Referee *decision.CheckConfig
	// Starts has the commit that the work builds on in each repository, by its folder. It is nil for work on the working tree.
	Starts map[string]string
	// Size and Evidence sum up the code of the latest gate that had any.
	Size     code.Size
	Evidence string
	// Unlanded is code that was approved onto the branch alone: from the checkout that it started from, to the approved tree.
	Unlanded code.Change
	Branch   Branch
	// Landings are those that can be undone, the latest last. TreesKept counts them all, and each undoing too.
	Landings  []Landing
	TreesKept int
	// Compacted is true from a chat's compaction until its next start.
	Compacted  bool
	HadSession bool

	remarks []Remark
	stages  map[string]*StageLedger
	visits  map[string]*folded
}

// Branch is the intent's, with the commit at which Conductor last left it, and the latest of the user's that it builds on.
type Branch struct{ Name, Commit, Base string }

// Of returns the names of an intent's branches. They are its own name, unless another intent had taken that.
func (b Branch) Of(intent layout.Paths) code.Branches {
	if b.Name == "" {
		return code.BranchesOf(intent.ID())
	}
	return code.Named(b.Name)
}

// StageLedger is the audit's word on one stage.
type StageLedger struct {
	// Mark is the checkbox that the audit implies, and Ours whether Conductor wrote the entry that set it.
	Mark state.Mark
	Ours bool
	// Since is when the latest visit started, in nanoseconds of Unix time.
	Since int64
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
	// Disagreement is set while two clones disagree on a gate of the stage.
	Disagreement *Disagreement
	// Feedback, DoneUnits, SkippedUnits with their reasons, and Verdicts are what the original recorded.
	Feedback     string
	DoneUnits    map[string]bool
	SkippedUnits map[string]string
	Verdicts     map[string]string

	decided map[string]Decided // By the gate's id.
	shard   string             // The shard that holds the stage's latest entry.
	// shared is true once several clones have worked on the stage.
	shared bool
}

// Stage returns a stage's part of the ledger.
func (l *Ledger) Stage(slug string) *StageLedger {
	if l.stages == nil {
		l.stages = map[string]*StageLedger{}
	}
	if l.stages[slug] == nil {
		l.stages[strings.Clone(slug)] = &StageLedger{
			Rejections: map[string]int{}, DoneUnits: map[string]bool{}, SkippedUnits: map[string]string{}, Verdicts: map[string]string{},
		}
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
	l.Began = cmp.Or(l.Began, e.Time.UnixNano())
	if e.Time.After(l.Latest.Time) {
		l.Latest = audit.Entry{Time: e.Time, Shard: e.Shard}
	} else if e.Time.Equal(l.Latest.Time) && e.Shard != l.Latest.Shard {
		l.Latest.Shard = ""
	}
	l.Turns.Note(e)
	if e.Event != audit.HumanTurn && !strings.HasPrefix(string(e.Event), "SESSION_") {
		l.Moves++
	}
	if slices.Contains(remarkable, e.Event) && e.Ours() {
		l.noteRemark(e)
	}
	switch e.Event {
	case audit.SessionCompacted, audit.RecoveryCompleted:
		l.Compacted = e.Event == audit.SessionCompacted
		return nil
	case audit.SessionStarted:
		l.HadSession = true
		return nil
	case audit.WorkflowStarted:
		l.UUID = strings.Clone(e.Get(audit.UUIDField))
		l.Status = "Running"
		l.Repos = reposOf(e)
		return nil
	case audit.WorkflowCompleted:
		l.Status = "Completed"
		return nil
	case audit.MergeDispatchReturned:
		if e.Ours() {
			l.Branch = Branch{
				Name: strings.Clone(e.Get(audit.BranchField)), Commit: strings.Clone(e.Get(audit.CommitField)),
				Base: strings.Clone(e.Get(audit.BaseField)),
			}
		}
		return nil
	case audit.WorktreeDiscarded:
		l.noteUndo(e)
	case audit.GateApproved, audit.GateRejected, audit.StageSkipped, audit.StageCompleted:
		l.noteSettlement(e)
	case audit.StageJumped:
		l.Status = "Running"
		l.noteSettlement(e)
		return l.noteJump(e)
	case audit.ArtifactCreated, audit.ArtifactUpdated, audit.HumanTurn, audit.SensorFired:
		return nil // The most frequent events say nothing that is summed here.
	}
	slug := e.Get(audit.StageField)
	if slug == "" {
		return nil
	}
	s := l.Stage(slug)
	s.noteShard(e.Shard)
	s.noteProgress(e)
	if !e.Ours() {
		s.noteOriginal(e)
		return nil
	}
	if fact := e.Get(audit.FactField); fact != "" {
		s.Facts = append(s.Facts, strings.Clone(fact))
	}
	before := s.Mark
	l.noteOurs(s, e)
	s.noteDecision(e)
	s.holdDisagreed()
	if s.Mark != before || marks[e.Event] != 0 {
		return []string{slug}
	}
	return nil
}

func reposOf(started audit.Entry) layout.Repos {
	folders := func(field string) (named []string) {
		for folder := range strings.SplitSeq(strings.Clone(started.Get(field)), ",") {
			folder = strings.TrimSpace(folder)
			if folder != "" {
				named = append(named, folder)
			}
		}
		return named
	}
	return layout.Repos{Members: folders(audit.ReposField), LeftOut: folders(audit.LeftOutField), OwnStudy: strings.Clone(started.Get(audit.OwnStudyField))}
}

func (s *StageLedger) noteShard(shard string) {
	s.shared = s.shared || s.shard != "" && s.shard != shard
	s.shard = shard
}

func (s *StageLedger) noteProgress(e audit.Entry) {
	if mark, moves := marks[e.Event]; moves {
		s.Mark = mark
		s.Ours = e.Ours()
		// Once the original has moved a stage, its files are the truth, and our facts are out of date.
		if !s.Ours || mark == state.InProgress && Entry(e.Get(audit.VisitField)) != Resume {
			s.Facts = nil
			s.Approval = ""
			s.Visits++
			s.Since = e.Time.UnixNano()
		}
	}
	switch e.Event {
	case audit.StageStarted:
		s.SetAside = false
		if e.Get(audit.VisitField) == Redo {
			clear(s.DoneUnits)
			clear(s.SkippedUnits)
		}
	case audit.StageAwaitingApproval:
		s.Openings++
	case audit.GateRejected:
		s.Rejections[e.Get(audit.BoltField)]++
		s.Feedback = strings.Clone(e.Get(audit.FeedbackField))
	}
}

func (s *StageLedger) noteOriginal(e audit.Entry) {
	switch e.Event {
	case audit.UnitSkipped:
		s.SkippedUnits[strings.Clone(e.Get(audit.UnitField))] = strings.TrimSpace("The original has skipped it. " + e.Get(audit.ReasonField))
	case audit.UnitStarted:
		delete(s.SkippedUnits, e.Get(audit.UnitField))
	case audit.UnitCompleted:
		s.DoneUnits[e.Get(audit.UnitField)] = true
		delete(s.SkippedUnits, e.Get(audit.UnitField))
	case audit.SwarmUnitConverged:
		s.DoneUnits[e.Get(audit.UnitNameField)] = true
	case audit.ReviewCompleted:
		s.Verdicts[e.Get(audit.UnitField)] = e.Get(audit.VerdictField)
	}
}

func (l *Ledger) noteOurs(s *StageLedger, e audit.Entry) {
	switch e.Event {
	case audit.SubagentCompleted, audit.ErrorLogged:
		if HasCost(e) {
			cost := CostOf(e)
			s.Cost.Add(cost)
			l.Cost.Add(cost)
		}
		s.noteWithdrawal(e)
	case audit.MergeDispatchInvoked:
		s.noteWithdrawal(e)
	case audit.DecisionRecorded:
		if n, err := strconv.Atoi(strings.TrimPrefix(e.Get(audit.QuestionField), "Q")); err == nil {
			s.Questions = max(s.Questions, n)
		}
		if starts := e.Get(audit.StartsField); starts != "" {
			l.Starts = map[string]string{}
			_ = json.Unmarshal([]byte(starts), &l.Starts) // `log --verify` names a damaged entry.
		}
		l.noteReferee(e)
	case audit.QuestionAnswered:
		l.noteReferee(e)
	case audit.StageAwaitingApproval:
		if size := e.Get(audit.SizeField); size != "" {
			l.Size = code.ParseSize(size)
			l.Evidence = strings.Clone(e.Get(audit.EvidenceField))
		}
	case audit.GateApproved:
		l.noteLanding(e)
		l.Unlanded = code.ParseChange(strings.Clone(e.Get(audit.UnlandedField)))
		if e.Get(audit.RemainingField) != "" {
			s.Mark = state.InProgress
			s.Ours = true
		} else if e.Get(audit.InputsField) != "" {
			s.Approval = strings.Clone(e.Get(audit.FactField))
		}
	}
}

func (l *Ledger) noteReferee(e audit.Entry) {
	if check := e.Get(audit.CheckField); check != "" {
		l.Referee = &decision.CheckConfig{}
		_ = json.Unmarshal([]byte(check), l.Referee) // A damaged value means no check, which every gate then says.
	}
}

func (s *StageLedger) noteWithdrawal(e audit.Entry) {
	if e.Get(audit.WithdrawnField) != "" {
		s.Mark = state.InProgress
		s.Ours = true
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
	reset = strings.Fields(e.Get(audit.ResetField))
	for _, slug := range reset {
		s := l.Stage(slug)
		s.Mark = state.Pending
		s.Ours = true
		s.SetAside = e.Get(audit.AmendmentField)+e.Get(audit.SetAsideField) != ""
		s.Disagreement = nil
	}
	return reset
}
