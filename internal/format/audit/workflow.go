package audit

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// NewWorkflowStarted is the first entry of an intent.
func NewWorkflowStarted(scope, request, uuid string) *Draft {
	return draft(WorkflowStarted).with("Scope", scope).with("Request", request).with(UUIDField, uuid)
}

// The fields of the first entry of an intent that works in several repositories.
const (
	ReposField    = "Repos"
	LeftOutField  = "Repos Left Out"
	OwnStudyField = "Own Study"
)

// Spanning adds the folders of the intent's other repositories, of those that are left out, and the name for the study of the project's own code.
func (d *Draft) Spanning(repos, leftOut []string, ownStudy string) *Draft {
	return d.maybe(ReposField, strings.Join(repos, ", ")).maybe(LeftOutField, strings.Join(leftOut, ", ")).maybe(OwnStudyField, ownStudy)
}

// In names the folder of the repository that an entry is about, unless that is the project's own.
func (d *Draft) In(repo string) *Draft { return d.maybe("Repo", repo) }

// NewWorkflowCompleted ends an intent, with what it has cost.
func NewWorkflowCompleted(scope, cost string) *Draft {
	return draft(WorkflowCompleted).with("Scope", scope).with("Details", cost)
}

// NewWorkflowParked pauses an intent.
func NewWorkflowParked(stage string) *Draft { return inStage(WorkflowParked, stage) }

// NewWorkflowUnparked ends the pause.
func NewWorkflowUnparked() *Draft { return draft(WorkflowUnparked) }

// NewWorkflowArchived sets an intent aside. The registry has no event of its own for that.
func NewWorkflowArchived(stage, reason string) *Draft {
	return draft(WorkflowParked).maybe(StageField, stage).flag("Archived", true).withWords(ReasonField, reason)
}

// NewScopeDetected says which scope a request got, and whether a flag or its words chose it.
func NewScopeDetected(scope, request, source string, keywords []string) *Draft {
	return draft(ScopeDetected).with("Detected scope", scope).with("Input text", request).
		with("Source", source).with("Matched keywords", strings.Join(keywords, ", "))
}

// NewScopeChanged records a person's choice of another scope.
func NewScopeChanged(from, to string) *Draft {
	return draft(ScopeChanged).with("Old Scope", from).with("New Scope", to)
}

// NewDepthChanged records a change of depth.
func NewDepthChanged(from, to string) *Draft {
	return draft(DepthChanged).with("Old depth", from).with("New depth", to)
}

// NewRecomposed records the stages that have left and joined the plan.
func NewRecomposed(scope string, dropped, added []string, planned int) *Draft {
	return draft(Recomposed).with("Scope", scope).withList("Stages skipped", dropped).
		withList("Stages added", added).withCount("Stages in Scope", planned)
}

// NewWorkspaceScaffolded is the result of the first stage of initialization.
func NewWorkspaceScaffolded(dir string) *Draft {
	return draft(WorkspaceScaffolded).with("Details", dir)
}

// NewWorkspaceScanned is the result of the second.
func NewWorkspaceScanned(projectType string, languages []string) *Draft {
	return draft(WorkspaceScanned).with("Project Type", projectType).with("Details", "Languages: "+text.List(languages))
}

// NewWorkspaceInitialised is the result of the third.
func NewWorkspaceInitialised(choice string) *Draft {
	return draft(WorkspaceInitialised).with("Details", choice)
}

// NewPhaseStarted opens a phase with so many planned stages.
func NewPhaseStarted(phase string, stages int, scope string) *Draft {
	return draft(PhaseStarted).with("Phase", phase).withCount("Stage count", stages).with("Scope", scope)
}

// NewPhaseCompleted ends a phase with so many completed stages.
func NewPhaseCompleted(from, to string, stages int) *Draft {
	return draft(PhaseCompleted).with("From phase", from).with("To phase", to).withCount("Stages completed", stages)
}

// NewPhaseVerified says whether the artifacts that a phase promised exist.
func NewPhaseVerified(from, to, result string, missing []string) *Draft {
	return draft(PhaseVerified).with("Phase boundary", from+" → "+to).with("Pass/fail", result).withList("Issues", missing)
}

