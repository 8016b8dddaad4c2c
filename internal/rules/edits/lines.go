package edits

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// MergeLines merges two versions of a text line by line. Unlike git, it takes changes that touch without overlapping.
// Where theirs has rewritten all the lines that ours has changed, theirs stands. Any other overlap is a conflict, as are two insertions at one place.
func MergeLines(base, ours, theirs string) (merged string, clean bool) {
	rewrites := udiff.Lines(base, theirs)
	all := slices.DeleteFunc(udiff.Lines(base, ours), func(e udiff.Edit) bool {
		next, _ := slices.BinarySearchFunc(rewrites, e.Start+1, func(r udiff.Edit, at int) int { return r.Start - at })
		return e.Start < e.End && next > 0 && e.End <= rewrites[next-1].End
	})
	all = append(all, rewrites...)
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

// FollowLine returns the number that a line of one text has in another or, if it was rewritten or removed, that of a line in its place.
func FollowLine(before, after string, line int) (now int, isRewritten bool) {
	was, is := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	now = line
	for _, d := range lcs.DiffLines(was, is) {
		if line > d.End {
			now = line + d.ReplEnd - d.End
		} else if line > d.Start {
			now, isRewritten = d.ReplStart+min(line-d.Start, max(d.ReplEnd-d.ReplStart, 1)), true
		}
	}
	return max(min(now, len(is)), 1), isRewritten
}

// GainsLinesOf reports whether a text has gained a line that another has. Lines without a letter or a digit belong to nobody.
func GainsLinesOf(before, after, other string) bool {
	theirs := map[string]bool{}
	for line := range strings.Lines(other) {
		theirs[strings.TrimSpace(line)] = strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}
	for line := range strings.Lines(before) {
		delete(theirs, strings.TrimSpace(line))
	}
	for line := range strings.Lines(after) {
		if theirs[strings.TrimSpace(line)] {
			return true
		}
	}
	return false
}
