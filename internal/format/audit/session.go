package audit

// NewSessionStarted records the first run, or a new chat.
func NewSessionStarted(source string) *Draft { return draft(SessionStarted).with("Source", source) }

// NewSessionResumed records a later run, or a chat that goes on.
func NewSessionResumed(source string) *Draft { return draft(SessionResumed).with("Source", source) }

// NewSessionEnded records the end of a run or a chat.
func NewSessionEnded(reason string) *Draft { return draft(SessionEnded).with("Reason", reason) }

// NewSessionCompacted records that a chat is about to lose its context.
func NewSessionCompacted(stage, validity string) *Draft {
	return draft(SessionCompacted).with("Current Stage", stage).with("State Validity", validity)
}

// NewRecoveryCompleted records what was done after a crash or a compaction.
func NewRecoveryCompleted(choice, stage, details string) *Draft {
	return draft(RecoveryCompleted).with("Choice", choice).with("Current Stage", stage).maybe("Details", details)
}

// NewHumanTurn records that a person has spoken, and where.
func NewHumanTurn(source string) *Draft { return draft(HumanTurn).with("Source", source) }

// NewChatSubagentCompleted records the end of a subagent that a chat ran itself.
func NewChatSubagentCompleted(agentType, id string) *Draft {
	return draft(SubagentCompleted).with("Agent Type", agentType).maybe(DelegationField, id)
}

// NewErrorLogged records what went wrong in one of the conductor's commands. The stage may be empty.
func NewErrorLogged(stage, command, message string) *Draft {
	return draft(ErrorLogged).maybe(StageField, stage).with("Tool", "conductor").with(CommandField, command).with("Error", message)
}
