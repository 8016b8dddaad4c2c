// Package instructions gathers what a project and its user have written for coding agents, whichever vendor's file holds it.
package instructions

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/internal/base/text"
)

const (
	// maxText bounds what one brief holds of instructions. The files beyond it are named, for the agent to read.
	maxText = 128 << 10
	// maxImportDepth is that of the CLIs that know imports.
	maxImportDepth = 5
)

// FolderFiles are the names of the files that speak for their folder, and all below it.
var FolderFiles = []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "QWEN.md"}

// projectFiles are the places of a project's instructions, as globs.
var projectFiles = slices.Concat(FolderFiles, []string{
	".claude/CLAUDE.md", ".claude/rules/**/*.md", ".gemini/GEMINI.md", ".kiro/steering/**/*.md", ".cursorrules", ".cursor/rules/**/*.mdc",
	".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md",
})

// A Source is a folder that holds instructions. Nothing outside it is read.
type Source struct {
	FS fs.FS
	// Patterns are the globs of its files.
	Patterns []string
	// Name turns a path in FS into the one that the agent is told.
	Name func(file string) string
}

// Project is the source for a project in the folder dir of a repository. The folders above it speak for it too.
func Project(repository fs.FS, dir string, name func(file string) string) Source {
	source := Source{FS: repository, Name: name}
	for _, folder := range FoldersDownTo(dir) {
		for _, pattern := range projectFiles {
			source.Patterns = append(source.Patterns, path.Join(escape(folder), pattern))
		}
	}
	return source
}

// FoldersDownTo lists the folders from the top to dir.
func FoldersDownTo(dir string) []string {
	if dir = path.Clean(dir); dir == "." {
		return []string{dir}
	}
	return append(FoldersDownTo(path.Dir(dir)), dir)
}

var globMarks = regexp.MustCompile(`[*?\[\]{}\\]`)

func escape(folder string) string { return globMarks.ReplaceAllString(folder, `\$0`) }

// Document is what one file adds to those before it.
type Document struct {
	Name string
	// Text is empty for a file that is too large to be included.
	Text string
}

// gathering knows what the agent has been given so far.
type gathering struct {
	documents []Document
	files     map[string]bool
	passages  map[string]bool
	size      int
}

// Gather returns the instructions of all sources, each passage once.
// It leaves out what the agent's CLI loads by itself, which known tells by a file's name.
func Gather(sources []Source, known func(name string) bool) []Document {
	g := &gathering{files: map[string]bool{}, passages: map[string]bool{}}
	for _, onlyKnown := range []bool{true, false} {
		g.documents, g.size = nil, 0
		for _, source := range sources {
			for _, file := range source.files() {
				if !onlyKnown || known(source.Name(file)) {
					g.add(source, file, 0)
				}
			}
		}
	}
	return g.documents
}

// Among reports whether one of some globs matches a file's name, in the project's folder or in one above it.
func Among(globs []string, name string) bool {
	name = strings.TrimLeft(strings.ReplaceAll(name, "../", ""), "/")
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

func (s Source) files() (files []string) {
	for _, pattern := range s.Patterns {
		found, _ := doublestar.Glob(s.FS, pattern, doublestar.WithFilesOnly()) // What cannot be read has no instructions.
		files = append(files, slices.Sorted(slices.Values(found))...)
	}
	return files
}

// forTheChat matches the record, and the files that tell a chat how to run a workflow. An agent is a part of one.
var forTheChat = regexp.MustCompile(`(^|/)(aidlc[^/]*|aws-aidlc[^/]*|conductor\.md|skills/conductor|\.git)(/|$)`)

var onRequestOnly = regexp.MustCompile(`(?m)^inclusion:\s*manual`)

func (g *gathering) add(source Source, file string, depth int) {
	name := source.Name(file)
	info, err := fs.Stat(source.FS, file)
	if err != nil || !info.Mode().IsRegular() || g.files[name] || forTheChat.MatchString(file) {
		return
	}
	g.files[name] = true
	if info.Size() > maxText {
		g.documents = append(g.documents, Document{Name: name})
		return
	}
	data, _ := fs.ReadFile(source.FS, file) // What cannot be read has no instructions.
	content, imports := resolveImports(source, file, text.Decode(data))
	if onRequestOnly.MatchString(frontMatter(content)) {
		return
	}
	switch fresh := g.unsaid(content); {
	case g.size+len(fresh) > maxText:
		g.documents = append(g.documents, Document{Name: name})
	case fresh != "":
		g.size += len(fresh)
		g.documents = append(g.documents, Document{name, fresh})
	}
	for _, imported := range imports {
		if depth < maxImportDepth {
			g.add(source, imported, depth+1)
		}
	}
}

// unsaid drops the passages that an earlier file has had. If that leaves only headings, it leaves nothing.
func (g *gathering) unsaid(content string) string {
	all := passages(content)
	isText := func(passage string) bool { return !isHeading(passage) }
	headingsCount := !slices.ContainsFunc(all, isText) // Such a file says in them all that it says.
	kept := slices.DeleteFunc(slices.Clone(all), func(passage string) bool {
		return g.passages[text.Squeeze(passage)] && (headingsCount || isText(passage))
	})
	for _, passage := range all {
		g.passages[text.Squeeze(passage)] = true
	}
	if !headingsCount && !slices.ContainsFunc(kept, isText) {
		return ""
	}
	return strings.TrimSpace(strings.Join(kept, ""))
}
