package prose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/ui/syntax"
	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var frontMatter = lazy.MustCompile(`(?s)\A---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\z)`)

// fenceFrontMatter makes a document's front matter a block of YAML. Every line keeps its number.
func fenceFrontMatter(source string) string {
	match := frontMatter().FindStringSubmatch(source)
	var fields map[string]yaml.Node
	if match == nil || yaml.Unmarshal([]byte(match[1]), &fields) != nil || len(fields) == 0 {
		return source // It is a rule, and a heading.
	}
	fence := strings.Repeat("~", 3+strings.Count(match[1], "~"))
	return fence + "yaml\n" + match[1] + fence + "\n" + source[len(match[0]):]
}

// lineAttribute holds the number of a block's first line, from its parsing until it has its button.
const lineAttribute = "data-line"

// numberBlocks notes the first line of each block that a person may comment on.
func numberBlocks(root ast.Node, source []byte) {
	var ends []int
	for at, b := range source {
		if b == '\n' {
			ends = append(ends, at)
		}
	}
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch kind := n.Kind(); {
		case !entering:
		case kind == ast.KindListItem && n.HasChildren() && n.FirstChild().Kind() == ast.KindTextBlock,
			kind == ast.KindParagraph, kind == ast.KindHeading, kind == ast.KindFencedCodeBlock, kind == tables.KindTableRow:
			for first := n; first != nil && first.Type() == ast.TypeBlock; first = first.FirstChild() {
				if first.Lines().Len() > 0 {
					before, _ := slices.BinarySearch(ends, first.Lines().At(0).Start)
					n.SetAttributeString(lineAttribute, strconv.Itoa(before+1))
					break
				}
			}
		}
		return ast.WalkContinue, nil
	})
}

// colouredCode renders a fenced block in the colours of its language.
type colouredCode struct{}

func (c colouredCode) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, c.render)
}

func (colouredCode) render(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	block, isFenced := node.(*ast.FencedCodeBlock)
	if !entering || !isFenced {
		return ast.WalkContinue, nil
	}
	var out strings.Builder
	out.WriteString("<pre")
	if line, isNumbered := block.AttributeString(lineAttribute); isNumbered {
		fmt.Fprintf(&out, ` %s="%s"`, lineAttribute, line)
	}
	name := strings.ToLower(string(block.Language(source)))
	if name == "mermaid" {
		out.WriteString(` class="mermaid"`)
		name = ""
	}
	out.WriteString("><code>")
	code := strings.TrimSuffix(string(block.Lines().Value(source)), "\n")
	for _, line := range syntax.Named(name).Colour(strings.Split(code, "\n")) {
		out.WriteString(string(line.HTML()) + "\n")
	}
	_, err := w.WriteString(out.String() + "</code></pre>\n")
	return ast.WalkSkipChildren, err
}

// addButton gives a numbered block the button that comments on it. It holds no text, so that none is selected or read out with the block.
func addButton(block *html.Node, lines []string, isFirst bool) {
	number, _ := strconv.Atoi(attribute(block, lineAttribute)) // It was written as one.
	button := &html.Node{Type: html.ElementNode, Data: "button", DataAtom: atom.Button, Attr: []html.Attribute{
		{Key: "type", Val: "button"}, {Key: "class", Val: "at"}, {Key: "value", Val: strconv.Itoa(number)},
		{Key: "data-code", Val: text.Clip(lines[min(number, len(lines))-1], 200)}, {Key: "aria-label", Val: fmt.Sprint("Comment on line ", number)},
	}}
	if !isFirst {
		set(button, "tabindex", "-1")
	}
	switch block.DataAtom {
	case atom.Pre: // It scrolls, or gives way to a diagram.
		block.Parent.InsertBefore(button, block)
		return
	case atom.Tr:
		for cell := range block.ChildNodes() {
			if cell.Type == html.ElementNode {
				block = cell
				break
			}
		}
	}
	block.InsertBefore(button, block.FirstChild)
}

var alertMark = lazy.MustCompile(`(?i)^\[!(note|tip|important|warning|caution)\]\s*`)

// adaptAlert gives a quotation that starts with a mark such as [!NOTE] that word for its title.
func adaptAlert(quotation *html.Node) {
	for first := range quotation.ChildNodes() {
		if first.Type != html.ElementNode {
			continue
		}
		if words := first.FirstChild; first.DataAtom == atom.P && words != nil && words.Type == html.TextNode {
			if mark := alertMark().FindStringSubmatch(words.Data); mark != nil {
				kind := strings.ToLower(mark[1])
				title := &html.Node{Type: html.ElementNode, Data: "strong", DataAtom: atom.Strong}
				title.AppendChild(&html.Node{Type: html.TextNode, Data: text.Capitalise(kind)})
				words.Data = words.Data[len(mark[0]):]
				quotation.InsertBefore(title, first)
				set(quotation, "class", "alert alert-"+kind)
			}
		}
		return
	}
}
