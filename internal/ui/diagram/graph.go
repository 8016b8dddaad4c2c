// Package diagram draws the graph of units as SVG, with no script and no style of its own.
package diagram

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/base/text"
)

const (
	letterWidth = 7.4 // The width of a narrow character.
	lineHeight  = 17.0
	wrapAt      = 26
	// A box is this much larger than its words.
	padWidth, padHeight = 28, 16
)

// Graph is a set of boxes and arrows, whose ranks run from left to right.
type Graph struct {
	nodes []*Node
	byID  map[string]*Node
	edges []edge
}

// Node is one box.
type Node struct {
	Label, Class string

	rank       int
	x, y, w, h float64
	lines      []string
	before     []*Node // The nodes that point to it.
	ranking    rankState
}

type rankState int

const (
	unranked rankState = iota
	beingRanked
	ranked
)

type edge struct{ from, to *Node }

// Node returns the node with an id, which it adds if need be.
func (g *Graph) Node(id string) *Node {
	if g.byID == nil {
		g.byID = map[string]*Node{}
	}
	if g.byID[id] == nil {
		g.byID[id] = &Node{Label: id}
		g.nodes = append(g.nodes, g.byID[id])
	}
	return g.byID[id]
}

// Link adds an arrow.
func (g *Graph) Link(from, to *Node) {
	g.edges = append(g.edges, edge{from, to})
	to.before = append(to.before, from)
}

func measure(label string, wrap int) (lines []string, width float64) {
	lines = strings.Split(ansi.Wrap(text.Visible(label), wrap, ""), "\n")
	for _, line := range lines {
		width = max(width, float64(ansi.StringWidth(line))*letterWidth)
	}
	return lines, width
}

// SVG draws the graph.
func (g *Graph) SVG() string {
	width, height := g.layOut()
	var c canvas
	for _, e := range g.edges {
		g.drawEdge(&c, e)
	}
	for _, n := range g.nodes {
		c.box(n.Class, n.x, n.y, n.w, n.h, n.lines)
	}
	return c.svg(width, height)
}

// drawEdge has an arrow that skips a rank or goes back bow out, to miss the boxes between.
func (g *Graph) drawEdge(c *canvas, e edge) {
	from, to := e.from, e.to
	direction, bow := 1.0, 0.0
	if to.rank <= from.rank {
		direction, bow = -1, 36
	} else if to.rank > from.rank+1 {
		// It goes round on the side on which it starts.
		bow = -44
		if from.y > to.y {
			bow = 44
		}
	}
	// The arrow is a Bézier curve from (x1, y1) to (x2, y2), with a control point for each end.
	x1, y1 := from.x+direction*from.w/2, from.y
	x2, y2 := to.x-direction*to.w/2, to.y
	cx1, cy1 := (x1+x2)/2, y1+bow
	cx2, cy2 := (x1+x2)/2, y2+bow
	c.arrow(fmt.Sprintf("M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f", x1, y1, cx1, cy1, cx2, cy2, x2, y2))
}
