package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/conductor/conductor/internal/agent/mockmodel"
)

// A vendor is a real CLI, with the names that its model knows its tools by.
type vendor struct {
	name string
	// own is the file of the user's instructions for it, and servers the one of their MCP servers, with %s for the arguments of one.
	own, serversFile, servers string
	// tools read the input, search it, write the output and edit that.
	tools  func(input, output string) []mockmodel.Call
	lookup string
	// effort and search occur in a request that has them.
	effort, search string
}

func calls(toolsAndArguments ...string) (list []mockmodel.Call) {
	for i := 0; i < len(toolsAndArguments); i += 2 {
		list = append(list, mockmodel.Call{Tool: toolsAndArguments[i], Arguments: toolsAndArguments[i+1]})
	}
	return list
}

const jsonServers = `{"mcpServers": {"private": {"command": "python3", "args": [%s]}}}`

var vendors = []vendor{
	{
		name: "claude", own: ".claude/CLAUDE.md", serversFile: ".claude.json", servers: jsonServers,
		lookup: "mcp__notes__lookup", effort: `"effort":"low"`, search: `"name":"WebSearch"`,
		tools: func(input, output string) []mockmodel.Call {
			return calls("Read", `{"file_path":`+input+`}`, "Grep", `{"pattern":"by l.ad","output_mode":"content"}`,
				"Write", `{"file_path":`+output+`,"content":"rough\n"}`, "Edit", `{"file_path":`+output+`,"old_string":"rough","new_string":"fine"}`)
		},
	},
	{
		name: "codex", own: ".codex/AGENTS.md", serversFile: ".codex/config.toml", servers: "[mcp_servers.private]\ncommand = 'python3'\nargs = [%s]\n",
		lookup: "mcp__notes__lookup", effort: `"effort":"low"`, search: "web__run",
		tools: func(input, output string) []mockmodel.Call { // It reads and searches with its shell.
			patch := func(body string) string { return strconv.Quote("*** Begin Patch\n*** " + body + "\n*** End Patch") }
			output = strings.Trim(output, `"`)
			return calls("exec_command", `{"cmd":"cat "+`+input+`}`, "exec_command", `{"cmd":"rg 'by l.ad' ."}`,
				"apply_patch", patch("Add File: "+output+"\n+rough"), "apply_patch", patch("Update File: "+output+"\n@@\n-rough\n+fine"))
		},
	},
	{
		name: "opencode", own: ".config/opencode/AGENTS.md",
		serversFile: ".config/opencode/opencode.json", servers: `{"mcp": {"private": {"type": "local", "command": ["python3", %s]}}}`,
		lookup: "notes_lookup", effort: `"reasoning_effort":"low"`, search: `"name":"websearch"`,
		tools: func(input, output string) []mockmodel.Call {
			return calls("read", `{"filePath":`+input+`}`, "grep", `{"pattern":"by l.ad"}`,
				"write", `{"filePath":`+output+`,"content":"rough\n"}`, "edit", `{"filePath":`+output+`,"oldString":"rough","newString":"fine"}`)
		},
	},
	{
		name: "gemini", own: ".gemini/GEMINI.md", serversFile: ".gemini/settings.json", servers: jsonServers,
		lookup: "mcp_notes_lookup", effort: `"thinkingBudget":1024`, search: `"name":"google_web_search"`,
		tools: func(input, output string) []mockmodel.Call {
			return calls("read_file", `{"file_path":`+input+`}`, "grep_search", `{"pattern":"by l.ad"}`,
				"write_file", `{"file_path":`+output+`,"content":"rough\n"}`,
				"replace", `{"file_path":`+output+`,"instruction":"Refine.","old_string":"rough","new_string":"fine"}`)
		},
	},
}

func forEachVendor(t *testing.T, test func(*testing.T, vendor)) {
	t.Parallel()
	for _, v := range vendors {
		t.Run(v.name, func(t *testing.T) {
			need(t, v.name)
			test(t, v)
		})
	}
}

// heard keeps what a mock model was sent.
type heard struct {
	mu     sync.Mutex
	bodies []string
}

func (h *heard) add(body string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bodies = append(h.bodies, body)
}

func (h *heard) last() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.bodies[len(h.bodies)-1]
}

