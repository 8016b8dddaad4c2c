package audit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// The fields that are read back. Where the original has the same field, it has the same name.
const (
	StageField           = "Stage"
	UnitField            = "Unit"
	UnitNameField        = "Unit name"
	BoltField            = "Bolt slug"
	FeedbackField        = "Feedback"
	VerdictField         = "Verdict"
	RecoveredField       = "Recovered"
	DecidedByField       = "Decided By"
	FactField            = "Step Record"
	FactHashField        = "Step Hash"
	VisitField           = "Visit"
	DelegationField      = "Agent ID"
	TokensInField        = "Tokens In"
	TokensOutField       = "Tokens Out"
	TokensCachedField    = "Tokens Cached"
	TokensReasoningField = "Tokens Reasoning"
	CostField            = "Cost USD"
	DurationField        = "Duration ms"
	QuestionField        = "Question"
	CheckField           = "Check"
	StartsField          = "Starts From"
	SizeField            = "Size"
	EvidenceField        = "Evidence"
	UnlandedField        = "Unlanded Source"
	RemainingField       = "Bolts Remaining"
	WithdrawnField       = "Gate Withdrawn"
	ResetField           = "Reset"
	PersonField          = "Person"
	SetAsideField        = "Set Aside"
	AmendmentField       = "Amendment"
	InputsField          = "Inputs"
	UUIDField            = "Intent UUID"
	CommitField          = "Commit"
	BaseField            = "Base Commit"
	BranchField          = "Target branch"
	InputField           = "User Input"
	ReasonField          = "Reason"
	GateField            = "Gate"
	SettlesField         = "Settles"
	LandedField          = "Landed Source"
	UndoneField          = "Undone Source"
	KeptAsField          = "Working Tree Kept As"
	UnitsField           = "Units"
	TargetField          = "Target"
	RemarkField          = "Remark"
	AskedField           = "Asked By The Person"
	AgentField           = "Agent Type"
	CommandField         = "Command"
)

// Draft is an entry that is not yet stamped or chained. Only this package's constructors give it fields.
type Draft struct {
	event  Event
	fields []Field
}

// Signature says why a decision counts as a person's. The zero value signs nothing.
type Signature struct {
	By string
	// Person is git's name and address for whoever decided.
	Person string
	// Lifted names the guards that were switched off.
	Lifted []string
	// Gate is the id of the gate that was open. Settles is its stage, if two clones had decided it differently.
	Gate, Settles string
}

func draft(event Event) *Draft { return &Draft{event: event} }

func inStage(event Event, stage string) *Draft { return draft(event).with(StageField, stage) }

func (d *Draft) with(name, value string) *Draft {
	d.fields = append(d.fields, Field{name, value})
	return d
}

func (d *Draft) withCount(name string, n int) *Draft { return d.with(name, strconv.Itoa(n)) }

func (d *Draft) withList(name string, words []string) *Draft { return d.with(name, text.List(words)) }

// maybe adds a field unless its value is empty.
func (d *Draft) maybe(name, value string) *Draft {
	if value == "" {
		return d
	}
	return d.with(name, value)
}

func (d *Draft) maybeList(name string, words []string) *Draft {
	return d.maybe(name, strings.Join(words, ", "))
}

func (d *Draft) flag(name string, set bool) *Draft {
	if !set {
		return d
	}
	return d.with(name, "true")
}

func (d *Draft) signed(s Signature) *Draft {
	return d.maybe(DecidedByField, s.By).maybe(PersonField, s.Person).maybeList("Guard Lifted", s.Lifted).
		maybe(GateField, s.Gate).maybe(SettlesField, s.Settles)
}

// By adds who has made a move that needs no person's presence, and any reason that they gave.
func (d *Draft) By(s Signature, reason string) *Draft {
	return d.signed(s).withWords(ReasonField, reason)
}

// Naming returns the draft as the entry of a fact, whose content the hash chain then covers.
func (d *Draft) Naming(stage, fact, content string) *Draft {
	named := &Draft{event: d.event, fields: slices.Clone(d.fields)}
	if !slices.ContainsFunc(d.fields, func(f Field) bool { return f.Name == StageField }) {
		named.with(StageField, stage)
	}
	return named.with(FactField, fact).with(FactHashField, text.Digest(content))
}
