package decision

import (
	"fmt"
	"regexp"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// RedBaseline asks whether to build on code that already fails its check.
const RedBaseline topology.Topic = "baseline"

var denied = regexp.MustCompile(`(?i)permission ?(denied|error)|EACCES`)

var redBaseline = Kind{
	Topic:      RedBaseline,
	HoldsStage: func(s Standing) bool { return s.BeforeFirstBolt() && s.RedBaseline },
	Stands:     func(s Standing) bool { return s.RedBaseline },
	Text: func(s Subject) string {
		words := fmt.Sprintf("The check `%s` fails before any agent has touched the code.\n%s", s.Check, text.Tail(s.CheckOutput, 2000))
		if s.Sandboxed && denied.MatchString(s.CheckOutput) {
			words += "\nIf it passes when you run it, the sandbox has kept it from a path such as /tmp or /dev/shm. " +
				"Add that to sandbox.write or sandbox.read."
		}
		return words
	},
	Options: func(Subject) []Option {
		return []Option{
			{Text: "Go on; the Bolts must make it green", Effect: BuildOnRed},
			{Text: "Stop, so that I can mend it", Effect: CheckBaselineAgain, Parks: true},
		}
	},
}
