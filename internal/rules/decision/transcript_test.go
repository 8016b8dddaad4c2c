package decision

import (
	"reflect"
	"testing"

	"github.com/conductor/conductor/internal/base/transcript"
	"github.com/conductor/conductor/topology"
)

var effectNames = []string{
	"not allowed", "tell the ensemble", "retry", "skip the work", "use the proposed check", "use their own check", "use no check",
	"build on red", "check the baseline again", "go autonomous", "gate every Bolt", "run the proposed stages", "run every stage", "propose again",
}

func effectOf(option Option) string {
	if option.Parks {
		return effectNames[option.Effect] + ", and park"
	}
	return effectNames[option.Effect]
}

func TestTranscripts(t *testing.T) {
	transcript.Walk(t, func(*testing.T) transcript.Commands {
		var q Question
		return transcript.Commands{
			"ask": func(l *transcript.Line) {
				q = Word(subjectOf(l))
				q.ID = "Q1"
				l.Printf("%s", q.Text)
				for i, option := range q.Options {
					letter := string(rune('A' + i))
					l.Printf("%s. %s → %s", letter, option, effectOf(q.Chosen(topology.Answer{Choice: letter})))
				}
			},
			"answer": func(l *transcript.Line) {
				answer, err := q.Interpret(l.Input)
				if err != nil {
					l.Printf("error: %v", err)
					return
				}
				l.Printf("%s", effectOf(q.Chosen(answer)))
				if referee := q.Referee(answer); referee != nil {
					l.Printf("%+v", *referee)
				}
			},
			"when": func(l *transcript.Line) {
				standing := standingOf(l)
				l.Printf("holds the stage: %t; stands: %t", Holding(standing) == KindOf(q.Topic), q.Stands(standing))
			},
		}
	})
}

func subjectOf(l *transcript.Line) Subject {
	s := Subject{
		Raised: topology.Question{Topic: topology.Topic(l.Subject()), Text: l.Text("text"), Options: l.List("options")},
		Stage:  "build", Unit: l.Text("unit"), Several: l.Has("unit"), Bolts: l.Has("bolts"),
		Failure: "It broke.", MergedBefore: l.Has("merged"), Acted: l.Has("acted"), Dependants: l.List("dependants"), WorkBranch: l.Text("branch"),
		Check: "make", CheckOutput: l.Text("output"),
		SkeletonPending: l.Has("skeleton-pending"), Left: 2, Spent: "$1.00", Limits: l.List("limits"),
	}
	if l.Has("proposal") {
		s.Proposal = &CheckConfig{Check: l.Text("proposal"), Setup: l.Text("setup"), Copy: l.List("copy")}
	}
	if l.Input != "" {
		s.Documents = []Document{{Path: "plan.md", Text: l.Input}}
	}
	return s
}

func standingOf(l *transcript.Line) Standing {
	return Standing{
		Untouched: l.Has("untouched"), Bolts: l.Has("bolts"), Existing: l.Has("existing"),
		CheckUnknown: l.Has("check-unknown"), CheckFound: l.Has("check-found"), RedBaseline: l.Has("red"),
		BetweenBolts: l.Has("between-bolts"), Autonomy: l.Text("autonomy"), Failed: l.Has("failed"),
	}
}

func TestUnknownTopicHasNoKind(t *testing.T) {
	if kind := KindOf("poll"); kind != nil {
		t.Errorf("it has the kind %+v", kind)
	}
}

func TestSettingsWinOverWhatWasAnswered(t *testing.T) {
	got := CheckConfig{Check: "set", Copy: []string{"a"}}.Or(&CheckConfig{Check: "answered", Setup: "npm ci", Copy: []string{"b"}})
	if want := (CheckConfig{Check: "set", Setup: "npm ci", Copy: []string{"a", "b"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("the referee is %+v", got)
	}
}
