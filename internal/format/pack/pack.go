// Package pack loads and validates a lifecycle: its stages, agents, scopes and sensors.
package pack

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// Pack is a validated lifecycle.
type Pack struct {
	read *notedFS
	// Stages are in the order in which they run.
	Stages  []*Stage
	Agents  map[string]*Agent
	Scopes  map[string]*Scope
	Sensors map[string]*Sensor
	// Installed marks a copy of the original, whose instructions speak of tools that the conductor replaces.
	Installed bool
	// Folder is as it was given to [Open], and empty for the built-in pack.
	Folder string

	bySlug    map[string]*Stage
	producers map[string][]*Stage
}

// Stage is one stage file.
type Stage struct {
	Slug              string
	Number            string
	Phase             string
	Execution         string
	Condition         string
	Lead              string `yaml:"lead_agent"`
	Supports          words  `yaml:"support_agents"`
	Mode              string
	Reviewer          string
	MaxReviews        int    `yaml:"reviewer_max_iterations"`
	ReviewClass       string `yaml:"review_class"`
	ForEach           string `yaml:"for_each"`
	WorkspaceRequires bool   `yaml:"workspace_requires"`
	WritesSource      *bool  `yaml:"writes_source"`
	Effects           *bool
	PlanFirst         bool `yaml:"plan_first"`
	Attempts          words
	Produces          words
	Optional          words            `yaml:"optional_produces"`
	Kinds             map[string]words `yaml:"produces_kinds"`
	Consumes          []Input
	Requires          words `yaml:"requires_stage"`
	Sensors           words
	Scopes            words
	// OnlyInScope leaves the stage's row out of the state file of any other scope, which the original can then read.
	OnlyInScope bool `yaml:"only_in_scope"`

	// Ignored holds the keys that mean nothing here.
	Ignored map[string]yaml.Node `yaml:",inline"`

	Instructions string `yaml:"-"`
	File         string `yaml:"-"`
}

// Input is an artifact on a stage's reading list.
type Input struct {
	Artifact string
	Only     string `yaml:"conditional_on"`
}

// Agent is one persona.
type Agent struct {
	Name        string
	DisplayName string `yaml:"display_name"`
	Persona     string `yaml:"-"`
}

// Scope is a named choice of stages.
type Scope struct {
	Name         string
	Depth        string
	Keywords     words
	Description  string
	TestStrategy string `yaml:"teststrategy"`
}

// Sensor is a command that advises on files.
type Sensor struct {
	ID      string
	Command string
	Matches string
	Timeout int `yaml:"timeout_seconds"`
}

// Initialization lists the stages that the conductor does itself.
var Initialization = []string{"workspace-scaffold", "workspace-detection", "state-init"}

// Stage returns the stage with a slug, or nil.
func (p *Pack) Stage(slug string) *Stage { return p.bySlug[slug] }

// Producers returns the stages that produce an artifact, in order.
func (p *Pack) Producers(artifact string) []*Stage { return p.producers[artifact] }

// Agent finds an agent by its name, or by the short name between "aidlc-" and "-agent".
func (p *Pack) Agent(name string) (*Agent, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if agent := cmp.Or(p.Agents[name], p.Agents["aidlc-"+name+"-agent"]); agent != nil {
		return agent, nil
	}
	nearest := text.Nearest(name, slices.Sorted(maps.Keys(p.Agents)))
	return nil, fmt.Errorf("unknown agent %q; did you mean %q? Otherwise add agents/%[1]s.md to the pack", name, nearest)
}

// Cast is the stage as the topologies see it.
func (s *Stage) Cast() topology.Stage {
	cast := topology.Stage{
		Mode: topology.Mode(s.Mode), Lead: s.Lead, Supports: s.Supports,
		Reviewer: s.Reviewer, MaxReviews: s.MaxReviews, Effects: *s.Effects, PlanFirst: s.PlanFirst, Collates: true,
	}
	cast.Attempts, _ = topology.ParseAttempts(s.Attempts) // The pack has been validated.
	switch {
	case cast.Mode == topology.Contest && len(s.Attempts) == 0:
		cast.Attempts = make([]string, topology.DefaultAttempts)
	case cast.Mode == topology.Contest && cast.Attempts == nil:
		cast.Mode = topology.Subagent
	case cast.Attempts != nil && (cast.Mode == topology.Subagent || len(s.Supports) == 0 && cast.Mode == topology.Inline):
		cast.Mode = topology.Contest
	}
	if s.ReviewClass == "advisory" {
		cast.MaxReviews = 1
	}
	return cast
}

// In reports whether a scope includes the stage.
func (s *Stage) In(scope string) bool {
	return s.Phase == "initialization" || slices.Contains(s.Scopes, scope)
}

// PerUnit reports whether the stage runs once for each unit of work.
func (s *Stage) PerUnit() bool { return s.ForEach != "" }

// Conditional reports whether the lead may find that the stage does not apply.
func (s *Stage) Conditional() bool { return s.Execution == "conditional" }

// Artifacts returns the file names that a unit of this kind owes, and those that it may add.
// The questions file is the conductor's, and is in neither list.
func (s *Stage) Artifacts(kind string) (owed, optional []string) {
	pick := func(artifacts []string) (files []string) {
		for _, artifact := range artifacts {
			kinds, limited := s.Kinds[artifact]
			if !strings.HasSuffix(artifact, "-questions") && (!limited || kind == "" || slices.Contains(kinds, kind)) {
				files = append(files, FileName(artifact))
			}
		}
		return files
	}
	return pick(s.Produces), pick(s.Optional)
}

// FileName is the file that holds an artifact.
func FileName(artifact string) string {
	switch {
	case artifact == "traceability": // The original's one artifact that is not Markdown.
		return artifact + ".json"
	case path.Ext(artifact) != "":
		return artifact
	}
	return artifact + ".md"
}

// StateVersion is the state file's version in the original's release to which the pack's stages belong. No release takes a record of another version.
func (p *Pack) StateVersion() string {
	if p.Stage("domain-design") != nil {
		return "8"
	}
	return "7"
}
