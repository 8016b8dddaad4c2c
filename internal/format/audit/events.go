package audit

// Event names what an entry records.
type Event string

// The closed registry, which the original shares.
const (
	StageStarted                Event = "STAGE_STARTED"
	StageAwaitingApproval       Event = "STAGE_AWAITING_APPROVAL"
	StageRevising               Event = "STAGE_REVISING"
	StageCompleted              Event = "STAGE_COMPLETED"
	StageJumped                 Event = "STAGE_JUMPED"
	StageSkipped                Event = "STAGE_SKIPPED"
	PhaseStarted                Event = "PHASE_STARTED"
	PhaseCompleted              Event = "PHASE_COMPLETED"
	PhaseVerified               Event = "PHASE_VERIFIED"
	PhaseSkipped                Event = "PHASE_SKIPPED"
	WorkflowStarted             Event = "WORKFLOW_STARTED"
	WorkflowCompleted           Event = "WORKFLOW_COMPLETED"
	WorkflowParked              Event = "WORKFLOW_PARKED"
	WorkflowUnparked            Event = "WORKFLOW_UNPARKED"
	SessionStarted              Event = "SESSION_STARTED"
	SessionResumed              Event = "SESSION_RESUMED"
	SessionCompacted            Event = "SESSION_COMPACTED"
	SessionEnded                Event = "SESSION_ENDED"
	HumanTurn                   Event = "HUMAN_TURN"
	WorkspaceScaffolded         Event = "WORKSPACE_SCAFFOLDED"
	WorkspaceScanned            Event = "WORKSPACE_SCANNED"
	WorkspaceInitialised        Event = "WORKSPACE_INITIALISED"
	DecisionRecorded            Event = "DECISION_RECORDED"
	GateApproved                Event = "GATE_APPROVED"
	GateRejected                Event = "GATE_REJECTED"
	QuestionAnswered            Event = "QUESTION_ANSWERED"
	SummaryConfirmationRecorded Event = "SUMMARY_CONFIRMATION_RECORDED"
	ReviewRequested             Event = "REVIEW_REQUESTED"
	ReviewCompleted             Event = "REVIEW_COMPLETED"
	UnitStarted                 Event = "UNIT_STARTED"
	UnitPaused                  Event = "UNIT_PAUSED"
	UnitResumed                 Event = "UNIT_RESUMED"
	UnitCompleted               Event = "UNIT_COMPLETED"
	UnitSkipped                 Event = "UNIT_SKIPPED"
	ArtifactCreated             Event = "ARTIFACT_CREATED"
	ArtifactUpdated             Event = "ARTIFACT_UPDATED"
	ArtifactReused              Event = "ARTIFACT_REUSED"
	SubagentCompleted           Event = "SUBAGENT_COMPLETED"
	ReviewerScopeBlocked        Event = "REVIEWER_SCOPE_BLOCKED"
	ReviewFreezeBlocked         Event = "REVIEW_FREEZE_BLOCKED"
	PlanApprovalBlocked         Event = "PLAN_APPROVAL_BLOCKED"
	HealthChecked               Event = "HEALTH_CHECKED"
	ScopeDetected               Event = "SCOPE_DETECTED"
	ScopeChanged                Event = "SCOPE_CHANGED"
	PluginSelectionChanged      Event = "PLUGIN_SELECTION_CHANGED"
	DepthChanged                Event = "DEPTH_CHANGED"
	TestStrategyChanged         Event = "TEST_STRATEGY_CHANGED"
	ReviewClassChanged          Event = "REVIEW_CLASS_CHANGED"
	Recomposed                  Event = "RECOMPOSED"
	ErrorLogged                 Event = "ERROR_LOGGED"
	RecoveryCompleted           Event = "RECOVERY_COMPLETED"
	BoltStarted                 Event = "BOLT_STARTED"
	BoltCompleted               Event = "BOLT_COMPLETED"
	BoltFailed                  Event = "BOLT_FAILED"
	AutonomyModeSet             Event = "AUTONOMY_MODE_SET"
	WorktreeCreated             Event = "WORKTREE_CREATED"
	WorktreeMerged              Event = "WORKTREE_MERGED"
	WorktreeDiscarded           Event = "WORKTREE_DISCARDED"
	StateForked                 Event = "STATE_FORKED"
	StateMerged                 Event = "STATE_MERGED"
	AuditForked                 Event = "AUDIT_FORKED"
	AuditMerged                 Event = "AUDIT_MERGED"
	PracticesDiscovered         Event = "PRACTICES_DISCOVERED"
	PracticesAffirmed           Event = "PRACTICES_AFFIRMED"
	PracticesOverride           Event = "PRACTICES_OVERRIDE"
	PracticesSectionEmpty       Event = "PRACTICES_SECTION_EMPTY"
	MergeDispatchInvoked        Event = "MERGE_DISPATCH_INVOKED"
	MergeDispatchReturned       Event = "MERGE_DISPATCH_RETURNED"
	MergeDispatchFallback       Event = "MERGE_DISPATCH_FALLBACK"
	SensorFired                 Event = "SENSOR_FIRED"
	SensorPassed                Event = "SENSOR_PASSED"
	SensorFailed                Event = "SENSOR_FAILED"
	SensorBudgetOverride        Event = "SENSOR_BUDGET_OVERRIDE"
	GuardrailLoaded             Event = "GUARDRAIL_LOADED"
	MemoryEmpty                 Event = "MEMORY_EMPTY"
	RuleLearned                 Event = "RULE_LEARNED"
	SensorProposed              Event = "SENSOR_PROPOSED"
	SwarmStarted                Event = "SWARM_STARTED"
	SwarmUnitConverged          Event = "SWARM_UNIT_CONVERGED"
	SwarmUnitFailed             Event = "SWARM_UNIT_FAILED"
	SwarmBatonReturned          Event = "SWARM_BATON_RETURNED"
	SwarmCompleted              Event = "SWARM_COMPLETED"
	SwarmDegraded               Event = "SWARM_DEGRADED"
)

