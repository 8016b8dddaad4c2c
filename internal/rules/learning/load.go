package learning

import (
	"slices"

	"github.com/conductor/conductor/internal/format/layout"
)

// The owners of rule files.
const (
	Org     = "org"
	Team    = "team"
	Project = "project"
)

// Owners are in the order in which their rules win.
var Owners = []string{Org, Team, Project}

// File is what one rule file says.
type File struct{ Name, Text string }

// Load returns the rules that bind the stages of a phase, the widest first.
func Load(folder layout.Folder, phase string) []File {
	var files []File
	for _, name := range append(slices.Clone(Owners), "phases/"+phase) {
		if rules := Rules(folder.Text(folder.RulesFile(name))); rules != "" {
			files = append(files, File{Name: name + ".md", Text: rules})
		}
	}
	return files
}
