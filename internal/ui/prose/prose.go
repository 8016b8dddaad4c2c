// Package prose turns Markdown that an agent wrote into HTML, as GitHub would show it. It runs nothing, loads nothing and hides nothing.
package prose

import (
	"bytes"
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	reading "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
)

// maxRendered is the largest text that is not shown plain, in bytes.
const maxRendered = 256 << 10

// Document is some Markdown with its place.
type Document struct {
	// Path is the path of the document's file in the project. Any other text needs a name of its own in the page, for its anchors.
	Path, Text string
	// Address returns where the page shows another file, or "" if it does not. It may be nil.
	Address func(file string) string
	// TakesComments puts a button beside each block, with the number and the text of its first line.
	TakesComments bool
}

var markdown = sync.OnceValue(func() goldmark.Markdown {
	tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	return goldmark.New(
		goldmark.WithExtensions(tables, extension.Strikethrough, extension.TaskList, extension.Linkify, extension.Footnote),
		goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(emphasis{}, 1))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(harmlessHTML{}, 1), util.Prioritized(colouredCode{}, 1))),
	)
})

// HTML renders the document. Its tags are balanced, so it cannot reach out of the element that holds it.
func (d Document) HTML() template.HTML {
	source := []byte(fenceFrontMatter(text.Visible(d.Text)))
	if len(source) > maxRendered {
		return Plain(d.Text)
	}
	blocks := markdown().Parser().Parse(reading.NewReader(source))
	if d.TakesComments {
		numberBlocks(blocks, source)
	}
	var rendered bytes.Buffer
	if markdown().Renderer().Render(&rendered, source, blocks) != nil {
		return Plain(d.Text)
	}
	holder := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	nodes, err := html.ParseFragment(&rendered, holder)
	if err != nil {
		return Plain(d.Text) // It nests too deep.
	}
	for _, node := range nodes {
		holder.AppendChild(node)
	}
	d.adapt(holder)
	var out strings.Builder
	for node := range holder.ChildNodes() {
		_ = html.Render(&out, node) // It writes to memory.
	}
	return template.HTML(out.String()) //nolint:gosec // Goldmark escapes every word, and drops dangerous links.
}

// Plain shows a text as it is.
func Plain(words string) template.HTML {
	return template.HTML(`<pre tabindex="0">` + html.EscapeString(text.Visible(words)) + "</pre>") //nolint:gosec // It is escaped.
}

// harmlessTag matches, once it is escaped, a tag that can only shape text.
var harmlessTag = lazy.MustCompile(`(?i)&lt;(/?(?:br|details|summary|sub|sup|kbd|b|i|em|strong|code|del|ins|mark|ul|ol|li|p)|details open) ?/?&gt;`)

// harmlessHTML shows all other HTML as text, so that neither a comment nor List<T> vanishes.
type harmlessHTML struct{}

func (h harmlessHTML) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindRawHTML, h.render)
	r.Register(ast.KindHTMLBlock, h.render)
}

func (harmlessHTML) render(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var written string
	switch n := node.(type) {
	case *ast.RawHTML:
		written = string(n.Segments.Value(source))
	case *ast.HTMLBlock:
		written = string(n.Lines().Value(source))
		if n.HasClosure() {
			written += string(n.ClosureLine.Value(source))
		}
		if comment := strings.TrimSpace(written); strings.HasPrefix(comment, "<!--") && strings.Index(comment, "-->") == len(comment)-len("-->") {
			// Later agents will read it, so the person must be able to.
			_, err := w.WriteString(`<details class="source"><summary>Hidden comment</summary>` + html.EscapeString(comment) + "</details>")
			return ast.WalkSkipChildren, err
		}
	}
	_, err := w.WriteString(harmlessTag().ReplaceAllString(html.EscapeString(written), "<$1>"))
	return ast.WalkSkipChildren, err
}
