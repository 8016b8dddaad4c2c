package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/brief"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/learning"
)

const practicesStage = "practices-discovery"

var ruleFiles = []string{"org", "team", "project"}

func (e *Engine) memoryFile(name string) string { return e.SpaceDir() + "/memory/" + name + ".md" }

func (c *change) scaffoldMemory() {
	for _, name := range ruleFiles {
		if _, exists := c.Read(c.engine.memoryFile(name)); !exists {
			c.Write(c.engine.memoryFile(name), c.rulesOf(name))
		}
	}
}

func (c *change) rulesOf(name string) string {
	content, _ := c.Read(c.engine.memoryFile(name))
	return cmp.Or(content, learning.Blank("Rules of the "+name))
}

// rules returns what the rule files say, the widest first.
func (e *Engine) rules(phase string) []brief.Section {
	var sections []brief.Section
	for _, name := range append(slices.Clip(ruleFiles), "phases/"+phase) {
		content, _ := e.record.Read(e.memoryFile(name))
		if rules := learning.Rules(content); rules != "" {
			sections = append(sections, brief.Section{Title: name + ".md", Text: rules})
		}
	}
	return sections
}

func (c *change) noteLearnings(candidates []learning.Candidate) {
	file := c.visit.Dir + "/" + record.StageMemory
	for _, candidate := range candidates {
		memory, _ := c.Read(file)
		c.Write(file, learning.Note(memory, c.date(), candidate))
	}
}

func (c *change) keepLearnings(kept []string) error {
	for _, name := range kept {
		id, home, _ := strings.Cut(strings.ToLower(strings.TrimSpace(name)), ":")
		at := slices.IndexFunc(c.visit.Learnings, func(candidate learning.Candidate) bool { return candidate.ID == id })
		if home = cmp.Or(home, "project"); at < 0 || home != "project" && home != "team" {
			return Misuse("this gate offers no learning %q; name one that `conductor status` shows, as c1 or c1:team", name)
		}
		candidate := c.visit.Learnings[at]
		if candidate.Contradicts != "" {
			return Refuse("%s contradicts a rule of org.md: %q; approve without keeping it, and if the rule is wrong change %s", id, candidate.Contradicts, c.engine.memoryFile("org"))
		}
		if learning.Holds(c.rulesOf("team")+c.rulesOf("project"), candidate) {
			continue
		}
		c.Write(c.engine.memoryFile(home), learning.Keep(c.rulesOf(home), c.row.Slug, c.date(), candidate))
		c.Log(c.entry(audit.RuleLearned).With("Candidate-ID", id).With("Destination", c.engine.memoryFile(home)).With("Heading", "Corrections").With("Source", candidate.Agent))
	}
	return nil
}

func (c *change) promotePractices(proof proof) {
	if c.row.Slug != practicesStage {
		return
	}
	var written []string
	for _, pair := range [][2]string{{"team-practices.md", "team"}, {"discovered-rules.md", "project"}} {
		practices, _ := c.Read(c.visit.Dir + "/" + pair[0])
		if promoted, sections := learning.Promote(c.rulesOf(pair[1]), edits.WithoutReview(practices)); sections != nil {
			c.Write(c.engine.memoryFile(pair[1]), promoted)
			written = append(written, sections...)
		}
	}
	c.State.Set("Practices Affirmed Timestamp", c.Now.Format(time.RFC3339))
	c.Log(c.entry(audit.PracticesAffirmed).With("Affirming User", proof.by).With("Sections Written", listed(written)))
}
