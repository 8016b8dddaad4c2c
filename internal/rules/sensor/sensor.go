// Package sensor holds the sensors that only read text. All sensors advise, and none blocks a gate.
package sensor

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// The built-in sensors. The last two are the project's own tools, which a worker runs.
const (
	RequiredSectionsID = "required-sections"
	UpstreamCoverageID = "upstream-coverage"
	LinterID           = "linter"
	TypeCheckID        = "type-check"
)

// ReadsSource reports whether a built-in sensor looks at code.
func ReadsSource(id string) bool { return id == LinterID || id == TypeCheckID }

// Reading is what one sensor found. No findings is a pass.
type Reading struct {
	Sensor   string   `json:"sensor"`
	Path     string   `json:"path,omitempty"`
	Findings []string `json:"findings,omitempty"`
}

// RequiredSections asks for every heading of the team's template or, without one, for two sections.
func RequiredSections(file, artifact, template string) Reading {
	reading := Reading{Sensor: RequiredSectionsID, Path: file}
	has := headings(artifact)
	if template == "" && len(has) < 2 {
		reading.Findings = []string{fmt.Sprintf("It has %s; at least two are expected.", text.Count(len(has), "## heading"))}
	}
	for _, wanted := range headings(template) {
		if !slices.ContainsFunc(has, func(h string) bool { return strings.EqualFold(h, wanted) }) {
			reading.Findings = append(reading.Findings, fmt.Sprintf("The template's section %q is missing.", wanted))
		}
	}
	return reading
}

func headings(markdown string) []string {
	var found []string
	fenced := false
	for line := range strings.Lines(markdown) {
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		} else if title, ok := strings.CutPrefix(line, "## "); ok && !fenced {
			found = append(found, strings.Trim(title, " *#\n"))
		}
	}
	return found
}

// UpstreamCoverage asks that a stage's artifacts together mention each input, by slug, file name or folder.
func UpstreamCoverage(dir, artifacts string, inputs []string) Reading {
	reading := Reading{Sensor: UpstreamCoverageID, Path: dir}
	artifacts = strings.ToLower(artifacts)
	for _, input := range inputs {
		name := strings.ToLower(path.Base(input))
		slug, folder := strings.TrimSuffix(name, path.Ext(name)), strings.ToLower(path.Base(path.Dir(input)))
		if !strings.Contains(artifacts, slug) && !strings.Contains(artifacts, folder+"/") {
			reading.Findings = append(reading.Findings, "No artifact mentions the input "+name+".")
		}
	}
	reading.Findings = text.SortedSet(reading.Findings)
	return reading
}
