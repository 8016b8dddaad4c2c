package e2e

import (
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/agent/mockmodel"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/ui/hook"
)

func TestHooks(t *testing.T) {
	p := newProject(t, "", inline+", sensors: [required-sections]", second)
	for _, name := range hook.Names() {
		equal(t, p.hook(0, name, "not json"), "")
	}
	p.begin()
	before := len(p.log())
	p.with(process.Marker+"=x").hook(0, "record-human-turn", "{}")
	p.hook(0, "record-human-turn", `{"prompt": "[conductor] Work remains"}`)
	has(t, p.hook(0, "session-start", `{"source": "compact"}`), "the gate of plan is open")
	equal(t, len(p.log()), before)

	has(t, p.hook(2, "enforce-approval-gate", `{"tool_name": "Bash"}`), "gate of plan")
	p.hook(0, "continue-workflow", "{}")
	p.hook(0, "record-human-turn", `{"prompt": "my private words"}`)
	p.hook(2, "enforce-approval-gate", `{"tool_input": {"command": "conductor hook record-human-turn"}}`)
	p.want(0, "approve")
	p.hook(0, "continue-workflow", "{}")
	p.hook(0, "enforce-approval-gate", "{}")
	has(t, p.hook(2, "continue-workflow", "{}"), "Work remains in then")
	p.hook(0, "continue-workflow", "{}")

	before = len(p.log())
	p.hook(0, "write-audit-log", `{"tool_response": "Replaced text in `+p.artifact("plan")+` (2 occurrences)"}`)
	p.hook(0, "write-audit-log", `{"tool_input": {"file_path": "app.txt"}}`)
	p.hook(0, "log-subagent", `{"agent_type": "helper"}`)
	p.hook(0, "validate-state", "{}")
	has(t, p.hook(0, "session-start", `{"source": "resume"}`), "Offer the person a choice")
	p.hook(0, "session-end", "{}")
	equal(t, strings.Join(strings.Fields(p.events())[before:], " "),
		"ARTIFACT_UPDATED SENSOR_FIRED SENSOR_FAILED SUBAGENT_COMPLETED SESSION_COMPACTED SESSION_RESUMED RECOVERY_COMPLETED SESSION_ENDED")
	has(t, p.read(p.record()+"/.aidlc-recovery.md"), "then")
	lacks(t, p.want(0, "log"), "private")

	p.edit(p.record()+"/aidlc-state.md", "[-] then", "[x] then")
	has(t, p.want(1, "doctor"), "then is [x] in the state file")
	p.hook(0, "sync-workflow-state", "{}")
	has(t, p.read(p.record()+"/aidlc-state.md"), "[-] then")
}

func TestInstallingHooksMergesAndRepeats(t *testing.T) {
	p := newProject(t, "").with("PATH=" + bin)
	p.write(".claude/settings.json", `{"model": "mine", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a && b"}]}]}}`)
	p.want(0, "init", "--hooks", "claude,kiro")
	once := p.snapshot(".")
	p.want(0, "init", "--hooks", "claude,kiro")
	equal(t, p.snapshot("."), once)
	has(t, p.read(".claude/settings.json"), `"mine"`, "a && b")
	for _, name := range hook.Names() {
		has(t, p.read(".claude/settings.json"), "conductor hook "+name)
		has(t, p.read(".kiro/hooks/conductor.json"), "conductor hook "+name)
		has(t, p.read(".kiro/agents/conductor.json"), "conductor hook "+name)
	}
	lacks(t, p.read(".kiro/hooks/conductor.json"), "PreCompact")
}

func TestClaudeCodeGetsOneGateForOneTurn(t *testing.T) {
	need(t, "claude")
	need(t, "script")
	const try = `conductor approve; echo $? >>$PROBE/codes; `
	p := newProject(t, "", inline, second).mock(&mockmodel.Model{Commands: []string{
		try + "conductor run; " + try + `env -u CLAUDECODE script -qec 'conductor approve' /dev/null; echo $? >>$PROBE/codes`, try,
	}})
	p.want(0, "init", "--hooks", "claude")
	p.begin()
	chat := p.with("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "TMPDIR="+p.probe).command("claude", "-p", "--permission-mode", "dontAsk", "--allowedTools", "Bash")
	chat.Stdin = strings.NewReader("approve")
	chat.start().want(0)
	equal(t, p.read(p.probe+"/codes"), "0\n4\n4\n")
	equal(t, p.events("HUMAN_TURN,GATE_APPROVED"), "HUMAN_TURN GATE_APPROVED")
	equal(t, p.status().Gate.Stage, "then")
}
