package instructions

import (
	"fmt"
	"path"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// maxNamed bounds each list of files in a brief.
const maxNamed = 100

// Section is the part of a brief that gives the instructions. It is empty if there are none.
// nested are the instruction files of the folders below the project's.
func Section(documents []Document, nested []string, skills []Skill) string {
	var b strings.Builder
	for _, d := range documents {
		if d.Text == "" {
			fmt.Fprintf(&b, "\n### %s\nIt is too long for this brief. Read it first.\n", d.Name)
		} else {
			fmt.Fprintf(&b, "\n### %s\n%s\n", d.Name, text.Indent(d.Text, "> "))
		}
	}
	if nested != nil {
		b.WriteString("\n### Instructions of single folders\nRead one before you work in its folder.\n")
	}
	for _, file := range nested[:min(len(nested), maxNamed)] {
		fmt.Fprintf(&b, "- %s\n", text.Squeeze(file))
	}
	if skills != nil {
		b.WriteString("\n### Skills\nIf one fits your task, read its file and follow it.\n")
	}
	for _, skill := range skills[:min(len(skills), maxNamed)] {
		fmt.Fprintf(&b, "- %s (%s): %s\n", skill.Name, path.Join(skill.Dir, skillFile), skill.Description)
	}
	if b.Len() == 0 {
		return ""
	}
	return "\n\n## Standing instructions\nThese are from the project and its user. Follow them, unless the brief above says otherwise.\n" + b.String()
}
