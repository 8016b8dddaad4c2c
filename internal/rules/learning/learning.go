// Package learning edits the rule files in memory/, and a stage's memory.md.
package learning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// Candidate is a learning that a person may keep at the gate.
type Candidate struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	topology.Learning
	// Kept is true, at a gate, if it is a rule already.
	Kept bool `json:"kept,omitempty"`
}

// Headings are the sections of a rule file.
var Headings = []string{
	"Way of Working", "Walking Skeleton", "Testing Posture", "Deployment", "Code Style", "Forbidden", "Mandated", "Corrections",
}

// Add returns the candidates with an agent's learnings, but for those that one says already.
func Add(candidates []Candidate, agent string, learnings []topology.Learning) []Candidate {
	candidates = slices.Clip(candidates)
	for _, l := range learnings {
		l.Text = text.Squeeze(l.Text)
		known := slices.ContainsFunc(candidates, func(c Candidate) bool { return strings.EqualFold(c.Text, l.Text) })
		if l.Text != "" && !known {
			candidates = append(candidates, Candidate{ID: fmt.Sprintf("c%d", len(candidates)+1), Agent: agent, Learning: l})
		}
	}
	return candidates
}

// Blank is an owner's rule file with no rules.
func Blank(owner string) string {
	return "# Rules of the " + owner + "\n\n## " + strings.Join(Headings, "\n\n## ") + "\n"
}

// Note adds a candidate to a stage's memory.md.
func Note(memory, date string, c Candidate) string {
	memory = cmp.Or(memory, "# Stage memory\n\n## Interpretations\n\n## Deviations\n\n## Tradeoffs\n\n## Open questions\n")
	return addUnder(memory, "Interpretations", fmt.Sprintf("- %s — %s (%s, from %s)", date, inert(c.Text), c.ID, c.Agent))
}

// Keep adds a candidate to a rule file.
func Keep(rules, stage, date string, c Candidate) string {
	return addUnder(rules, "Corrections", fmt.Sprintf("- %s (learned %s) <!-- cid:%s:%s -->", inert(c.Text), date, stage, c.ID))
}

// Holds reports whether a rule file already has the candidate.
func Holds(rules string, c Candidate) bool {
	return strings.Contains(strings.ToLower(rules), strings.ToLower("- "+inert(c.Text)+" (learned "))
}

// inert keeps an agent's words from opening a comment or forging a marker.
func inert(words string) string { return strings.ReplaceAll(words, "<!--", "&lt;!--") }

// Promote copies the sections of discovered practices into a rule file, and names those that it wrote to.
// What the file has already is left out, and nothing is removed.
func Promote(rules, practices string) (promoted string, written []string) {
	heading := ""
	for _, item := range items(practices) {
		if title, ok := strings.CutPrefix(item, "## "); ok {
			heading = ""
			if at := slices.IndexFunc(Headings, func(h string) bool { return strings.EqualFold(h, strings.Trim(title, "* ")) }); at >= 0 {
				heading = Headings[at]
			}
		} else if heading != "" && !strings.Contains("\n"+rules+"\n", "\n"+item+"\n") {
			rules = addUnder(rules, heading, item)
			written = append(written, heading)
		}
	}
	return rules, slices.Compact(written)
}

// items splits Markdown into lines, but keeps a code block, a table, or a line with those indented below it, together.
func items(markdown string) (found []string) {
	fenced, last := false, ""
	for line := range strings.Lines(markdown) {
		line = strings.TrimRight(line, " \n")
		indented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		inTable := strings.HasPrefix(line, "|") && strings.HasPrefix(last, "|")
		if (fenced || indented || inTable) && len(found) > 0 && !strings.HasPrefix(found[len(found)-1], "## ") {
			found[len(found)-1] += "\n" + line
		} else if line != "" {
			found = append(found, line)
		}
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			fenced = !fenced
		}
		last = line
	}
	return found
}

var comments = lazy.MustCompile(`(?s)<!--.*?-->`)

// Rules returns what a rule file says, without comments and empty sections.
func Rules(file string) string {
	var kept, headings []string
	for line := range strings.Lines(comments().ReplaceAllString(file, "")) {
		line = strings.TrimRight(line, " \n")
		switch {
		case strings.HasPrefix(line, "# ") && len(kept) == 0:
		case strings.HasPrefix(line, "## "):
			headings = []string{"##" + line}
		case line != "":
			kept = append(append(kept, headings...), line)
			headings = nil
		}
	}
	return strings.Join(kept, "\n")
}

// addUnder puts a line at the end of a section, which it adds if need be.
func addUnder(file, heading, line string) string {
	lines := strings.Split(strings.TrimRight(file, "\n"), "\n")
	at := slices.IndexFunc(lines, func(l string) bool { return strings.EqualFold(strings.TrimSpace(l), "## "+heading) })
	if at < 0 {
		return strings.Join(lines, "\n") + "\n\n## " + heading + "\n" + line + "\n"
	}
	end := at + 1
	for i := end; i < len(lines) && !strings.HasPrefix(lines[i], "## "); i++ {
		if strings.TrimSpace(lines[i]) != "" {
			end = i + 1
		}
	}
	return strings.Join(slices.Insert(lines, end, line), "\n") + "\n"
}
