// Package diagram draws graphs and sequences as SVG, with no script and no style of its own.
package diagram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/base/text"
)

const (
	// MaxParts is the most nodes, edges or messages that a diagram may have.
	MaxParts   = 4000
	letter     = 7.4 // The width of a narrow character.
	lineHeight = 17.0
	wrapAt     = 26
)

// Graph is a set of boxes and arrows.
type Graph struct {
	// Sideways lays the ranks out from left to right.
	Sideways bool
	nodes    []*Node
	byID     map[string]*Node
	edges    []edge
}

// Node is one box.
type Node struct {
	Label, Class string

	rank       int
	x, y, w, h float64
	lines      []string
	before     []*Node
	visited    int
}

type edge struct {
	from, to *Node
	label    string
}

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
func (g *Graph) Link(from, to *Node, label string) {
	g.edges, to.before = append(g.edges, edge{from, to, label}), append(to.before, from)
}

// setRank puts a node after all that point to it. An arrow that would close a cycle does not count.
func (n *Node) setRank() {
	n.visited = 1
	for _, earlier := range n.before {
		if earlier.visited == 0 {
			earlier.setRank()
		}
		if earlier.visited == 2 {
			n.rank = max(n.rank, earlier.rank+1)
		}
	}
	n.visited = 2
}

func measure(label string, wrap int) (lines []string, width float64) {
	lines = strings.Split(ansi.Wrap(text.Visible(label), wrap, ""), "\n")
	for _, line := range lines {
		width = max(width, float64(ansi.StringWidth(line))*letter)
	}
	return lines, width
}

// ranks groups the nodes. Starting from the last node makes the arrows that go back in the text the ones that go back in the picture.
func (g *Graph) ranks() (ranks [][]*Node) {
	for _, n := range slices.Backward(g.nodes) {
		if n.visited == 0 {
			n.setRank()
		}
	}
	g.closeUp()
	for _, n := range g.nodes {
		n.lines, n.w = measure(n.Label, wrapAt)
		n.w, n.h = n.w+28, float64(len(n.lines))*lineHeight+16
		for len(ranks) <= n.rank {
			ranks = append(ranks, nil)
		}
		ranks[n.rank] = append(ranks[n.rank], n)
	}
	return ranks
}

// closeUp moves each node that nothing points to next to its nearest target, so that its arrows cross no box.
func (g *Graph) closeUp() {
	nearest := map[*Node]int{}
	for _, e := range g.edges {
		if len(e.from.before) == 0 {
			nearest[e.from] = min(cmp.Or(nearest[e.from], e.to.rank), e.to.rank)
		}
	}
	for n, rank := range nearest {
		n.rank = max(rank-1, 0)
	}
}

// layOut places each rank after the last, and each node near those that point to it.
func (g *Graph) layOut() (width, height float64) {
	// It works as if the graph ran downward, and turns it afterwards.
	turn := func() {
		for _, n := range g.nodes {
			if g.Sideways {
				n.x, n.y, n.w, n.h = n.y, n.x, n.h, n.w
			}
		}
	}
	ranks, gap := g.ranks(), 48.0
	for _, e := range g.edges {
		if _, w := measure(e.label, wrapAt); g.Sideways {
			gap = max(gap, w+28)
		}
	}
	turn()
	const between = 16
	spans := make([]float64, len(ranks))
	for i, rank := range ranks {
		for _, n := range rank {
			spans[i] += n.w + between
		}
		width = max(width, spans[i])
	}
	for i, rank := range ranks {
		slices.SortStableFunc(rank, func(a, b *Node) int { return cmp.Compare(a.pull(), b.pull()) })
		x, depth := (width-spans[i]+between)/2, 0.0
		for _, n := range rank {
			n.x, x, depth = x+n.w/2, x+n.w+between, max(depth, n.h)
		}
		for _, n := range rank {
			n.y = height + 4 + depth/2
		}
		height += depth + gap
	}
	if turn(); g.Sideways {
		return height - gap + 8, width
	}
	return width, height - gap + 8
}

func (n *Node) pull() (sum float64) {
	for _, earlier := range n.before {
		sum += earlier.x / float64(len(n.before))
	}
	return sum
}

// SVG draws the graph.
func (g *Graph) SVG() string {
	width, height := g.layOut()
	var c canvas
	var labels canvas
	for _, e := range g.edges {
		x, y := g.drawEdge(&c, e)
		labels.label(x, y, e.label)
	}
	for _, n := range g.nodes {
		c.box(n.Class, n.x, n.y, n.w, n.h, n.lines)
	}
	c.WriteString(labels.String())
	return c.svg(width, height)
}

// drawEdge returns the middle of the arrow. One that skips a rank or goes back bows out, to miss the boxes between.
func (g *Graph) drawEdge(c *canvas, e edge) (x, y float64) {
	from, to := e.from, e.to
	way, bow := 1.0, 0.0
	if to.rank <= from.rank {
		way, bow = -1, 36
	} else if to.rank > from.rank+1 {
		// It goes round on the side on which it starts.
		if bow = -44; g.Sideways && from.y > to.y || !g.Sideways && from.x > to.x {
			bow = 44
		}
	}
	x1, y1, x2, y2 := from.x, from.y+way*from.h/2, to.x, to.y-way*to.h/2
	cx1, cy1, cx2, cy2 := x1+2*bow, (y1+y2)/2, x2+2*bow, (y1+y2)/2
	if g.Sideways {
		x1, y1, x2, y2 = from.x+way*from.w/2, from.y, to.x-way*to.w/2, to.y
		cx1, cy1, cx2, cy2 = (x1+x2)/2, y1+bow, (x1+x2)/2, y2+bow
	}
	c.arrow("", fmt.Sprintf("M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f", x1, y1, cx1, cy1, cx2, cy2, x2, y2))
	return (x1 + 3*cx1 + 3*cx2 + x2) / 8, (y1 + 3*cy1 + 3*cy2 + y2) / 8
}
