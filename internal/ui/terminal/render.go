package terminal

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"charm.land/glamour/v2"
	"charm.land/glamour/v2/ansi"
	"charm.land/glamour/v2/styles"
	"charm.land/lipgloss/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"

	"github.com/conductor/conductor/internal/base/text"
)

var (
	plainLine = lipgloss.NewStyle().TabWidth(lipgloss.NoTabConversion)
	fileLine  = plainLine.Bold(true)
	lineKinds = map[byte]lipgloss.Style{
		'+': plainLine.Foreground(lipgloss.Green), '-': plainLine.Foreground(lipgloss.Red), '@': plainLine.Foreground(lipgloss.Cyan),
	}
)

// Patch shows a diff. Only its colours differ from what git can apply.
func (s *Screen) Patch(patch string) {
	for line := range strings.Lines(patch) {
		style, styled := lineKinds[line[0]]
		if strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "diff ") {
			style, styled = fileLine, true
		}
		line = text.Visible(strings.TrimSuffix(line, "\n"))
		if styled && s.colour {
			line = style.Render(line)
		}
		_, _ = fmt.Fprintln(s.out, line)
	}
}

// mostRendered is the size of the largest document that is laid out. That takes about a second.
const mostRendered = 200 << 10

// Document shows Markdown. It is laid out only on a terminal, and only if that hides none of it.
func (s *Screen) Document(markdown string) {
	markdown = text.Visible(strings.TrimSpace(markdown))
	if s.colour && len(markdown) <= mostRendered && survivesLayout(markdown) {
		width, _ := s.size()
		if laidOut, err := layOut(markdown, min(width, widestProse)); err == nil {
			_, _ = fmt.Fprintln(s.out, laidOut)
			return
		}
	}
	s.Line(Plain, markdown)
}

func layOut(markdown string, width int) (string, error) {
	renderer, err := glamour.NewTermRenderer(glamour.WithStyles(documentStyle()), glamour.WithWordWrap(width), glamour.WithPreservedNewLines())
	if err != nil {
		return "", err
	}
	laidOut, err := renderer.Render(markdown)
	return strings.Trim(laidOut, "\n"), err
}

// documentStyle uses the terminal's own colours, which suit a light and a dark one.
func documentStyle() ansi.StyleConfig {
	style := styles.ASCIIStyleConfig
	on, cyan := new(true), new("6")
	style.Heading.Bold = on
	style.Strong, style.Emph = ansi.StylePrimitive{Bold: on}, ansi.StylePrimitive{Italic: on}
	style.Code.StylePrimitive, style.CodeBlock.Color = ansi.StylePrimitive{Color: cyan}, cyan
	style.Link.Underline = on
	style.Table = ansi.StyleTable{}
	return style
}

var entity = regexp.MustCompile(`&#?\w+;?`)

// survivesLayout reports whether the person would see all of a document, and no control character.
// glamour drops HTML and the definitions of links, and turns &#27; into an escape.
func survivesLayout(markdown string) bool {
	for _, written := range entity.FindAllString(markdown, -1) {
		if meant := html.UnescapeString(written); text.Visible(meant) != meant || meant == "&" && written != "&" {
			return false
		}
	}
	found, hasHTML := parser.NewContext(), false
	document := goldmark.DefaultParser().Parse(source.NewReader([]byte(markdown)), parser.WithContext(found))
	_ = ast.Walk(document, func(n ast.Node, _ bool) (ast.WalkStatus, error) { // The visitor returns no error.
		hasHTML = hasHTML || n.Kind() == ast.KindHTMLBlock || n.Kind() == ast.KindRawHTML
		return ast.WalkContinue, nil
	})
	return !hasHTML && len(found.References()) == 0
}
