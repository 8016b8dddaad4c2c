package diagram

import (
	"cmp"
	"regexp"
	"strings"
)

// The parts of Mermaid's syntax. Each has one group, which is the id or the label.
const (
	nodeID      = `(\[\*\]|[\pL\pN_]+(?:[.-][\pL\pN_]+)*)`
	quotedLabel = `[\[({>]+[/\\]?\s*"([^"]*)"\s*[/\\]?[\])}]+` // A["words"]
	plainLabel  = `[\[({>]+([^\])}]*)[\])}]+`                  // A[words]
	labelAfter  = `<?[-=.]{2,}[->=xo]\s*(?:\|([^|]*)\|)?`      // -->|words|
	labelInside = `<?[-=.]{2}\s*(.+?)\s*[-=.]{2,}[->=]`        // -- words -->
)

var (
	decoration = regexp.MustCompile(`^(classDef|class|style|linkStyle|click|direction)\s`)
	nodeAt     = regexp.MustCompile(`^\s*` + nodeID + `(?:` + quotedLabel + `|` + plainLabel + `)?(?::::\w+)?\s*`)
	linkAt     = regexp.MustCompile(`^(?:` + labelAfter + `|` + labelInside + `)`)
)

type flowchart struct {
	Graph
	subgraphs []string // The titles of those that are open.
}

func drawFlowchart(lines []string, sideways bool) (string, error) {
	f := flowchart{Graph: Graph{Sideways: sideways}}
	for _, line := range lines {
		understood := f.read(line)
		if !understood || len(f.nodes)+len(f.edges) > MaxParts {
			return "", notUnderstood(line)
		}
	}
	return f.SVG(), nil
}

func (f *flowchart) read(line string) (understood bool) {
	switch title, opens := strings.CutPrefix(line, "subgraph "); {
	case opens:
		_, shown, _ := strings.Cut(strings.TrimSuffix(title, "]"), "[")
		f.subgraphs = append(f.subgraphs, clean(cmp.Or(shown, title)))
	case line == "end":
		f.subgraphs = f.subgraphs[:max(len(f.subgraphs)-1, 0)]
	case !decoration.MatchString(line):
		return f.readChain(line)
	}
	return true
}

// readChain reads "A --> B --> C".
func (f *flowchart) readChain(line string) (understood bool) {
	from, line := f.readNodes(line, "start")
	for from != nil && line != "" && len(f.edges) <= MaxParts {
		link := linkAt.FindStringSubmatch(line)
		if link == nil {
			return false
		}
		label := link[1] + link[2]
		var to []*Node
		to, line = f.readNodes(line[len(link[0]):], "end")
		// A state diagram puts the label last.
		if words, found := strings.CutPrefix(line, ":"); found {
			label, line = words, ""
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

// readNodes reads "A[label] & B". A state diagram's [*] is named after terminal.
func (f *flowchart) readNodes(line, terminal string) (nodes []*Node, rest string) {
	for more := true; more && len(nodes) < 50; {
		match := nodeAt.FindStringSubmatch(line)
		if match == nil {
			return nil, line
		}
		id := strings.Replace(match[1], "[*]", "("+terminal+")", 1)
		nodes = append(nodes, f.labelNode(id, match[2]+match[3]))
		line, more = strings.CutPrefix(line[len(match[0]):], "&")
	}
	return nodes, line
}

// labelNode names the node's subgraph under its label.
func (f *flowchart) labelNode(id, label string) *Node {
	isNew := f.byID[id] == nil
	n := f.Node(id)
	n.Label = cmp.Or(clean(label), n.Label)
	if len(f.subgraphs) > 0 && (isNew || label != "") {
		n.Label += "\n· " + f.subgraphs[len(f.subgraphs)-1] + " ·"
	}
	return n
}
