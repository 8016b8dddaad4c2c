package decision

import "github.com/conductor/conductor/topology"

// Scope asks a person to confirm the stages that the composer proposes. It takes the place of a gate.
const Scope topology.Topic = "scope"

var scope = Kind{
	Topic: Scope,
	Text: func(s Subject) string {
		words := "Run these stages?"
		for _, proposal := range s.Documents {
			words += " You may first change the ticks in " + proposal.Path + "; your own words go back to the composer.\n" + proposal.Text
		}
		return words
	},
	Options: func(Subject) []Option {
		return []Option{
			{Text: "Run the ticked stages", Effect: RunProposedStages},
			{Text: "Run every stage", Effect: RunEveryStage},
		}
	},
	OwnWords: ProposeAgain,
}
