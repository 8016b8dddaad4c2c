package audit

import (
	"encoding/json"

	"github.com/conductor/conductor/internal/format/code"
)

// Opening is a gate that opens.
type Opening struct {
	// Size and Evidence sum up the gate's code in a few words, if it has any.
	Size, Evidence string
	Stage, Bolt    string
	Artifacts      []string
	// Recovered is true if the gate was due before, and only its entry was missing.
	Recovered bool
	// Lifted names the guards that were switched off.
	Lifted []string
}

// NewGateOpened asks for a person's decision.
func NewGateOpened(o Opening) *Draft {
	return inStage(StageAwaitingApproval, o.Stage).flag(RecoveredField, o.Recovered).signed(Signature{Lifted: o.Lifted}).
		withList("Artifacts", o.Artifacts).maybe(BoltField, o.Bolt).maybe(SizeField, o.Size).maybe(EvidenceField, o.Evidence)
}

// NewGuardFailed says why a gate cannot open or, if withdrawn is set, cannot stay open.
func NewGuardFailed(stage, why string, withdrawn bool) *Draft {
	return NewErrorLogged(stage, "open the gate", why).flag(WithdrawnField, withdrawn)
}

// What an approval's entry says in place of the person's words, or before them.
const (
	PlainApproval = "Approve"
	AcceptedAsIs  = "Accept as-is"
)

// Approval is a person's yes at a gate.
type Approval struct {
	Stage, Bolt, Words string
	// Remaining counts the Bolts that are left after this one's own gate.
	Remaining int
	// HashedInputs is true if the approval's fact holds the hashes of the stage's inputs.
	HashedInputs bool
	// Unlanded is the code that stays on the intent's branch.
	Unlanded code.Change
	// Landed is what becomes of the working tree, which the ref KeptAs holds as it was.
	Landed code.Change
	KeptAs string
	Signature
}

// NewGateApproved closes a gate.
func NewGateApproved(a Approval) *Draft {
	d := inStage(GateApproved, a.Stage).withWords(InputField, a.Words).maybe(BoltField, a.Bolt).signed(a.Signature)
	if a.Remaining > 0 {
		d.withCount(RemainingField, a.Remaining)
	}
	if a.HashedInputs {
		d.with(InputsField, "hashed")
	}
	return d.maybe(UnlandedField, a.Unlanded.String()).maybe(LandedField, a.Landed.String()).maybe(KeptAsField, a.KeptAs)
}

// NewLandingUndone records that a landing was taken back, and what is unlanded from now on.
func NewLandingUndone(intent string, undone, unlanded code.Change, keptAs string) *Draft {
	return draft(WorktreeDiscarded).with(BoltField, intent).with("Worktree path", ".").with(ReasonField, "The person undid a landing").
		with(UndoneField, undone.String()).with(UnlandedField, unlanded.String()).with(KeptAsField, keptAs)
}

// NewGateRejected closes a gate, and sends these units back.
func NewGateRejected(stage, bolt, feedback string, units []string, s Signature) *Draft {
	return inStage(GateRejected, stage).withWords(FeedbackField, feedback).maybe(BoltField, bolt).maybeList(UnitsField, units).signed(s)
}

// NewStageRevising starts a revision.
func NewStageRevising(stage string, revisions int, feedback string) *Draft {
	return inStage(StageRevising, stage).withCount("Revision count", revisions).with(FeedbackField, feedback)
}

// NewRuleLearned records a learning that a person has kept.
func NewRuleLearned(stage, id, file, agent string) *Draft {
	return inStage(RuleLearned, stage).with("Candidate-ID", id).with("Destination", file).
		with("Heading", "Corrections").with("Source", agent)
}

// NewPracticesAffirmed records the sections of discovered practices that have become rules.
func NewPracticesAffirmed(stage, by string, sections []string) *Draft {
	return inStage(PracticesAffirmed, stage).with("Affirming User", by).withList("Sections Written", sections)
}

// Question is one that is put to a person.
type Question struct {
	Stage, Unit, ID, File, Text string
	Options                     []string
}

// NewQuestionAsked records a question.
func NewQuestionAsked(q Question) *Draft {
	return inStage(DecisionRecorded, q.Stage).with("Decision", q.Text).withList("Options", q.Options).
		with(QuestionField, q.ID).with("Questions File", q.File).maybe(UnitField, q.Unit)
}

// NewQuestionDeferred records a question that nobody is asked.
func NewQuestionDeferred(stage, unit, question string) *Draft {
	return inStage(DecisionRecorded, stage).with("Decision", question).with("Options", "Left for the final gate").maybe(UnitField, unit)
}

// NewOwnDecision records something that the conductor does with no choice to offer.
func NewOwnDecision(stage, decision string) *Draft {
	return inStage(DecisionRecorded, stage).with("Decision", decision).withList("Options", nil)
}

// RoundBegins starts the decision that begins a round of review. The name of its pull request follows.
const RoundBegins = "Take in what has come back from "

// NewStartsChosen names the commit that the work builds on from here on, in each repository by its folder.
func NewStartsChosen(stage, decision string, commits map[string]string) *Draft {
	encoded, _ := json.Marshal(commits) // It holds only strings.
	return NewOwnDecision(stage, decision).with(StartsField, string(encoded))
}

// NewCheckAssumed says how source is checked where nobody can be asked. config is JSON, as in an [Answer].
func NewCheckAssumed(stage, decision, config string) *Draft {
	return NewOwnDecision(stage, decision).with(CheckField, config)
}

// Answer is a person's reply to a question.
type Answer struct {
	Stage, Unit, ID, Text string
	// Check is the JSON of how source is to be checked, if that was the question.
	Check string
	// Remark holds words that later steps of the stage must hear, and Input those for all later stages too.
	Remark, Input string
	Signature
}

// NewQuestionAnswered records an answer.
func NewQuestionAnswered(a Answer) *Draft {
	return inStage(QuestionAnswered, a.Stage).with("Details", a.ID+": "+a.Text).with(QuestionField, a.ID).
		maybe(UnitField, a.Unit).signed(a.Signature).maybe(CheckField, a.Check).withWords(RemarkField, a.Remark).withWords(InputField, a.Input)
}

// NewAutonomyModeSet records how Construction goes on.
func NewAutonomyModeSet(stage, mode string) *Draft {
	return inStage(AutonomyModeSet, stage).with("Mode", mode)
}

// NewInquiry records a question that a person has put to the lead at an open gate.
func NewInquiry(stage, unit, question, person string) *Draft {
	return NewOwnDecision(stage, "Have the lead explain its work").withWords(AskedField, question).maybe(UnitField, unit).maybe(PersonField, person)
}

// NewRewording records the message that a person has given a commit at an open gate.
func NewRewording(stage, unit, message, person string) *Draft {
	return NewOwnDecision(stage, "Reword a commit as the person has").withWords("Message", message).maybe(UnitField, unit).maybe(PersonField, person)
}

// NewShippingAllowed records a person's decision to push the approved code.
func NewShippingAllowed(s Signature) *Draft {
	return draft(DecisionRecorded).with("Decision", "Push the approved code, and open or update its pull request").withList("Options", nil).signed(s)
}

// NewShipped records that approved code has reached a branch outside Conductor's own.
func NewShipped(intent, branch, commit, details string) *Draft {
	return draft(WorktreeMerged).with(BoltField, intent).with(BranchField, branch).with(CommitField, commit).with("Details", details)
}
