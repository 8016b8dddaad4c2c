package swarm

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
)

// Names lists the units' names.
func Names(units []Unit) []string {
	var names []string
	for _, unit := range units {
		names = append(names, unit.Name)
	}
	return names
}

// Match returns the known names that a person has typed, in order and each once.
func Match(typed, known []string) ([]string, error) {
	var names []string
	for _, name := range typed {
		at := slices.IndexFunc(known, func(unit string) bool { return strings.EqualFold(unit, strings.TrimSpace(name)) })
		if at < 0 && !slices.ContainsFunc(known, func(unit string) bool { return unit != "" }) {
			return nil, refusal.Misuse("this work has no units; leave out --unit")
		} else if at < 0 {
			return nil, refusal.Misuse("there is no unit %q here; leave out --unit, or choose from: %s", name, text.List(known))
		}
		names = append(names, known[at])
	}
	return text.SortedSet(names), nil
}
