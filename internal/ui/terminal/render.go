package terminal

import (
	"fmt"
	"regexp"
	"strings"

	"charm.land/glamour/v2"
	"charm.land/glamour/v2/ansi"
	"charm.land/glamour/v2/styles"
	"charm.land/lipgloss/v2"
	escapes "github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/ui/prose"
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
	// glamour would turn &#27; into an escape.
	if s.colour && len(markdown) <= mostRendered && !strings.Contains(markdown, "&#") {
		width, _ := s.size()
		if laidOut, err := layOut(prose.WithLiteralAsterisks(markdown), min(width, widestProse)); err == nil && !hidesWords(markdown, laidOut) {
			_, _ = fmt.Fprintln(s.out, laidOut)
			return
		}
	}
	s.Prose(Plain, "", markdown)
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

var (
	word  = regexp.MustCompile(`\pL+`)
	fence = regexp.MustCompile("(?m)^ *```(go|sh|bash|json|yaml|js|ts|python|text|diff|sql|mermaid)$")
)

// hidesWords reports whether a layout lacks any word of its document. glamour drops HTML, the titles of links, and more.
func hidesWords(markdown, laidOut string) bool {
	shown := map[string]int{}
	for _, w := range word.FindAllString(escapes.Strip(laidOut), -1) {
		shown[w]++
	}
	for _, w := range word.FindAllString(fence.ReplaceAllString(markdown, ""), -1) {
		if shown[w]--; shown[w] < 0 {
			return true
		}
	}
	return false
}
