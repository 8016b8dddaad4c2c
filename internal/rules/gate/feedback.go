package gate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/history"
)

// Feedback is what a person says at a gate.
type Feedback struct {
	// Words are about the work as a whole.
	Words    string
	Comments []history.LineComment
	// Reading is the unit whose work alone they had before them. Words that name no unit are for that one.
	Reading string
}

// Text returns the feedback as an agent reads it. Each comment quotes its line, since a number will not hold once the lead has
// changed the file.
func (f Feedback) Text() string {
	all := f.Words
	for _, c := range f.Comments {
		verb := "reads"
		if c.Last != 0 {
			verb = "begins with"
		} else if c.Line < 0 {
			verb = "read"
		}
		all += strings.TrimSuffix(fmt.Sprintf("\n\nAt %s, which %s `%s`:\n%s", c.Place(), verb, text.Clip(c.Code, longestQuote), c.Words), "\n")
	}
	return strings.TrimSpace(all)
}

// Redacted returns the feedback with each of its texts passed through redact.
func (f Feedback) Redacted(redact func(string) string) Feedback {
	f.Words, f.Comments = redact(f.Words), slices.Clone(f.Comments)
	for i, c := range f.Comments {
		f.Comments[i].Code, f.Comments[i].Words = text.Clip(redact(c.Code), longestQuote), redact(c.Words)
	}
	return f
}

// revising returns the revision that has some units heed the feedback.
func (f Feedback) revising(units []string) history.Revised {
	revised := history.Revised{Units: units, Feedback: f.Text()}
	if len(f.Comments) > 0 {
		revised.Comments, revised.Words = slices.Clone(f.Comments), f.Words
	}
	return revised
}

// longestQuote is how many characters of its line a comment keeps.
const longestQuote = 200

var pathAndLine = lazy.MustCompile(`^(.+?):(\d{1,9})(?:-(\d{1,9})|:\d*)?$`) // Compilers and editors add a column.

// Locate reads PATH:LINE or PATH:FIRST-LAST, and returns a comment there that has no words yet. The end of a path is enough for a file that the gate names. source reads a file of the gate's code.
func (g Gate) Locate(typed string, source func(file string) (content string, exists bool)) (history.LineComment, error) {
	parts := pathAndLine().FindStringSubmatch(strings.TrimSpace(typed))
	if parts == nil {
		return history.LineComment{}, refusal.Misuse("%q names no line; write PATH:LINE, such as src/refund.go:42", typed)
	}
	line, _ := strconv.Atoi(parts[2]) // It is a few digits.
	last, _ := strconv.Atoi(cmp.Or(parts[3], parts[2]))
	line, last = min(line, last), max(line, last)
	place := history.LineComment{Path: path.Clean(parts[1]), Line: line}
	writers := g.writers()
	if _, inSource := source(place.Path); !inSource && writers[place.Path] == nil {
		var err error
		if place.Path, err = complete(place.Path, writers); err != nil {
			return history.LineComment{}, err
		}
	}
	content, exists := source(place.Path)
	if !exists {
		content, _ = g.record.Read(place.Path)
	}
	lines := slices.Collect(strings.Lines(content))
	for _, number := range []int{line, last} {
		if number < 1 || number > len(lines) {
			return history.LineComment{}, refusal.Misuse("%s has %s in the work at this gate, so no line %d; %s shows it",
				place.Path, text.Count(len(lines), "line"), number, next.Diff)
		}
	}
	place.Code = strings.TrimRight(lines[line-1], "\r\n")
	if last > line {
		place.Last = last
	}
	return place, nil
}

// writers holds the units that have written each file that the gate names.
func (g Gate) writers() map[string][]string {
	units := map[string][]string{}
	for file, t := range g.artifacts() {
		units[file] = append(units[file], t.Name)
	}
	for _, t := range g.coveredTracks() {
		for _, change := range changesOf(t) {
			units[change.Path] = append(units[change.Path], t.Name)
		}
	}
	return units
}

// complete finds the one file whose path ends like this.
func complete(end string, files map[string][]string) (string, error) {
	var found []string
	for file := range files {
		// A patch puts a/ and b/ before its paths.
		if strings.HasSuffix(file, "/"+end) || end == "a/"+file || end == "b/"+file {
			found = append(found, file)
		}
	}
	switch len(found) {
	case 0:
		return "", refusal.Misuse("the work at this gate has no file %s; give its path from the project's folder, as %s does", end, next.Diff)
	case 1:
		return found[0], nil
	}
	return "", refusal.Misuse("%s could be %s; give more of its path", end, text.List(text.SortedSet(found)))
}
