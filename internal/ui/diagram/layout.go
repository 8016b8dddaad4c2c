package diagram

import (
	"cmp"
	"slices"
)

// setRank puts a node after all that point to it. An arrow that would close a cycle does not count.
func (n *Node) setRank() {
	if n.ranking != unranked {
		return
	}
	n.ranking = beingRanked
	for _, earlier := range n.before {
		earlier.setRank()
		if earlier.ranking == ranked {
			n.rank = max(n.rank, earlier.rank+1)
		}
	}
	n.ranking = ranked
}

// ranks groups the nodes. It starts from the last, so that the arrows that go back in the text go back in the picture.
func (g *Graph) ranks() (ranks [][]*Node) {
	for _, n := range slices.Backward(g.nodes) {
		n.setRank()
	}
	g.closeUp()
	for _, n := range g.nodes {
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

// layOut sizes and places the nodes. They are placed as if the graph ran downward, and turned afterwards.
func (g *Graph) layOut() (width, height float64) {
	for _, n := range g.nodes {
		n.lines, n.w = measure(n.Label, wrapAt)
		n.w += padWidth
		n.h = float64(len(n.lines))*lineHeight + padHeight
	}
	const gap = 48
	g.transpose()
	height, width = placeDownward(g.ranks(), gap)
	g.transpose()
	return width, height
}

func (g *Graph) transpose() {
	for _, n := range g.nodes {
		n.x, n.y = n.y, n.x
		n.w, n.h = n.h, n.w
	}
}

// placeDownward puts each rank a gap below the last, and each node near those that point to it.
func placeDownward(ranks [][]*Node, gap float64) (width, height float64) {
	const between = 16
	spans := make([]float64, len(ranks))
	for i, rank := range ranks {
		for _, n := range rank {
			spans[i] += n.w + between
		}
		width = max(width, spans[i])
	}
	for i, rank := range ranks {
		slices.SortStableFunc(rank, func(a, b *Node) int { return cmp.Compare(a.meanXBefore(), b.meanXBefore()) })
		x := (width - spans[i] + between) / 2
		depth := 0.0
		for _, n := range rank {
			n.x = x + n.w/2
			x = x + n.w + between
			depth = max(depth, n.h)
		}
		for _, n := range rank {
			n.y = height + 4 + depth/2
		}
		height += depth + gap
	}
	return width, height - gap + 8
}

func (n *Node) meanXBefore() (mean float64) {
	for _, earlier := range n.before {
		mean += earlier.x / float64(len(n.before))
	}
	return mean
}
