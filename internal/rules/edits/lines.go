package edits

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// MergeLines merges two versions of a text line by line. Unlike git, it takes changes that touch without overlapping.
// Two insertions at one place, or one inside the other side's change, are a conflict.
func MergeLines(base, ours, theirs string) (merged string, clean bool) {
	all := slices.Concat(udiff.Lines(base, ours), udiff.Lines(base, theirs))
	slices.SortStableFunc(all, func(a, b udiff.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	all = slices.Compact(all)
	for i := 1; i < len(all); i++ {
		earlier, later := all[i-1], all[i]
		unended := earlier.New != "" && !strings.HasSuffix(earlier.New, "\n")
		if later.Start < earlier.End || later.End == earlier.Start || unended {
			return "", false
		}
	}
	merged, err := udiff.Apply(base, all)
	return merged, err == nil
}
