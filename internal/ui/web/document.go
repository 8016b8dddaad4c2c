package web

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/ui/diagram"
)

const (
	// maxOpen documents are shown in place. More become links.
	maxOpen = 12
	// Text past these limits is shown plain, or cut with a note.
	maxRendered   = 256 << 10
	maxPatchLines = 5000
)

type document struct {
	Path, Title string
	HTML        template.HTML
}

// markdown has no parsers for HTML, so whatever looks like it stays text.
var markdown = sync.OnceValue(func() goldmark.Markdown {
	without := func(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough, extension.TaskList))
})

var (
	mermaid = regexp.MustCompile(`(?s)<pre><code class="language-mermaid">(.*?)</code></pre>`)
	// An image would be a request to wherever an agent chose.
	image = regexp.MustCompile(`<img src="([^"]*)" alt="([^"]*)"[^>]*>`)
)

func documents(r *record.Record, files []string) (shown []document) {
	for _, file := range files {
		content, exists := r.Read(file)
		d := document{Path: file, Title: path.Base(file)}
		if unit := path.Base(path.Dir(path.Dir(file))); !slices.Contains(state.Phases, unit) && unit != "codekb" {
			d.Title = unit + " / " + d.Title
		}
		if len(files) <= maxOpen {
			d.HTML = rendered(file, edits.WithoutReview(content))
		}
		if exists {
			shown = append(shown, d)
		}
	}
	return shown
}

//nolint:gosec // Goldmark and the diagrams escape every word, and drop dangerous links.
func rendered(file, content string) template.HTML {
	content = text.Visible(content)
	var out strings.Builder
	if path.Ext(file) != ".md" || len(content) > maxRendered || markdown().Convert([]byte(content), &out) != nil {
		return template.HTML("<pre>" + html.EscapeString(content) + "</pre>")
	}
	return template.HTML(mermaid.ReplaceAllStringFunc(image.ReplaceAllString(out.String(), "[image: $2, at $1]"), func(block string) string {
		svg, err := diagram.Mermaid(html.UnescapeString(mermaid.FindStringSubmatch(block)[1]))
		if err != nil {
			return `<p class="quiet">This diagram is shown as its source, since ` + html.EscapeString(err.Error()) + ".</p>" + block
		}
		return `<figure>` + svg + `</figure><details class="source"><summary>Diagram source</summary>` + block + "</details>"
	}))
}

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
		fromGit := strings.HasPrefix(line, "diff --git ")
		switch {
		case i == maxPatchLines:
			return append(files, patch{File: fmt.Sprintf("%d more lines are not shown; read them with conductor diff", len(lines)-i)})
		case fromGit, strings.HasPrefix(line, "--- a/"+layout.Root+"/") && !inHeader:
			_, name, _ := strings.Cut(line, " b/")
			files, inHeader = append(files, patch{File: cmp.Or(name, path.Base(line))}), true
		case files == nil, inHeader && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
		default:
			inHeader = inHeader && !strings.HasPrefix(line, "@@")
			last := &files[len(files)-1]
			last.Lines = append(last.Lines, patchLine{map[string]string{"+": "add", "-": "del", "@": "hunk"}[line[:min(len(line), 1)]], line})
		}
	}
	return files
}
