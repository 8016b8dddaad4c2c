package configs

// LandMode is where approved code goes.
type LandMode string

// The values of the setting land.
const (
	LandInWorkingTree LandMode = "worktree"
	LandOnBranch      LandMode = "branch"
	LandInPullRequest LandMode = "pr"
)

// SandboxMode says whether steps are confined.
type SandboxMode string

// The values of the setting sandbox.mode.
const (
	SandboxAuto     SandboxMode = "auto"
	SandboxRequired SandboxMode = "required"
	SandboxOff      SandboxMode = "off"
)