var headings = map[Event]string{
	StageStarted:                "Stage Start",
	StageAwaitingApproval:       "Stage Awaiting Approval",
	StageRevising:               "Stage Revising",
	StageCompleted:              "Stage Completion",
	StageJumped:                 "Stage Jump",
	StageSkipped:                "Stage Skip",
	PhaseStarted:                "Phase Start",
	PhaseCompleted:              "Phase Completion",
	PhaseVerified:               "Phase Verification",
	PhaseSkipped:                "Phase Skip",
	WorkflowStarted:             "Workflow Start",
	WorkflowCompleted:           "Workflow Completion",
	WorkflowParked:              "Workflow Parked",
	WorkflowUnparked:            "Workflow Unparked",
	SessionStarted:              "Session Start",
	SessionResumed:              "Session Resume",
	SessionCompacted:            "Session Compacted",
	SessionEnded:                "Session End",
	HumanTurn:                   "Human Turn",
	WorkspaceScaffolded:         "Workspace Scaffolded",
	WorkspaceScanned:            "Workspace Scanned",
	WorkspaceInitialised:        "Workspace Initialised",
	DecisionRecorded:            "Decision Recorded",
	GateApproved:                "Gate Approved",
	GateRejected:                "Gate Rejected",
	QuestionAnswered:            "Question Answered",
	SummaryConfirmationRecorded: "Summary Confirmation Recorded",
	ReviewRequested:             "Review Requested",
	ReviewCompleted:             "Review Completed",
	UnitStarted:                 "Unit Started",
	UnitPaused:                  "Unit Paused",
	UnitResumed:                 "Unit Resumed",
	UnitCompleted:               "Unit Completed",
	UnitSkipped:                 "Unit Skipped",
	ArtifactCreated:             "Artifact Created",
	ArtifactUpdated:             "Artifact Updated",
	ArtifactReused:              "Artifact Reused",
	SubagentCompleted:           "Subagent Completed",
	ReviewerScopeBlocked:        "Reviewer Scope Blocked",
	ReviewFreezeBlocked:         "Review Freeze Blocked",
	PlanApprovalBlocked:         "Plan Approval Blocked",
	HealthChecked:               "Health Check",
	ScopeDetected:               "Scope Detection",
	ScopeChanged:                "Scope Change",
	PluginSelectionChanged:      "Plugin Selection Change",
	DepthChanged:                "Depth Change",
	TestStrategyChanged:         "Test Strategy Change",
	ReviewClassChanged:          "Review Class Change",
	Recomposed:                  "Plan Recomposed",
	ErrorLogged:                 "Error Logged",
	RecoveryCompleted:           "Recovery Completed",
	BoltStarted:                 "Bolt Started",
	BoltCompleted:               "Bolt Completed",
	BoltFailed:                  "Bolt Failed",
	AutonomyModeSet:             "Autonomy Mode Set",
	WorktreeCreated:             "Worktree Created",
	WorktreeMerged:              "Worktree Merged",
	WorktreeDiscarded:           "Worktree Discarded",
	StateForked:                 "State Forked",
	StateMerged:                 "State Merged",
	AuditForked:                 "Audit Forked",
	AuditMerged:                 "Audit Merged",
	PracticesDiscovered:         "Practices Discovered",
	PracticesAffirmed:           "Practices Affirmed",
	PracticesOverride:           "Practices Override",
	PracticesSectionEmpty:       "Practices Section Empty",
	MergeDispatchInvoked:        "Merge Dispatch Invoked",
	MergeDispatchReturned:       "Merge Dispatch Returned",
	MergeDispatchFallback:       "Merge Dispatch Fallback",
	SensorFired:                 "Sensor Fired",
	SensorPassed:                "Sensor Passed",
	SensorFailed:                "Sensor Failed",
	SensorBudgetOverride:        "Sensor Budget Override",
	GuardrailLoaded:             "Guardrail Loaded",
	MemoryEmpty:                 "Memory Empty",
	RuleLearned:                 "Rule Learned",
	SensorProposed:              "Sensor Proposed",
	SwarmStarted:                "Swarm Started",
	SwarmUnitConverged:          "Swarm Unit Converged",
	SwarmUnitFailed:             "Swarm Unit Failed",
	SwarmBatonReturned:          "Swarm Baton Returned",
	SwarmCompleted:              "Swarm Completed",
	SwarmDegraded:               "Swarm Degraded",
}
