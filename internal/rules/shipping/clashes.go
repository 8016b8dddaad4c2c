package shipping

import (
	"fmt"
	"slices"
	"sort"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pull"
)

// DescribeClash says how some work stands with that on another ticket.
func DescribeClash(c pull.Clash) string {
	if c.Files == nil {
		return fmt.Sprintf("The check fails on this work together with that on ticket #%d, though it passes on each.", c.Ticket)
	}
	return fmt.Sprintf("This work conflicts with that on ticket #%d, in %s.", c.Ticket, text.Clip(text.List(c.Files), 300))
}

// A Pair is two changes, by their places in a list, the lower first.
type Pair [2]int

func pairOf(a, b int) Pair { return Pair{min(a, b), max(a, b)} }

// RedPairs finds, among so many changes, the pairs on which the check fails though it passes on each. It checks as many together as
// can be merged, and halves a group only if that is red, so changes that all go together cost one run.
func RedPairs(count int, conflicts []Pair, isGreen func(group []int) bool) (red []Pair) {
	s := search{count: count, apart: map[Pair]bool{}, settled: map[Pair]bool{}}
	for _, pair := range conflicts {
		s.apart[pair] = true
	}
	for group := s.nextGroup(); group != nil; group = s.nextGroup() {
		if isGreen(group) {
			for i, a := range group {
				for _, b := range group[:i] {
					s.settled[pairOf(a, b)] = true
				}
			}
			continue
		}
		// The shortest start of the group that is red ends in one culprit, and the shortest that is red with that one in the other.
		last := sort.Search(len(group)-1, func(i int) bool { return !isGreen(group[:i+1]) })
		culprit := group[last]
		needed := sort.Search(last, func(n int) bool { return !isGreen(append(slices.Clone(group[:n]), culprit)) })
		if needed == 0 { // It is red by itself.
			for other := range count {
				s.apart[pairOf(culprit, other)] = true
			}
			continue
		}
		pair := pairOf(culprit, group[needed-1])
		s.apart[pair] = true
		if !isGreen(pair[:]) && isGreen(pair[:1]) && isGreen(pair[1:]) {
			red = append(red, pair)
		}
	}
	return red
}

// A search knows which pairs must not be in one group, and which have been in one that was green.
type search struct {
	count          int
	apart, settled map[Pair]bool
}

// nextGroup returns a pair of which nothing is known, with all that may join it, in order. It is nil if there is no such pair.
func (s search) nextGroup() []int {
	for a := range s.count {
		for b := a + 1; b < s.count; b++ {
			if s.apart[Pair{a, b}] || s.settled[Pair{a, b}] {
				continue
			}
			group := []int{a, b}
			for other := range s.count {
				if !slices.ContainsFunc(group, func(member int) bool { return member == other || s.apart[pairOf(member, other)] }) {
					group = append(group, other)
				}
			}
			slices.Sort(group)
			return group
		}
	}
	return nil
}
