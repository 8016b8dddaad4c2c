// Package patch lays a diff out as a pull request shows it.
package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/sourcegraph/conc/iter"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
)

// A page shows so many lines of one file among others, and of all files. A file that is asked for alone may have as many as all.
const (
	linesOfOne = 1500
	linesOfAll = 5000
	// linesAlone bounds a page of one file.
	linesAlone = 50_000
)

// File is one file's part of a diff.
type File struct {
	Path string
	// Status says what has become of a file that was not just edited.
	Status         string
	Added, Removed int64
	Generated      bool
	// Lines are nil for a file that is folded. Left counts those that are not shown.
	Lines []Line
	Left  int

	// Digest changes with the lines that are added or removed.
	Digest string

	hunks []*gitdiff.TextFragment
}

// Options say how much of a diff is shown.
type Options struct {
	// Only is the one file to show, unfolded, if it is set.
	Only string
	// More are unchanged lines to show too, by their file. Read returns such a file as the change leaves it.
	More map[string][]Range
	Read func(file string) (content string, exists bool)
}

// Files reads a diff, in the order of its [Tree], with generated files last and folded.
func Files(diff string, o Options) ([]File, error) {
	parsed, _, err := gitdiff.Parse(strings.NewReader(strings.TrimSuffix(diff, "\n") + "\n"))
	var files []File
	for _, f := range parsed {
		if file := summarise(f); o.Only == "" || file.Path == o.Only {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), inTreeOrder(a.Path, b.Path)) })
	room := linesOfAll
	for i := range files {
		switch f := &files[i]; {
		case o.Only != "":
			f.unfold(linesAlone, o)
		case !f.Generated && f.Left <= min(room, linesOfOne):
			room -= f.Left
			f.unfold(linesOfOne, o)
		}
	}
	iter.ForEach(files, (*File).highlight)
	return files, err
}

// Whole lays a file out as it is.
func Whole(file, content string) File {
	f, all := File{Path: file}, linesOf(content)
	if strings.Contains(content, "\x00") {
		return File{Path: file, Status: "binary"}
	}
	for i, line := range all[:min(len(all), linesAlone)] {
		f.Lines = append(f.Lines, Line{New: int64(i + 1), Text: line})
	}
	f.Left = len(all) - len(f.Lines)
	f.highlight()
	return f
}

func rank(f File) int {
	if f.Generated {
		return 1
	}
	return 0
}

var (
	generatedName = lazy.MustCompile(`(^|/)(vendor|node_modules|dist|__generated__)/|[.-]lock(\.json|\.ya?ml|b)?$|(^|/)(go\.sum|npm-shrinkwrap\.json)$|` +
		`\.(min\.(js|css)|map|snap|pb\.go)$|_pb2\.py$`)
	generatedMark = lazy.MustCompile(`Code generated .* DO NOT EDIT|@generated\b`)
)

const symlinkMode = 0o120000

func summarise(f *gitdiff.File) File {
	file := File{Path: cmp.Or(f.NewName, f.OldName), hunks: f.TextFragments}
	switch {
	case f.IsNew:
		file.Status = "new"
	case f.IsDelete:
		file.Status = "deleted"
	case f.IsRename:
		file.Status = "renamed from " + f.OldName
	case f.NewMode != 0 && f.NewMode != f.OldMode:
		file.Status = fmt.Sprintf("mode %o", f.NewMode.Perm())
	}
	if mode := cmp.Or(f.NewMode, f.OldMode); mode == symlinkMode {
		file.Status = strings.TrimSpace(file.Status + " symlink")
	}
	if f.IsBinary {
		file.Status = strings.TrimSpace(file.Status + " binary")
	}
	file.Generated = generatedName().MatchString(file.Path)
	changed := []string{file.Status}
	for _, hunk := range f.TextFragments {
		for _, line := range hunk.Lines {
			if line.Op != gitdiff.OpContext {
				changed = append(changed, line.String())
			}
		}
		file.Added += hunk.LinesAdded
		file.Removed += hunk.LinesDeleted
		file.Left = file.Left + len(hunk.Lines)
		top := hunk.Lines[:min(len(hunk.Lines), 3)]
		file.Generated = file.Generated || hunk.NewPosition <= 1 && slices.ContainsFunc(top, func(l gitdiff.Line) bool { return generatedMark().MatchString(l.Line) })
	}
	if f.IsBinary {
		changed = append(changed, f.NewOIDPrefix)
	}
	file.Digest = text.Digest(changed...)
	return file
}