// NewPhaseSkipped passes a phase that has no stage to run.
func NewPhaseSkipped(phase, scope string) *Draft {
	return draft(PhaseSkipped).with("Phase", phase).with("Scope", scope).with("Reason", "None of its stages is due.")
}

// NewStageStarted enters a stage. visit is the way in, and is empty the first time.
func NewStageStarted(stage, lead, visit string) *Draft {
	return inStage(StageStarted, stage).with("Agent", lead).maybe(VisitField, visit)
}

// NewStageCompleted ends a stage.
func NewStageCompleted(stage, details string, artifacts []string) *Draft {
	return inStage(StageCompleted, stage).with("Details", details).withList("Artifacts", artifacts)
}

// NewAmendmentSkipped completes a stage again as it was approved before.
func NewAmendmentSkipped(stage, reason string, notRestored, artifacts []string, s Signature) *Draft {
	return inStage(StageCompleted, stage).
		with("Details", "The amendment was skipped, and the earlier approval stands: "+reason).withWords(ReasonField, reason).
		maybeList("Not Restored", notRestored).withList("Artifacts", artifacts).signed(s)
}

// NewStageSkipped passes a stage. It quotes the dissents that are still open, since no gate will.
func NewStageSkipped(stage, reason string, openDissents []string, s Signature) *Draft {
	return inStage(StageSkipped, stage).withWords(ReasonField, reason).
		maybe("Open Dissents", strings.Join(openDissents, "\n")).signed(s)
}

// Jump is a move out of the plan's order.
type Jump struct {
	// From is empty if the workflow was complete.
	From, To, Direction, Scope string
	// Amendment holds the person's words, if the jump is to revise approved work.
	Amendment string
	// Units are those that an amendment is for. None means all.
	Units []string
	// Reset are the stages that become pending again.
	Reset []string
	// SetAside is true if they are to be taken up again as they stand, which an amendment implies.
	SetAside     bool
	OpenDissents []string
	Signature
}

// NewStageJumped records a jump or an amendment.
func NewStageJumped(j Jump) *Draft {
	return draft(StageJumped).withWords(AmendmentField, j.Amendment).maybeList(UnitsField, j.Units).signed(j.Signature).
		with("Direction", j.Direction).with("Source", cmp.Or(j.From, "end")).with(TargetField, j.To).with("Scope", j.Scope).
		maybe(ResetField, strings.Join(j.Reset, " ")).flag(SetAsideField, j.SetAside).maybe("Open Dissents", strings.Join(j.OpenDissents, "\n"))
}

// NewGuardrailLoaded begins the work of a stage, under so many of the team's rules.
func NewGuardrailLoaded(phase, dir string, rules int) *Draft {
	return draft(GuardrailLoaded).with("Scope", phase).with("Path", dir).withCount("Rule count", rules)
}

// NewSettingsLoaded records the settings that a stage goes on under.
func NewSettingsLoaded(stage, file string, settings []string) *Draft {
	return NewGuardrailLoaded(stage, file, len(settings)).with("Details", strings.Join(settings, "; "))
}

// NewArtifactsKept takes existing artifacts as they are.
func NewArtifactsKept(stage string, artifacts []string) *Draft {
	return inStage(ArtifactReused, stage).with("Decision", "keep").withList("Artifacts", artifacts)
}

// NewArtifactsToModify takes existing artifacts as the start of a revision.
func NewArtifactsToModify(stage string, artifacts []string) *Draft {
	return inStage(ArtifactReused, stage).with("Decision", "modify").withList("Artifacts", artifacts)
}

// Write is a document that was put into the record.
type Write struct {
	File, Tool, Context, Stage string
	Created                    bool
}

// NewArtifactWritten records that a document was created or updated.
func NewArtifactWritten(w Write) *Draft {
	event := ArtifactUpdated
	if w.Created {
		event = ArtifactCreated
	}
	return draft(event).with("Tool", w.Tool).with("File", w.File).with("Context", w.Context).maybe(StageField, w.Stage)
}
