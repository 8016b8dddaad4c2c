package web

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
)

// A patch is one file's part of a diff.
type patch struct {
	File  string
	Lines []patchLine
}

type patchLine struct{ Class, Text string }

func patches(diff string) (files []patch) {
	lines := strings.Split(text.Visible(strings.TrimSuffix(diff, "\n")), "\n")
	inHeader := false
	for i, line := range lines {
		if i == maxPatchLines {
			note := fmt.Sprintf("%d more lines are not shown; read them with conductor diff", len(lines)-i)
			return append(files, patch{File: note})
		}
		startsCode := strings.HasPrefix(line, "diff --git ")
		startsArtifact := !inHeader && strings.HasPrefix(line, "--- a/"+layout.Root+"/")
		if startsCode || startsArtifact {
			_, name, _ := strings.Cut(line, " b/")
			files = append(files, patch{File: cmp.Or(name, path.Base(line))})
			inHeader = true
			continue
		}
		if files == nil || inHeader && isHeaderDetail(line) {
			continue
		}
		if strings.HasPrefix(line, "@@") {
			inHeader = false
		}
		last := &files[len(files)-1]
		last.Lines = append(last.Lines, patchLine{Class: lineClass(line), Text: line})
	}
	return files
}

func isHeaderDetail(line string) bool {
	return strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")
}

func lineClass(line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return "add"
	case strings.HasPrefix(line, "-"):
		return "del"
	case strings.HasPrefix(line, "@"):
		return "hunk"
	}
	return ""
}
