package diagram

import (
	"strings"
	"testing"
)

func TestMermaid(t *testing.T) {
	for source, want := range map[string][2]int{
		"graph LR\nA[One] -->|go| B(Two) --> C{Three?}\nC -- no --> A":                   {3, 3},
		"flowchart TD\nsubgraph s [Shop]\na & b -.-> db[(Data)]\nend\nstyle a fill:#f00": {3, 2},
		"graph TD\nweb-ui-->api;":                                                        {2, 1},
		"stateDiagram-v2\n[*] --> Open\nOpen --> [*] : pay":                              {3, 2},
		"sequenceDiagram\nactor U as User\nU->>+API: <b>buy\nalt ok\nAPI-->>U: 201\nend": {2, 2},
	} {
		svg, err := Mermaid(source)
		got := [2]int{strings.Count(svg, "<rect"), strings.Count(svg, `class="edge`)}
		if err != nil || got != want || strings.Contains(svg, "<b>") {
			t.Errorf("%q has %v boxes and arrows, %v", source, got, err)
		}
	}
	for _, source := range []string{"pie\n\"a\": 1", "graph TD\nA ??? B"} {
		if _, err := Mermaid(source); err == nil {
			t.Errorf("%q is drawn by guesswork", source)
		}
	}
}
