package diagram

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// Mermaid draws a flowchart, a state diagram or a sequence diagram. It fails on whatever it would have to leave out or guess.
func Mermaid(source string) (svg string, err error) {
	var lines []string
	for line := range strings.Lines(source) {
		if line = strings.TrimRight(strings.TrimSpace(line), ";"); line != "" && !strings.HasPrefix(line, "%%") {
			lines = append(lines, line)
		}
	}
	if len(lines) < 2 || len(source) > 64<<10 {
		return "", errors.New("it is empty, or larger than 64 KB")
	}
	head := strings.Fields(lines[0])
	switch head[0] {
	case "sequenceDiagram":
		return sequence(lines[1:])
	case "flowchart", "graph", "stateDiagram", "stateDiagram-v2":
		f := flowchart{Graph: Graph{Sideways: slices.Contains(head, "LR") || slices.Contains(head, "RL")}}
		for _, line := range lines[1:] {
			if !f.read(line) || len(f.nodes)+len(f.edges) > MaxParts {
				return "", fmt.Errorf("the line %q is not understood", text.Clip(line, 60))
			}
		}
		return f.SVG(), nil
	}
	return "", fmt.Errorf("a %s is not drawn here", text.Clip(head[0], 30))
}

var (
	decoration = regexp.MustCompile(`^(classDef|class|style|linkStyle|click|direction)\s`)
	nodeAt     = regexp.MustCompile(`^\s*(\[\*\]|[\pL\pN_]+(?:[.-][\pL\pN_]+)*)(?:[\[({>]+[/\\]?\s*"([^"]*)"\s*[/\\]?[\])}]+|[\[({>]+([^\])}]*)[\])}]+)?(?::::\w+)?\s*`)
	linkAt     = regexp.MustCompile(`^(?:<?[-=.]{2,}[->=xo]\s*(?:\|([^|]*)\|)?|<?[-=.]{2}\s*(.+?)\s*[-=.]{2,}[->=])`)
	breaks     = regexp.MustCompile(`<br\s*/?>|\\n`)
)

func clean(label string) string { return breaks.ReplaceAllString(strings.Trim(label, `"/\ `), "\n") }

type flowchart struct {
	Graph
	groups []string
}

func (f *flowchart) read(line string) bool {
	if title, opens := strings.CutPrefix(line, "subgraph "); opens {
		_, shown, _ := strings.Cut(strings.TrimSuffix(title, "]"), "[")
		f.groups = append(f.groups, clean(cmp.Or(shown, title)))
		return true
	} else if line == "end" || decoration.MatchString(line) {
		if line == "end" {
			f.groups = f.groups[:max(len(f.groups)-1, 0)]
		}
		return true
	}
	from, line := f.readNodes(line, "start")
	for from != nil && line != "" && len(f.edges) <= MaxParts {
		link := linkAt.FindStringSubmatch(line)
		if link == nil {
			return false
		}
		label := link[1] + link[2]
		var to []*Node
		if to, line = f.readNodes(line[len(link[0]):], "end"); strings.HasPrefix(line, ":") {
			label, line = line[1:], ""
		}
		for _, a := range from {
			for _, b := range to {
				f.Link(a, b, clean(label))
			}
		}
		from = to
	}
	return from != nil
}

// readNodes reads "A[label] & B". A node's subgraph is named under its label.
func (f *flowchart) readNodes(line, terminal string) (nodes []*Node, rest string) {
	for more := true; more && len(nodes) < 50; line, more = strings.CutPrefix(line, "&") {
		match := nodeAt.FindStringSubmatch(line)
		if match == nil {
			return nil, line
		}
		known := len(f.nodes)
		n := f.Node(strings.Replace(match[1], "[*]", "("+terminal+")", 1))
		n.Label = cmp.Or(clean(match[2]+match[3]), n.Label)
		if len(f.groups) > 0 && (len(f.nodes) > known || match[2]+match[3] != "") {
			n.Label += "\n· " + f.groups[len(f.groups)-1] + " ·"
		}
		nodes, line = append(nodes, n), line[len(match[0]):]
	}
	return nodes, line
}
