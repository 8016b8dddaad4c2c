package diagram

import (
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
		line = strings.TrimRight(strings.TrimSpace(line), ";")
		if line != "" && !strings.HasPrefix(line, "%%") {
			lines = append(lines, line)
		}
	}
	if len(lines) < 2 || len(source) > 64<<10 {
		return "", errors.New("it is empty, or larger than 64 KB")
	}
	head := strings.Fields(lines[0])
	switch head[0] {
	case "sequenceDiagram":
		return drawSequence(lines[1:])
	case "flowchart", "graph", "stateDiagram", "stateDiagram-v2":
		sideways := slices.Contains(head, "LR") || slices.Contains(head, "RL")
		return drawFlowchart(lines[1:], sideways)
	}
	return "", fmt.Errorf("a %s is not drawn here", text.Clip(head[0], 30))
}

func notUnderstood(line string) error {
	return fmt.Errorf("the line %q is not understood", text.Clip(line, 60))
}

var breaks = regexp.MustCompile(`<br\s*/?>|\\n`)

func clean(label string) string { return breaks.ReplaceAllString(strings.Trim(label, `"/\ `), "\n") }
