package decision

import (
	"fmt"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// Autonomy asks whether the Bolts after the first need gates of their own.
const Autonomy topology.Topic = "autonomy"

var autonomy = Kind{
	Topic:      Autonomy,
	HoldsStage: func(s Standing) bool { return s.BetweenBolts && s.Autonomy == "" },
	Text: func(s Subject) string {
		approved := "The walking skeleton"
		if s.SkeletonPending {
			approved = "A first Bolt"
		}
		words := fmt.Sprintf("%s is approved, with %s to go. How should Construction go on?\nSpent so far: %s. Budget: %s.",
			approved, text.Count(s.Left, "Bolt"), s.Spent, text.List(s.Limits))
		if s.PlanFirst {
			words += "\nAutonomous Bolts write their plans, and build by them without asking you."
		}
		return words
	},
	Options: func(Subject) []Option {
		return []Option{
			{Text: "Continue autonomously, with one gate at the end", Effect: GoAutonomous},
			{Text: "Gate every Bolt", Effect: GateEveryBolt},
		}
	},
}
