package hook

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

const (
	claudeSettings = ".claude/settings.json"
	claudeSkill    = ".claude/skills/conductor/SKILL.md"
	kiroHooks      = ".kiro/hooks/conductor.json"
	kiroAgent      = ".kiro/agents/conductor.json"
	kiroSteering   = ".kiro/steering/conductor.md"
)

//go:embed guide.md
var guide string

// Each host wants its own front matter above the guide.
const (
	claudeFrontMatter = "---\nname: conductor\n" +
		"description: Run this project's staged workflow with the conductor command. " +
		"Use it when the person wants to start, continue, approve or inspect that workflow.\n---\n\n"
	kiroFrontMatter = "---\ninclusion: always\n---\n\n"
)

type trigger struct{ name, event, matcher string }

var commonTriggers = []trigger{
	{"session-start", "SessionStart", ""},
	{"record-human-turn", "UserPromptSubmit", ""},
	{"enforce-approval-gate", "PreToolUse", ""},
}

var claudeTriggers = slices.Concat(commonTriggers, []trigger{
	{"continue-workflow", "Stop", ""},
	{"validate-state", "PreCompact", ""},
	{"record-human-turn", "PostToolUse", askTool},
	{"write-audit-log", "PostToolUse", "Write|Edit"},
	{"sync-workflow-state", "PostToolUse", "Bash"},
	{"rebuild-stage-graph", "PostToolUse", "Bash"},
	{"log-subagent", "SubagentStop", ""},
	{"session-end", "SessionEnd", ""},
})

type action struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

// action names the program by its full path only if PATH would not find it.
func (t trigger) action() action {
	program := "conductor"
	if _, err := exec.LookPath(program); err != nil {
		own, _ := os.Executable()
		program = "'" + strings.ReplaceAll(own, "'", `'\''`) + "'"
	}
	return action{"command", program + " hook " + t.name}
}

// Installed reports whether a project has Conductor's hooks.
func Installed(project string) bool {
	return stamp.Of(filepath.Join(project, claudeSkill)).Exists() || stamp.Of(filepath.Join(project, kiroHooks)).Exists()
}

type hostFile struct{ path, content string }

// Install adds the hooks of a host to a project, and returns the files that it wrote. Doing it twice changes nothing.
func Install(project, host string) (written []string, err error) {
	files, err := hostFiles(project, host)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := writeThroughLinks(filepath.Join(project, file.path), file.content); err != nil {
			return nil, err
		}
		written = append(written, file.path)
	}
	return written, nil
}

func hostFiles(project, host string) ([]hostFile, error) {
	switch host {
	case "claude":
		existing, _ := os.ReadFile(filepath.Join(project, claudeSettings))
		settings, err := mergeClaude(text.Decode(existing))
		if err != nil {
			return nil, fmt.Errorf("%s: %w; correct the JSON, and run this again", claudeSettings, err)
		}
		return []hostFile{{claudeSettings, string(settings) + "\n"}, {claudeSkill, claudeFrontMatter + guide}}, nil
	case "kiro":
		return []hostFile{
			{kiroHooks, string(kiroFile()) + "\n"}, {kiroAgent, string(kiroAgentFile()) + "\n"}, {kiroSteering, kiroFrontMatter + guide},
		}, nil
	}
	return nil, refusal.Misuse("there are no hooks for %q; use claude or kiro", host)
}

func writeThroughLinks(file, content string) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return durable.Replace(file, []byte(content), 0o644)
}

// mergeClaude adds the hooks that Claude Code's settings lack, and keeps all that they hold.
func mergeClaude(existing string) ([]byte, error) {
	var settings map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(existing), "{}")), &settings); err != nil {
		return nil, err
	}
	if settings == nil {
		return nil, errors.New("it holds no object")
	}
	events := map[string][]json.RawMessage{}
	if own := settings["hooks"]; own != nil && string(own) != "null" {
		if err := json.Unmarshal(own, &events); err != nil {
			return nil, err
		}
	}
	for _, t := range claudeTriggers {
		callsHook := func(group json.RawMessage) bool { return bytes.Contains(group, []byte(" hook "+t.name+`"`)) }
		if slices.ContainsFunc(events[t.event], callsHook) {
			continue
		}
		group, _ := json.Marshal(struct {
			Matcher string   `json:"matcher,omitempty"`
			Hooks   []action `json:"hooks"`
		}{t.matcher, []action{t.action()}})
		events[t.event] = append(events[t.event], group)
	}
	settings["hooks"] = encode(events)
	return encode(settings), nil
}

// encode leaves the && of the user's own commands readable.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // It was JSON a moment ago.
	return bytes.TrimSpace(out.Bytes())
}
