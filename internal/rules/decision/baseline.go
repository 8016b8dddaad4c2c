package decision

import (
	"fmt"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// RedBaseline asks whether to build on code that already fails its check.
const RedBaseline topology.Topic = "baseline"

var redBaseline = Kind{
	Topic:      RedBaseline,
	HoldsStage: func(s Standing) bool { return s.BeforeFirstBolt() && s.RedBaseline },
	Stands:     func(s Standing) bool { return s.RedBaseline },
	Text: func(s Subject) string {
		return fmt.Sprintf("The check `%s` fails before any agent has touched the code.\n%s", s.Check, text.FailingFirst(s.CheckOutput, 2000))
	},
	Options: func(Subject) []Option {
		return []Option{
			{Text: "Go on; the new work must make it green", Effect: BuildOnRed},
			{Text: "Stop, so that I can mend it", Effect: CheckBaselineAgain, Parks: true},
		}
	},
}
