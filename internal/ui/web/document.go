package web

import (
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
	noHTML := parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
	tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	return goldmark.New(goldmark.WithParser(noHTML), goldmark.WithExtensions(tables, extension.Strikethrough, extension.TaskList))
})

var (
	mermaid = regexp.MustCompile(`(?s)<pre><code class="language-mermaid">(.*?)</code></pre>`)
	// An image would be a request to wherever an agent chose.
	image = regexp.MustCompile(`<img src="([^"]*)" alt="([^"]*)"[^>]*>`)
)

func documents(r *record.Record, files []string) (shown []document) {
	for _, file := range files {
		content, exists := r.Read(file)
		if !exists {
			continue
		}
		d := document{Path: file, Title: path.Base(file)}
		if unit := path.Base(path.Dir(path.Dir(file))); !slices.Contains(state.Phases, unit) && unit != "codekb" {
			d.Title = unit + " / " + d.Title
		}
		if len(files) <= maxOpen {
			d.HTML = rendered(file, edits.WithoutReview(content))
		}
		shown = append(shown, d)
	}
	return shown
}

//nolint:gosec // Goldmark and the diagrams escape every word, and drop dangerous links.
func rendered(file, content string) template.HTML {
	content = text.Visible(content)
	if path.Ext(file) != ".md" || len(content) > maxRendered {
		return preformatted(content)
	}
	var out strings.Builder
	if err := markdown().Convert([]byte(content), &out); err != nil {
		return preformatted(content)
	}
	withoutImages := image.ReplaceAllString(out.String(), "[image: $2, at $1]")
	return template.HTML(mermaid.ReplaceAllStringFunc(withoutImages, drawDiagram))
}

func preformatted(content string) template.HTML {
	return template.HTML("<pre>" + html.EscapeString(content) + "</pre>") //nolint:gosec // It is escaped.
}

// drawDiagram takes the HTML of a Mermaid code block.
func drawDiagram(block string) string {
	source := html.UnescapeString(mermaid.FindStringSubmatch(block)[1])
	svg, err := diagram.Mermaid(source)
	if err != nil {
		return `<p class="quiet">This diagram is shown as its source, since ` + html.EscapeString(err.Error()) + ".</p>" + block
	}
	return `<figure>` + svg + `</figure><details class="source"><summary>Diagram source</summary>` + block + "</details>"
}
