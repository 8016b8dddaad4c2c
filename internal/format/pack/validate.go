package pack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/topology"
)

// BuiltinSensors need no manifest.
var BuiltinSensors = []string{"required-sections", "upstream-coverage", "linter", "type-check"}

var stagesWithEffects = []string{"environment-provisioning", "deployment-execution", "performance-validation"}

// check finds what is wrong with a stage file by itself.
func (s *Stage) check() error {
	if err := checkName("slug", s.Slug); err != nil {
		return err
	}
	if !slices.Contains(state.Phases, s.Phase) {
		return fmt.Errorf("unknown phase %q; use one of %s", s.Phase, strings.Join(state.Phases[1:], ", "))
	}
	if (s.Phase == "initialization") != slices.Contains(Initialization, s.Slug) {
		return errors.New("initialization has three fixed stages, which the conductor does itself; use another phase or slug")
	}
	if s.Phase == "initialization" {
		return nil
	}
	if s.ForEach != "" && s.ForEach != "unit-of-work" {
		return fmt.Errorf("for_each is %q; use unit-of-work, or remove it", s.ForEach)
	}
	if s.Execution != "" && s.Execution != "always" && !s.Conditional() {
		return fmt.Errorf("execution is %q; use ALWAYS or CONDITIONAL", s.Execution)
	}
	if s.MaxReviews < 0 {
		return errors.New("reviewer_max_iterations is negative; use 1 or more")
	}
	if len(s.Scopes)+len(s.Produces) == 0 {
		return errors.New("produces and scopes are missing; add them to the front matter")
	}
	for _, artifact := range slices.Concat(s.Produces, s.Optional) {
		if err := checkName("the artifact", artifact); err != nil {
			return err
		}
		if FileName(artifact) == "memory.md" {
			return errors.New("memory.md is the conductor's own file in each stage; give the artifact another name")
		}
	}
	return checkName("lead_agent", s.Lead)
}

// link resolves the names that stages use.
func (l *loader) link() {
	for _, s := range l.Stages {
		if s.Effects == nil {
			s.Effects = new(slices.Contains(stagesWithEffects, s.Slug))
		}
		for _, scope := range s.Scopes {
			if l.Scopes[scope] == nil {
				l.Scopes[scope] = &Scope{Name: scope, Depth: "Standard"}
			}
		}
		if s.Phase != "initialization" {
			l.report(s.File, l.linkStage(s))
		}
	}
}

// linkAgents gives each of a stage's agents its full name.
func (p *Pack) linkAgents(s *Stage) error {
	names := []*string{&s.Lead}
	for i := range s.Supports {
		names = append(names, &s.Supports[i])
	}
	if s.Reviewer != "" {
		names = append(names, &s.Reviewer)
	}
	for _, name := range names {
		agent, err := p.Agent(*name)
		if err != nil {
			return err
		}
		*name = agent.Name
	}
	return nil
}

func (l *loader) linkStage(s *Stage) error {
	if err := l.linkAgents(s); err != nil {
		return err
	}
	if err := s.Cast().Validate(); err != nil && !errors.Is(err, topology.ErrReserved) {
		return err
	}
	for _, slug := range s.Requires {
		if l.bySlug[slug] == nil {
			nearest := text.Nearest(slug, slices.Sorted(maps.Keys(l.bySlug)))
			return fmt.Errorf("requires_stage names the unknown stage %q; did you mean %q?", slug, nearest)
		}
	}
	for _, id := range s.Sensors {
		if l.Sensors[id] == nil && !slices.Contains(BuiltinSensors, id) && !l.Installed {
			return fmt.Errorf("unknown sensor %q; add sensors/%s.md, or use one of %s", id, id, strings.Join(BuiltinSensors, ", "))
		}
	}
	return nil
}

