package hook

import (
	"slices"
	"strings"
)

// Kiro has no trigger before a compaction, so the note for one is written after each turn.
// No hook can keep it from stopping, so the word that work remains is a warning to the person.
var kiroTriggers = slices.Concat(commonTriggers, []trigger{
	{"write-audit-log", "PostToolUse", "fs_write|str_replace|fs_append"},
	{"sync-workflow-state", "PostToolUse", "execute_bash"},
	{"rebuild-stage-graph", "PostToolUse", "execute_bash"},
	{"log-subagent", "PostToolUse", "subagent|invoke_sub_agent"},
	{"validate-state", "Stop", ""},
	{"continue-workflow", "Stop", ""},
	{"session-end", "Stop", ""},
})

// kiroFile is for the IDE.
func kiroFile() []byte {
	type entry struct {
		Name    string `json:"name"`
		Trigger string `json:"trigger"`
		Matcher string `json:"matcher,omitempty"`
		Action  action `json:"action"`
	}
	var entries []entry
	for _, t := range kiroTriggers {
		entries = append(entries, entry{"conductor-" + t.name, t.event, t.matcher, t.action()})
	}
	return encode(struct {
		Version string  `json:"version"`
		Hooks   []entry `json:"hooks"`
	}{"v1", entries})
}

// kiroAgentFile is for the CLI, which takes hooks only from an agent's definition.
func kiroAgentFile() []byte {
	type entry struct {
		Matcher string `json:"matcher,omitempty"`
		Command string `json:"command"`
	}
	events := map[string]string{
		"SessionStart": "agentSpawn", "UserPromptSubmit": "userPromptSubmit", "PreToolUse": "preToolUse", "PostToolUse": "postToolUse", "Stop": "stop",
	}
	hooks := map[string][]entry{}
	for _, t := range kiroTriggers {
		for tool := range strings.SplitSeq(t.matcher, "|") { // Its matchers are globs, with no alternatives.
			hooks[events[t.event]] = append(hooks[events[t.event]], entry{tool, t.action().Command})
		}
	}
	return encode(struct {
		Name      string             `json:"name"`
		Tools     []string           `json:"tools"`
		Resources []string           `json:"resources"`
		Hooks     map[string][]entry `json:"hooks"`
	}{"conductor", []string{"*"}, []string{"file://.kiro/steering/**/*.md"}, hooks})
}
