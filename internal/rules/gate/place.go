package gate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
)

// Place is a line of an artifact or of the source, to which a person has tied their words.
type Place struct {
	Path string
	Line int
	Text string
	// Units have written the file.
	Units []string
}

var pathAndLine = regexp.MustCompile(`^(.+?):(\d{1,9})(:\d*)?$`) // Compilers and editors add a column.

// Locate reads PATH:LINE. The end of a path is enough for a file that the gate names. source reads a file of the gate's code.
func (g Gate) Locate(typed string, source func(file string) (content string, exists bool)) (Place, error) {
	parts := pathAndLine.FindStringSubmatch(strings.TrimSpace(typed))
	if parts == nil {
		return Place{}, refusal.Misuse("%q names no line; write PATH:LINE, such as src/refund.go:42", typed)
	}
	line, _ := strconv.Atoi(parts[2]) // It is a few digits.
	place, writers := Place{Path: path.Clean(parts[1]), Line: line}, g.writers()
	if _, inSource := source(place.Path); !inSource && writers[place.Path] == nil {
		var err error
		if place.Path, err = complete(place.Path, writers); err != nil {
			return Place{}, err
		}
	}
	content, exists := source(place.Path)
	if !exists {
		content, _ = g.record.Read(place.Path)
	}
	lines := slices.Collect(strings.Lines(content))
	if line < 1 || line > len(lines) {
		return Place{}, refusal.Misuse("%s has %s in the work at this gate, so no line %d; `conductor diff` shows it",
			place.Path, text.Count(len(lines), "line"), line)
	}
	place.Text = text.Clip(lines[line-1], 200)
	place.Units = writers[place.Path]
	return place, nil
}

// writers holds the units that have written each file that the gate names.
func (g Gate) writers() map[string][]string {
	units := map[string][]string{}
	for file, t := range g.artifacts() {
		units[file] = append(units[file], t.Name)
	}
	for _, t := range g.covered() {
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
		return "", refusal.Misuse("the work at this gate has no file %s; give its path from the project's folder, as `conductor diff` does", end)
	case 1:
		return found[0], nil
	}
	return "", refusal.Misuse("%s could be %s; give more of its path", end, text.List(text.SortedSet(found)))
}

// String quotes the line, since its number will not hold once the lead has changed the file.
func (p Place) String() string {
	return fmt.Sprintf("At %s:%d, which reads: %s", p.Path, p.Line, p.Text)
}
