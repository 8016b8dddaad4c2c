package swarm

import "slices"

// ByUrgency sorts units by the longest chain of work that waits on each, and otherwise keeps their order.
// A unit therefore always stands before its dependants.
func ByUrgency(units []Unit) []Unit {
	dependants := dependantsOf(units)
	lengths := map[string]int{}
	var length func(name string) int
	length = func(name string) int {
		if lengths[name] == 0 {
			longest := 0
			for _, dependant := range dependants[name] {
				longest = max(longest, length(dependant))
			}
			lengths[name] = longest + 1
		}
		return lengths[name]
	}
	return slices.SortedStableFunc(slices.Values(units), func(a, b Unit) int { return length(b.Name) - length(a.Name) })
}

// Dependants returns every unit that needs this one, directly or not.
func Dependants(units []Unit, name string) []string {
	dependants := dependantsOf(units)
	found, seen := []string{name}, map[string]bool{}
	for i := 0; i < len(found); i++ {
		for _, dependant := range dependants[found[i]] {
			if !seen[dependant] {
				seen[dependant] = true
				found = append(found, dependant)
			}
		}
	}
	return found[1:]
}

// Levels gives each unit the number of the batch that it would be in, from 1.
func Levels(units []Unit) map[string]int {
	levels := map[string]int{}
	for _, u := range ByUrgency(units) {
		levels[u.Name] = 1
		for _, dependency := range u.DependsOn {
			levels[u.Name] = max(levels[u.Name], levels[dependency]+1)
		}
	}
	return levels
}

func dependantsOf(units []Unit) map[string][]string {
	dependants := map[string][]string{}
	for _, u := range units {
		for _, dependency := range u.DependsOn {
			dependants[dependency] = append(dependants[dependency], u.Name)
		}
	}
	return dependants
}
