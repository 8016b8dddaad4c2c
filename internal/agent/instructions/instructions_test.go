package instructions

import (
	"strings"
	"testing"
	"testing/fstest"
)

func tree(pairs ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return files
}

func gathered(files fstest.MapFS, dir string, known ...string) string {
	return quoted(Project(files, dir, func(file string) string { return file }), known...)
}

func quoted(source Source, known ...string) (all string) {
	cli := Reader{Loads: func(name string) bool { return Among(known, name) }, Sees: func(name string) bool { return name != "ignored.md" }}
	for _, d := range Gather([]Source{source}, cli) {
		all += "[" + d.Name + "]" + d.Text
	}
	return all
}

func TestGather(t *testing.T) {
	for name, c := range map[string]struct {
		files fstest.MapFS
		want  string
	}{
		"nothing": {tree("README.md", "a"), ""},
		"every vendor": {
			tree("AGENTS.md", "a", "CLAUDE.md", "b", "GEMINI.md", "c", ".claude/rules/x/y.md", "d", ".github/copilot-instructions.md", "e"),
			"[AGENTS.md]a[CLAUDE.md]b[GEMINI.md]c[.claude/rules/x/y.md]d[.github/copilot-instructions.md]e",
		},
		"a copy from Windows":  {tree("AGENTS.md", "# T\n\nuse\ntabs\n", "CLAUDE.md", "\ufeff# Other\r\nuse tabs\r\n"), "[AGENTS.md]# T\n\nuse\ntabs"},
		"a list that overlaps": {tree("AGENTS.md", "- a\n- b\n", "CLAUDE.md", "# R\n- b\n- c\n  - b\n"), "[AGENTS.md]- a\n- b[CLAUDE.md]# R\n- c\n  - b"},
		"code stays whole":     {tree("AGENTS.md", "make\n", "CLAUDE.md", "```\n# x\n\nmake\n\n```"), "[AGENTS.md]make[CLAUDE.md]```\n# x\n\nmake\n\n```"},
		"one file may repeat":  {tree("AGENTS.md", "a\n\nb\n\na"), "[AGENTS.md]a\n\nb\n\na"},
		"only a heading":       {tree("AGENTS.md", "# Use tabs", "CLAUDE.md", "# Use tabs\n"), "[AGENTS.md]# Use tabs"},
		"imports, in a circle": {tree("CLAUDE.md", "see @docs/a.md.", "docs/a.md", "a @../CLAUDE.md"), "[CLAUDE.md]see docs/a.md.[docs/a.md]a CLAUDE.md"},
		"an import of a known": {tree("AGENTS.md", "a", "CLAUDE.md", "@AGENTS.md"), "[AGENTS.md]a[CLAUDE.md]AGENTS.md"},
		"what is no import":    {tree("CLAUDE.md", "`@a.md` me@a.md @types/node @../b.md", "a.md", "a"), "[CLAUDE.md]`@a.md` me@a.md @types/node @../b.md"},
		"secrets, the record":  {tree("CLAUDE.md", "@.env @aidlc/a.md", ".env", "KEY", "aidlc/a.md", "a"), "[CLAUDE.md].env aidlc/a.md"},
		"for the chat":         {tree(".kiro/steering/conductor.md", "a", ".claude/rules/aidlc.md", "b", ".kiro/steering/x.md", "---\ninclusion: manual\n---\nc"), ""},
		"a rule of that name":  {tree(".claude/rules/conductor.md", "a"), "[.claude/rules/conductor.md]a"},
		"an override":          {tree("AGENTS.md", "a", "AGENTS.override.md", "b"), "[AGENTS.override.md]b"},
		"an empty override":    {tree("AGENTS.md", "a", "AGENTS.override.md", "\n"), "[AGENTS.md]a"},
		"between rulers":       {tree("AGENTS.md", "---\nuse tabs\n---\na"), "[AGENTS.md]---\nuse tabs\n---\na"},
		"named in settings": {
			tree("opencode.jsonc", `{"instructions": ["docs/*.md", "/c.md"], /* why */}`, ".gemini/settings.json", `{"context": {"fileName": "B.md"}}`,
				"docs/a.md", "a", "B.md", "b", "c.md", "c"),
			"[docs/a.md]a[B.md]b",
		},
		"too large": {tree("AGENTS.md", strings.Repeat("a", maxText+1), "CLAUDE.md", "b"), "[AGENTS.md][CLAUDE.md]b"},
	} {
		if got := gathered(c.files, "."); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFoldersAboveAProjectSpeakForIt(t *testing.T) {
	files := tree("AGENTS.md", "top", "[a]/b/CLAUDE.md", "own", "c/AGENTS.md", "other")
	if got := gathered(files, "[a]/b"); got != "[AGENTS.md]top[[a]/b/CLAUDE.md]own" {
		t.Error(got)
	}
}

func TestWhatACLILoadsItselfIsNotGivenAgain(t *testing.T) {
	if got := gathered(tree("AGENTS.md", "- a\n- b", "GEMINI.md", "- b\n- c"), ".", "GEMINI.md"); got != "[AGENTS.md]- a" {
		t.Error(got)
	}
}

func TestAnImportThatACLICannotSeeIsGiven(t *testing.T) {
	if got := gathered(tree("GEMINI.md", "@seen.md @ignored.md", "seen.md", "a", "ignored.md", "b"), ".", "GEMINI.md"); got != "[ignored.md]b" {
		t.Error(got)
	}
}

func TestARuleKeepsTheFilesThatItHoldsFor(t *testing.T) {
	const api, web = "---\npaths:\n  - \"api/**\"\n---\n", "---\npaths: [web/**]\n---\n"
	for name, c := range map[string]struct{ first, second, want string }{
		"two for the same files":     {api + "- a", api + "- a\n- b", api + "- a|" + api + "- b"},
		"the same for other files":   {api + "- a", web + "- a", api + "- a|" + web + "- a"},
		"then for all":               {api + "- a", "- a", api + "- a|- a"},
		"already for all":            {"- a", api + "- a", "- a"},
		"another vendor's copy":      {api + "- a", "---\ndescription: API\nglobs: api/**\nalwaysApply: false\n---\n- a", api + "- a"},
		"always, whatever its globs": {"---\nglobs: *.go\nalwaysApply: true\n---\n- a", "---\napplyTo: '**'\n---\n- a\n- b", "- a|- b"},
		"on request, or if it fits": {
			"---\ndescription:\nglobs:\nalwaysApply: false\n---\n- a", "---\ndescription: SQL\nalwaysApply: false\n---\n- b",
			"|---\ndescription: SQL\nalwaysApply: false\n---\n- b",
		},
	} {
		got := gathered(tree(".claude/rules/a.md", c.first, ".cursor/rules/b.mdc", c.second), ".")
		got = strings.NewReplacer("[.claude/rules/a.md]", "", "[.cursor/rules/b.mdc]", "|").Replace(got)
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyTheUsersOwnFilesReachBeyondTheirFolder(t *testing.T) {
	machine := tree("aidlc/.claude/CLAUDE.md", "@~/a.md @/etc/b.md", "aidlc/a.md", "a", "etc/b.md", "b", "aidlc/c.md", "c", "d.md", "d")
	user := User(machine, "/aidlc", "/aidlc/.claude", []string{"CLAUDE.md"}, []string{"~/c.md", "d.md"})
	if got := quoted(user); got != "[/aidlc/.claude/CLAUDE.md]/aidlc/a.md /etc/b.md[/aidlc/a.md]a[/etc/b.md]b[/aidlc/c.md]c" {
		t.Error(got)
	}
	if got := gathered(tree("CLAUDE.md", "@~/a.md", "a.md", "a"), "."); got != "[CLAUDE.md]@~/a.md" {
		t.Error(got)
	}
}

func TestSkillsAreListed(t *testing.T) {
	skills := Skills(tree(
		"skills/a/SKILL.md", "\ufeff---\r\nname: deploy\r\ndescription: >\r\n  Ships\r\n  it\r\n---\r\nbody",
		"skills/b/SKILL.md", "---\ndescription: Use when: asked\n---\n",
		"skills/c/SKILL.md", "---\ndisable-model-invocation: true\n---\n",
		"skills/conductor/SKILL.md", "", "skills/d/other.md", ""), "skills")
	const want = "- deploy (skills/a/SKILL.md): Ships it\n- b (skills/b/SKILL.md): description: Use when: asked\n"
	if got := Section(nil, nil, skills); !strings.HasSuffix(got, "follow it.\n"+want) {
		t.Error(got)
	}
}
