package gate

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
)

// Placed is a comment of the last request for changes, in the work as it is now.
type Placed struct {
	history.Comment
	// Now has its file and its lines, or those that have taken their place. It has no line if the file is gone.
	Now history.LineComment
	// IsArtifact is false for a file of the source.
	IsArtifact bool
}

// Placed follows each comment through the revision. source reads a file of a tree.
func (g Gate) Placed(source func(code.Tree, string) (content string, exists bool)) (placed []Placed) {
	request := g.visit.Request()
	if request == nil {
		return nil
	}
	for _, c := range request.Comments {
		then, isArtifact := g.visit.Seen[c.Path]
		now, exists := g.record.Read(c.Path)
		p := Placed{Comment: c, IsArtifact: isArtifact, Now: history.LineComment{Path: c.Path}}
		if !isArtifact {
			then, _ = source(request.Tip, c.Path)
			if now, exists = source(g.visit.Tip, c.Path); !exists && then != "" {
				p.Now.Path, now, exists = g.renamed(c.Path, then, source)
			}
		}
		if exists || c.Line < 0 {
			p.Now.Line = follow(c.LineComment, then, now)
		}
		if c.Line > 0 && c.Last > 0 && exists {
			if last, _ := edits.FollowLine(then, now, c.Last); last > p.Now.Line {
				p.Now.Last = last
			}
		}
		placed = append(placed, p)
	}
	return placed
}

// renamed returns the new file that has over half of the lines of one that is gone or, if there is none, that one's own path.
func (g Gate) renamed(file, then string, source func(code.Tree, string) (string, bool)) (path, content string, found bool) {
	was := slices.Collect(strings.Lines(then))
	for _, t := range g.coveredTracks() {
		for _, change := range changesOf(t) {
			if change.Status != added {
				continue
			}
			content, _ = source(g.visit.Tip, change.Path)
			is := text.SortedSet(slices.Collect(strings.Lines(content)))
			lost := slices.DeleteFunc(slices.Clone(was), func(line string) bool {
				_, isKept := slices.BinarySearch(is, line)
				return isKept
			})
			if 2*len(lost) < len(was) {
				return change.Path, content, true
			}
		}
	}
	return file, "", false
}

// follow returns where a comment on one version of a text belongs in another.
func follow(c history.LineComment, then, now string) int {
	before, after := linesReading(then, c.Code), linesReading(now, c.Code)
	if c.Line < 0 { // It stays with the removed line, unless that has come back.
		if len(after) > len(before) {
			return nearest(after, -c.Line)
		}
		return c.Line
	}
	line := nearest(before, c.Line) // The person may have been reading one unit's version of the file.
	moved, isRewritten := edits.FollowLine(then, now, line)
	if isRewritten && len(before) == 1 && len(after) == 1 {
		return after[0]
	}
	return moved
}

// linesReading returns the numbers of the lines that a comment's quote could be of.
func linesReading(content, quote string) (numbers []int) {
	quote = text.Clip(quote, longestQuote)
	for i, line := range strings.Split(content, "\n") {
		if text.Clip(line, longestQuote) == quote {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// nearest returns the number that is closest to a line or, if there are none, that line.
func nearest(numbers []int, line int) int {
	if len(numbers) == 0 {
		return line
	}
	distance := func(n int) int { return max(n-line, line-n) }
	return slices.MinFunc(numbers, func(a, b int) int { return distance(a) - distance(b) })
}