// order sorts by phase, then number, then requires_stage, then slug.
func (l *loader) order() {
	rank := func(a, b *Stage) int {
		return cmp.Or(slices.Index(state.Phases, a.Phase)-slices.Index(state.Phases, b.Phase), compareNumbers(a.Number, b.Number))
	}
	left := slices.SortedFunc(slices.Values(l.Stages), func(a, b *Stage) int { return cmp.Or(rank(a, b), strings.Compare(a.Slug, b.Slug)) })
	placed := map[string]bool{}
	unplaced := func(slug string) bool { return !placed[slug] }
	l.Stages = nil
	for len(left) > 0 {
		at := slices.IndexFunc(left, func(s *Stage) bool { return !slices.ContainsFunc(s.Requires, unplaced) })
		if at < 0 {
			l.report(left[0].File, fmt.Errorf("requires_stage forms a cycle: %s; remove one of these links", l.cycle(left[0], unplaced)))
			return
		}
		if first := left[0]; rank(first, left[at]) != 0 {
			needed := first.Requires[slices.IndexFunc(first.Requires, unplaced)]
			if cycle := l.cycle(first, unplaced); cycle != "" {
				l.report(first.File, fmt.Errorf("requires_stage forms a cycle: %s; remove one of these links", cycle))
			} else {
				l.report(first.File, fmt.Errorf("it requires %s, which runs later; change requires_stage, the phase or the number", needed))
			}
			return
		}
		placed[left[at].Slug] = true
		l.Stages = append(l.Stages, left[at])
		left = slices.Delete(left, at, at+1)
	}
	l.fillDefaults()
}

func (l *loader) cycle(from *Stage, unplaced func(string) bool) string {
	var trail []string
	for !slices.Contains(trail, from.Slug) {
		trail = append(trail, from.Slug)
		next := slices.IndexFunc(from.Requires, unplaced)
		if next < 0 {
			return ""
		}
		from = l.bySlug[from.Requires[next]]
	}
	return strings.Join(append(trail[slices.Index(trail, from.Slug):], from.Slug), " → ")
}

// fillDefaults sets what depends on a stage's place in the order.
func (l *loader) fillDefaults() {
	built, inPhase := false, map[string]int{}
	for _, s := range l.Stages {
		inPhase[s.Phase]++
		s.Number = cmp.Or(s.Number, fmt.Sprintf("%d.%d", slices.Index(state.Phases, s.Phase), inPhase[s.Phase]))
		built = built || s.Slug == "build-and-test"
		if s.WritesSource == nil {
			s.WritesSource = new(built)
		}
		l.report(s.File, errors.Join(s.checkPlanFirst(), s.checkAttempts()))
		for _, artifact := range slices.Concat(s.Produces, s.Optional) {
			l.producers[artifact] = append(l.producers[artifact], s)
		}
	}
}

// compareNumbers puts 2.10 after 2.9, and a stage with no number last.
func compareNumbers(a, b string) int {
	if a == "" || b == "" {
		return strings.Compare(b, a)
	}
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(x, y string) int {
		return cmp.Or(len(x)-len(y), strings.Compare(x, y))
	})
}

var optionalKeys = []string{
	"support_agents", "reviewer", "consumes", "requires_stage", "sensors",
	"for_each", "workspace_requires", "writes_source", "effects", "execution", "plan_first", "attempts", "only_in_scope",
}

// Warnings are what is allowed, and probably not meant.
func (p *Pack) Warnings() (warnings []string) {
	for _, s := range p.Stages {
		if s.Mode == string(topology.AgentTeam) {
			warnings = append(warnings, s.File+": "+topology.ErrReserved.Error())
		}
		for _, key := range slices.Sorted(maps.Keys(s.Ignored)) {
			if near := text.Nearest(key, optionalKeys); levenshtein.ComputeDistance(key, near) <= 2 {
				warnings = append(warnings, fmt.Sprintf("%s: the key %q is ignored; did you mean %q?", s.File, key, near))
			}
		}
		for _, input := range s.Consumes {
			if p.Producers(input.Artifact) == nil {
				warnings = append(warnings, fmt.Sprintf("%s: it consumes %q, which no stage produces", s.File, input.Artifact))
			}
		}
	}
	return warnings
}
