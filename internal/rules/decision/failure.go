package decision

import (
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// Failure asks what becomes of a track that cannot go on.
const Failure topology.Topic = "failure"

var failure = Kind{
	Topic:  Failure,
	Stands: func(s Standing) bool { return s.Failed },
	Text: func(s Subject) string {
		words := failedWork(s).name + " cannot go on.\n" + s.Failure
		if s.WorkBranch != "" {
			words += "\nIts code is on the branch " + s.WorkBranch + ", where you can commit a repair."
		}
		return words + "\nA retry sees your latest edits. Your own words retry it too, and reach the agent."
	},
	Options: func(s Subject) []Option {
		work := failedWork(s)
		options := []Option{
			{Text: "Retry", Effect: Retry},
			{Text: work.skip, Effect: SkipWork},
			{Text: work.stop + ", and park the workflow", Effect: Retry, Parks: true},
		}
		if s.Raised.OffersContest {
			options = append(options, Option{Text: "Hold a contest: several attempts at this step, each a call, ranked by their tests", Effect: HoldContest})
		}
		return options
	},
	OwnWords: Retry,
}

type failureWords struct{ name, skip, stop string }

func failedWork(s Subject) failureWords {
	switch {
	case !s.Several:
		return failureWords{"The stage " + s.Stage, "Skip the stage", "Stop"}
	case !s.Bolts:
		return failureWords{"The unit " + s.Unit, "Skip the stage for this unit", "Stop"}
	case s.MergedBefore:
		return failureWords{"The revision of the Bolt " + s.Unit, "Skip the revision, and keep the code that it merged before", "Abort"}
	}
	skip := "Skip it and its dependants"
	if len(s.Dependants) > 0 {
		skip += " (" + text.Clip(text.List(s.Dependants), 200) + ")"
	}
	return failureWords{"The Bolt " + s.Unit, skip, "Abort"}
}

// Gist returns what is particular to a question. One about a failure, or about no change, has that between a first and a last line that
// are always the same. Of a check's output, it keeps the first line that tells of a failure.
func Gist(topic topology.Topic, question string) string {
	lines := strings.Split(question, "\n")
	if topic != Failure && topic != NoChange || len(lines) < 3 {
		return question
	}
	if failing := text.FailingLines(strings.Join(lines[2:], "\n"), 1); topic == Failure && failing != nil {
		return lines[1] + "\n" + failing[0]
	}
	return strings.ReplaceAll("\n"+strings.Join(lines[1:len(lines)-1], "\n"), "\n> ", "\n")[1:]
}
