package decision

import (
	"cmp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// Check asks for the command that must pass before code is merged.
const Check topology.Topic = "check"

var check = Kind{
	Topic:      Check,
	HoldsStage: func(s Standing) bool { return s.BeforeFirstBolt() && s.CheckUnknown && s.CheckFound },
	Stands:     func(s Standing) bool { return s.CheckUnknown },
	Text: func(s Subject) string {
		if s.Proposal == nil {
			return "No check is set, and none could be detected. Give the command that tests this project in your own words."
		}
		return "No check is set. Which command must pass before code is merged? Your own words name another."
	},
	Options: func(s Subject) []Option {
		none := Option{Text: "Go without a check", Effect: UseNoCheck}
		if s.Proposal == nil {
			return []Option{none}
		}
		return []Option{{Text: s.Proposal.asOption(), Effect: UseProposedCheck}, none}
	},
	OwnWords: UseOwnCheck,
}

// A CheckConfig is how source is prepared and checked: the setup, the ignored files that it needs, and the check.
type CheckConfig struct {
	Check string   `json:"check,omitempty"`
	Setup string   `json:"setup,omitempty"`
	Copy  []string `json:"copy,omitempty"`
}

// Or fills in what r leaves open from what a person has answered, which may be nil.
func (r CheckConfig) Or(answered *CheckConfig) CheckConfig {
	if answered == nil {
		return r
	}
	return CheckConfig{
		Check: cmp.Or(r.Check, answered.Check),
		Setup: cmp.Or(r.Setup, answered.Setup),
		Copy:  slices.Concat(r.Copy, answered.Copy),
	}
}

func (r CheckConfig) asOption() string {
	words := "Use `" + r.Check + "`"
	if r.Setup != "" {
		words += ", after the setup `" + r.Setup + "`"
	}
	if len(r.Copy) > 0 {
		words += ", and copy the ignored " + text.List(r.Copy) + " to where agents can read it"
	}
	return words
}

// Referee returns the one that an answer chooses, or nil if the answer is about something else.
func (q *Question) Referee(answer topology.Answer) *CheckConfig {
	switch q.Chosen(answer).Effect {
	case UseProposedCheck:
		return q.Proposal
	case UseOwnCheck:
		own := CheckConfig{}.Or(q.Proposal)
		own.Check = strings.Trim(answer.Words, "`")
		return &own
	case UseNoCheck:
		return &CheckConfig{}
	}
	return nil
}
