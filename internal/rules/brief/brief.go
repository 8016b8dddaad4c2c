// Package brief turns a grant into the text that an agent reads.
//
// What stays the same comes first, so that prompt caches hit. A brief holds no absolute path, time or delegation id.
package brief

import (
	_ "embed"
	"strings"
	"sync"
	"text/template"

	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

// Brief is all that one step is told.
type Brief struct {
	topology.Step
	Cast    topology.Stage
	Stage   string
	Persona string
	// Lenses are the personas that the lead of an inline stage also takes on.
	Lenses       []Section
	Instructions string
	// Installed is true if the instructions come from a copy of the original.
	Installed bool
	// Condition is set if the lead may find that the stage does not apply.
	Condition           string
	Depth, TestStrategy string
	Rules               []Section
	Request             string
	// Record and CodeKnowledge are the folders of approved work.
	Record, CodeKnowledge string
	// Library holds the folders of reference documents.
	Library []string
	Unit    swarm.Unit
	// Inputs are the reading list, Work the stage's files as they stand, and Positions the granted contributions.
	Inputs, Work, Positions []string
	Owed, Optional          []string
	Templates               []string
	Source                  Source
	Autonomous              bool
	Answers                 []Section
	Edits                   []edits.Edit
	// Retry is why the last attempt was not accepted.
	Retry string
}

// Section is a titled passage.
type Section struct{ Title, Text string }

// Source says what the step may do with the project's code.
type Source struct {
	Present, Must, May bool
	// Changed is true if the view's last commit holds this work's own changes.
	Changed bool
	Check   string
	Protect []string
}

//go:embed brief.tmpl
var wording string

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"quote":  func(words string) string { return text.Indent(words, "> ") },
		"join":   func(words []string) string { return strings.Join(words, ", ") },
		"marker": contributions.Marker,
	}).Parse(wording))
})

// Text writes the brief out.
func (b *Brief) Text() (string, error) {
	var out strings.Builder
	err := layout().Execute(&out, b)
	return out.String(), err
}