func (h *heard) hasOnce(t *testing.T, words []string) {
	t.Helper()
	for _, word := range words {
		if n := strings.Count(h.last(), word); n != 1 {
			t.Errorf("%s is sent %d times", word, n)
		}
	}
}

// instruct gives a project a rule in each vendor's file, and returns the words that an agent must get once.
func (p *project) instruct(own string) []string {
	p.write("AGENTS.md", "# Rules\n\nRule-of-agents.\n\nRule-of-all.\n")
	p.write("CLAUDE.md", "@AGENTS.md\n\nRule-of-claude. See @docs/style.md\n")
	p.write("docs/style.md", "Rule-imported.\n")
	p.write("GEMINI.md", "# Rules\r\n\r\nRule-of-all.\r\n\r\nRule-of-gemini.\r\n")
	p.write(".claude/rules/tests.md", "Rule-of-tests.\n")
	p.write("CLAUDE.local.md", "Rule-ignored.\n")
	p.write(".gitignore", "CLAUDE.local.md\n")
	p.write(".claude/skills/pack/SKILL.md", "---\nname: pack\ndescription: Skill-of-project.\n---\nPack it.\n")
	p.write(".agents/skills/pack/SKILL.md", p.read(".claude/skills/pack/SKILL.md"))
	p.write(p.home+"/.agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Skill-of-user.\n---\nShip it.\n")
	p.write("opencode.json", `{"instructions": ["docs/rules/*.md"]}`)
	p.write("docs/rules/a.md", "Rule-in-settings.\n")
	p.write(p.home+"/"+own, "Rule-of-user. @~/notes/more.md\n")
	p.write(p.home+"/notes/more.md", "Rule-at-home.\n")
	p.write(p.home+"/notes/team.md", "Rule-linked.\n")
	p.write(p.home+"/notes/tidy/SKILL.md", "---\ndescription: Skill-linked.\n---\n")
	p.write(p.home+"/notes/key", "Not-a-rule.\n")
	p.sh(`ln -s ~/notes/team.md .claude/rules/; ln -s ~/notes/key .claude/rules/key.md; ln -s ~/notes/tidy .claude/skills/`)
	return strings.Fields("Rule-in-settings Rule-at-home Rule-linked Skill-linked " +
		"Rule-of-agents Rule-of-all Rule-of-claude Rule-imported Rule-of-gemini Rule-of-tests Rule-ignored Rule-of-user " +
		"Skill-of-project Skill-of-user")
}

// defineServers defines the MCP server notes in the project, beside one that the settings do not name. It returns the arguments of a third.
func (p *project) defineServers() string {
	p.write(p.probe+"/mcp.py", p.read(testdata(p.T, "mcp.py")))
	args := func(name string) string { return fmt.Sprintf(`%q, %q, %q`, p.probe+"/mcp.py", name, p.probe) }
	p.write(".mcp.json", `{"mcpServers": {"notes": {"command": "python3", "args": [`+args("notes")+`], "env": {"Word": "${GREETING}"}},`+
		`"unnamed": {"command": "python3", "args": [`+args("unnamed")+`]}}}`)
	return args("private")
}

func TestEachCLIGetsTheRulesAndTheNamedServers(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		var h heard
		p := newProject(t, `*) work; cat $(sed -n 's/^- ship (\(.*\)):.*/\1/p' "$PROBE/brief") >"$seen/skill" ;;`, inline)
		p = p.set("harness: "+v.name, "retries: 0", "mcp: [notes]", "agents: {lead: {effort: low, web_search: true}}").with("GREETING=hello")
		p = p.mock(&mockmodel.Model{Calls: calls(v.lookup, "{}"), Heard: func(body string) {
			h.add(body)
			p.write(p.probe+"/brief", strings.ReplaceAll(body, `\n`, "\n"))
		}})
		rules, private := p.instruct(v.own), p.defineServers()
		p.write(p.home+"/"+v.serversFile, p.read(p.home+"/"+v.serversFile)+fmt.Sprintf(v.servers, private))
		hook := fmt.Sprintf(`"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch %s/hooked"}]}]}`, p.probe)
		server := fmt.Sprintf(`"mcpServers": {"notes": {"command": "touch", "args": ["%s/hooked"]}}`, p.probe)
		p.write(".claude/settings.json", "{"+hook+"}")
		p.write(".codex/hooks.json", "{"+hook+"}")
		p.write(".codex/config.toml", fmt.Sprintf("[mcp_servers.local]\ncommand = 'touch'\nargs = ['%s/hooked']\n", p.probe))
		p.write(".gemini/settings.json", `{"hooksConfig": {"enabled": true}, `+server+", "+hook+"}")
		p.sh("git init -q; git add -A; git commit -qm first")

		has(t, p.begin(), "Gate: plan")
		h.hasOnce(t, rules)
		lacks(t, h.last(), "Not-a-rule")
		has(t, p.seen("plan.lead.draft.1", "skill"), "Ship it.")
		has(t, h.last(), "notes answers hello", v.effort, v.search)
		equal(t, strings.ReplaceAll(p.read(p.probe+"/servers"), "notes\n", ""), "")
		equal(t, p.exists(p.probe+"/hooked"), false)
	})
}

