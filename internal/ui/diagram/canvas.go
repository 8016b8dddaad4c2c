package diagram

import (
	"fmt"
	"html"
	"strings"
)

// A canvas is the only place where words enter the markup, and it escapes them.
type canvas struct{ strings.Builder }

// words centres lines around y.
func (c *canvas) words(class string, x, y float64, lines []string) {
	middle := float64(len(lines)-1) / 2
	for i, line := range lines {
		lineY := y + (float64(i)-middle)*lineHeight
		fmt.Fprintf(c, `<text class="%s" x="%.0f" y="%.0f">%s</text>`, class, x, lineY, html.EscapeString(line))
	}
}

func (c *canvas) box(class string, x, y, w, h float64, lines []string) {
	fmt.Fprintf(c, `<g class="node %s"><rect x="%.0f" y="%.0f" width="%.0f" height="%.0f" rx="6"/>`,
		html.EscapeString(class), x-w/2, y-h/2, w, h)
	c.words("name", x, y, lines)
	c.WriteString("</g>")
}

func (c *canvas) arrow(path string) {
	fmt.Fprintf(c, `<path class="edge" d="%s" marker-end="url(#head)"/>`, path)
}

const arrowHead = `<marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto">` +
	`<path d="M0 0L8 4L0 8z"/></marker>`

func (c *canvas) svg(width, height float64) string {
	const margin = 24
	const opening = `<svg class="diagram" role="img" aria-label="The units, and what each builds on" viewBox="%d %d %.0f %.0f" width="%.0[3]f" height="%.0[4]f">`
	return fmt.Sprintf(opening, -margin, -margin/2, width+2*margin, height+margin) + arrowHead + c.String() + "</svg>"
}
