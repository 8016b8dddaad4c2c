package patch

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/conductor/conductor/internal/base/text"
)

// The kinds of lines. One that has not changed has none.
const (
	Added   = "add"
	Removed = "del"
	// Gap stands for unchanged lines that are not shown.
	Gap = "gap"
)

// Line is a line of code, or a gap. Old and New are 0 on a side that lacks it.
type Line struct {
	Kind     string
	Old, New int64
	// Text of a gap is the heading that git has found for what follows.
	Text string
	HTML template.HTML
	// Ending names how a changed line ends, where that may be the change.
	Ending string
	// Hidden are the lines of a gap, if they can be shown.
	Hidden Range
}

// A Range is some lines of a file as it is now, both ends included.
type Range struct{ From, To int64 }

// toTheEnd ends a range in a file whose length is not known.
const toTheEnd = math.MaxInt64

// step is how many lines of a large gap are shown at a time.
const step = 20

// An Expansion is a way to see more of a gap.
type Expansion struct {
	Label string
	Range
}

// Expansions offers all of a small gap, and each end of a large one at which shown lines adjoin.
func (l Line) Expansions() (offers []Expansion) {
	from, to := l.Hidden.From, l.Hidden.To
	if from == 0 {
		return nil
	}
	if to-from < 2*step {
		return []Expansion{{"Show " + text.Count(int(to-from+1), "line"), l.Hidden}}
	}
	if from > 1 {
		offers = append(offers, Expansion{fmt.Sprintf("↓ Show the lines after %d", from-1), Range{from, from + step - 1}})
	}
	if to != toTheEnd {
		offers = append(offers, Expansion{fmt.Sprintf("↑ Show the lines before %d", to+1), Range{to - step + 1, to}})
	}
	return offers
}

// contextLines is how many unchanged lines a patch has after a change, unless the file ends.
const contextLines = 3

// unfold lays out at most so many lines of the file's hunks, with what lies between them.
func (f *File) unfold(most int, o Options) {
	around := f.surroundings(o)
	next, shift := int64(1), int64(0) // The first line that is not laid out yet, and what its number was less what it is.
	for _, hunk := range f.hunks {
		shown := hunk.Lines[:min(len(hunk.Lines), most)]
		if len(shown) == 0 {
			break
		}
		most -= len(shown)
		f.Left -= len(shown)
		first := hunk.NewPosition + 1 - min(hunk.NewLines, 1) // A hunk without lines names the line before.
		f.Lines = append(f.Lines, around.between(Range{next, first - 1}, shift, hunk.Comment)...)
		f.Lines = append(f.Lines, numberLines(hunk, shown)...)
		next, shift = first+hunk.NewLines, shift+hunk.OldLines-hunk.NewLines
	}
	switch {
	case f.Left > 0 || f.Lines == nil:
	case around.content != nil:
		f.Lines = append(f.Lines, around.between(Range{next, int64(len(around.content))}, shift, "")...)
	case f.hunks[len(f.hunks)-1].TrailingContext >= contextLines:
		f.Lines = append(f.Lines, around.between(Range{next, toTheEnd}, shift, "")...)
	}
}

// surroundings are what is known of a file beyond its hunks.
type surroundings struct {
	// content is nil unless some of it is wanted.
	content []string
	wanted  []Range
	// isHidden is true if the patch is not of the file as it is stored, as with an encrypted one.
	isHidden bool
}

func (f *File) surroundings(o Options) surroundings {
	if len(o.More[f.Path]) == 0 {
		return surroundings{isHidden: o.Read == nil}
	}
	stored, _ := o.Read(f.Path) // One that is missing has none of the hunks' lines.
	content := linesOf(stored)
	for _, hunk := range f.hunks {
		for _, line := range numberLines(hunk, hunk.Lines) {
			if line.New > int64(len(content)) || line.New > 0 && content[line.New-1] != line.Text {
				return surroundings{isHidden: true}
			}
		}
	}
	return surroundings{content: content, wanted: o.More[f.Path]}
}

// between returns the wanted lines of a range that has not changed, and gaps for the rest.
func (s surroundings) between(r Range, shift int64, heading string) (lines []Line) {
	for n := r.From; n <= r.To; {
		if slices.ContainsFunc(s.wanted, func(w Range) bool { return w.From <= n && n <= w.To }) {
			lines = append(lines, Line{Old: n + shift, New: n, Text: s.content[n-1]})
			n++
			continue
		}
		gap := Line{Kind: Gap, Hidden: Range{n, r.To}}
		for _, w := range s.wanted {
			if w.From > n && w.From <= w.To {
				gap.Hidden.To = min(gap.Hidden.To, w.From-1)
			}
		}
		if gap.Hidden.To < r.To {
			lines, n = append(lines, gap), gap.Hidden.To+1
			continue
		}
		if gap.Text = text.Visible(heading); s.isHidden {
			gap.Hidden = Range{}
		}
		return append(lines, gap)
	}
	return lines
}

func linesOf(content string) (lines []string) {
	for line := range strings.Lines(content) {
		lines = append(lines, shownLine(line))
	}
	return lines
}

func shownLine(line string) string { return strings.TrimSuffix(text.Visible(line), "\n") }

func numberLines(hunk *gitdiff.TextFragment, shown []gitdiff.Line) (lines []Line) {
	before, after := hunk.OldPosition, hunk.NewPosition
	hasPlainEnds := slices.ContainsFunc(shown, func(l gitdiff.Line) bool { return !l.NoEOL() && !strings.HasSuffix(l.Line, "\r\n") })
	for _, l := range shown {
		line := Line{Text: shownLine(l.Line)}
		switch {
		case l.Op == gitdiff.OpContext:
		case l.NoEOL():
			line.Ending = "no newline"
		case hasPlainEnds && strings.HasSuffix(l.Line, "\r\n"):
			line.Ending = "CRLF"
		}
		switch l.Op {
		case gitdiff.OpAdd:
			line.Kind = Added
			line.New = after
			after++
		case gitdiff.OpDelete:
			line.Kind = Removed
			line.Old = before
			before++
		default:
			line.Old = before
			line.New = after
			before++
			after++
		}
		lines = append(lines, line)
	}
	return lines
}