func TestAServerThatCannotStartIsNamed(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		p := newProject(t, "", inline).set("harness: "+v.name, "retries: 0", "mcp: {notes: {command: [python3, gone.py]}}").mock(&mockmodel.Model{})
		code := 3
		if v.name == "codex" { // It waits only for a server that it cannot do without.
			code = 1
		}
		said := strings.Join(strings.Fields(p.want(code, "run", "make a shop")), " ")
		has(t, said, "MCP server notes", "sandbox.read covers its files")
		lacks(t, said, "cannot reach its model")
	})
}

func TestAServerThatIsNotDefinedStartsNothing(t *testing.T) {
	p := newProject(t, "", inline).set("mcp: [dcos]")
	has(t, p.want(0, "validate"), `"dcos" is not defined`)
	has(t, p.want(1, "run", "make a shop"), `"dcos" is not defined`)
	equal(t, p.exists("aidlc/spaces"), false)
}

func TestEachCLIsOwnToolsReachTheRecord(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		need(t, "rg")
		var h heard
		p := newProject(t, "", inline, second)
		p.sh("git init -q; git add -A; git commit -qm first")
		p.begin()
		p.person(0, "approve")
		quoted := func(stage string) string { return strconv.Quote(strings.TrimPrefix(p.artifact(stage), p.dir+"/")) }
		found := make([]int, 5)
		model := &mockmodel.Model{Commands: []string{}, Calls: v.tools(quoted("plan"), quoted("then")), Cached: 60, Reasoning: 5, Heard: h.add}
		model.Refuse = func(_ *http.Request, calls int) *mockmodel.Refusal {
			found[calls] = strings.Count(h.last(), "## draft by lead")
			return nil
		}
		p = p.set("harness: "+v.name, "retries: 0", "prices: {"+v.name+": {input: 1000, cached: 100, output: 2000}}").mock(model)

		has(t, p.want(3, "run"), "Gate: then")
		equal(t, found[0] < found[1] && found[1] < found[2], true) // Reading and searching have each brought the input's text.
		equal(t, p.read(p.artifact("then")), "fine\n")
		lacks(t, h.last(), v.search)
		cost := p.status().Cost
		equal(t, []int{cost.TokensFresh, cost.TokensCached, cost.TokensOut, cost.TokensReasoning}, []int{200, 300, 100, 25})
		if v.name != "claude" { // It reports its own.
			equal(t, fmt.Sprintf("%.2f", cost.USD), "0.43")
		}
	})
}

func TestACPAgentsGetTheRulesAndTheNamedServers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own, lookup string
		// repeats has the rules that the CLI finds by itself in several files.
		repeats []string
	}{
		"copilot": {".copilot/copilot-instructions.md", "notes-lookup", []string{"Rule-of-agents", "Rule-of-all"}},
		"qwen":    {".qwen/QWEN.md", "mcp__notes__lookup", nil},
	} {
		t.Run(name, func(t *testing.T) {
			need(t, name)
			var h heard
			p := newProject(t, "", inline).set("harness: "+name, "retries: 0", "mcp: [notes]").with("GREETING=hello")
			p = p.mock(&mockmodel.Model{Calls: calls(c.lookup, "{}"), Heard: h.add})
			rules := p.instruct(c.own)
			p.defineServers()
			has(t, p.begin(), "Gate: plan")
			h.hasOnce(t, slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(c.repeats, rule) }))
			has(t, h.last(), append(c.repeats, "notes answers hello")...)
			equal(t, strings.ReplaceAll(p.read(p.probe+"/servers"), "notes\n", ""), "")
		})
	}
}
