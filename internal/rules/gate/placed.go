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
	// Now is its line, or the one that has taken its place, as in a [history.LineComment]. It is 0 if the file is gone.
	Now int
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
		if !isArtifact {
			then, _ = source(request.Tip, c.Path)
			now, exists = source(g.visit.Tip, c.Path)
		}
		p := Placed{Comment: c, IsArtifact: isArtifact}
		if exists || c.Line < 0 {
			p.Now = follow(c.LineComment, then, now)
		}
		placed = append(placed, p)
	}
	return placed
}

// follow returns where a comment on one version of a text belongs in another.
func follow(c history.LineComment, then, now string) int {
	if c.Line < 0 { // It stays with the removed line, unless that has come back.
		if len(linesReading(now, c.Code)) > len(linesReading(then, c.Code)) {
			return nearest(linesReading(now, c.Code), -c.Line)
		}
		return c.Line
	}
	line := nearest(linesReading(then, c.Code), c.Line) // The person may have been reading one unit's version of the file.
	moved, isRewritten := edits.FollowLine(then, now, line)
	if same := linesReading(now, c.Code); isRewritten && len(same) == 1 && len(linesReading(then, c.Code)) == 1 {
		return same[0]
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
