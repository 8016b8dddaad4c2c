package presence

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/audit"
)

var drafts = map[string]*audit.Draft{
	"start":        audit.NewWorkflowStarted("feature", "a shop", "uuid"),
	"turn":         audit.NewHumanTurn("a chat"),
	"gate":         audit.NewGateOpened(audit.Opening{}),
	"late-gate":    audit.NewGateOpened(audit.Opening{Recovered: true}),
	"question":     audit.NewQuestionAsked(audit.Question{}),
	"approve":      audit.NewGateApproved(audit.Approval{}),
	"reject":       audit.NewGateRejected("plan", "", "no", nil, audit.Signature{}),
	"answer":       audit.NewQuestionAnswered(audit.Answer{}),
	"person-skips": audit.NewStageSkipped("plan", "no need", nil, audit.Signature{By: "a terminal"}),
	"lead-skips":   audit.NewStageSkipped("plan", "no need", nil, audit.Signature{}),
}

// turnsAfter notes events such as "turn" or, with a shard and a second, "turn@theirs@2".
func turnsAfter(t *testing.T, events string) (turns Turns) {
	t.Helper()
	for event := range strings.FieldsSeq(events) {
		parts := append(strings.Split(event, "@"), "ours", "1")
		second, _ := strconv.ParseInt(parts[2], 10, 64)
		entry, err := drafts[parts[0]].Seal(time.Unix(second, 0), parts[1], audit.Origin)
		if err != nil {
			t.Fatal(err)
		}
		turns.Note(entry)
	}
	return turns
}

func TestEachDecisionNeedsATurnOfItsOwn(t *testing.T) {
	for events, want := range map[string]struct{ usual, strict bool }{
		"":                                      {true, true},
		"start":                                 {false, false},
		"gate":                                  {false, false},
		"gate turn":                             {true, true},
		"turn gate":                             {true, false},
		"turn question":                         {true, false},
		"turn late-gate":                        {true, true},
		"turn approve":                          {false, false},
		"turn reject":                           {false, false},
		"turn answer":                           {false, false},
		"turn person-skips":                     {false, false},
		"turn lead-skips":                       {true, true},
		"turn approve turn":                     {true, true},
		"approve@theirs@1 turn@ours@2":          {true, true},
		"approve@theirs@2 turn@ours@2":          {false, false},
		"turn@ours@1 approve@theirs@2":          {false, false},
		"turn@ours@1 gate@theirs@2":             {true, false},
		"turn@ours@1 turn@theirs@2 gate@ours@3": {true, false},
	} {
		if turns := turnsAfter(t, events); turns.Proven(false) != want.usual || turns.Proven(true) != want.strict {
			t.Errorf("after %q a turn is proven: %t, and strictly: %t", events, turns.Proven(false), turns.Proven(true))
		}
	}
}

func TestWhoMayDecide(t *testing.T) {
	for _, c := range []struct {
		events      string
		caller      Caller
		by, refused string
	}{
		{"gate", Caller{Via: "a terminal"}, "a terminal", ""},
		{"gate turn", Caller{Via: "a terminal", Agent: true, Lifted: true}, "", "an agent cannot decide"},
		{"gate", Caller{}, "", "no person has had a turn"},
		{"gate", Caller{Lifted: true}, "a command", ""},
		{"gate turn", Caller{Intent: "shop", SpokenTo: "shop"}, "a command after a recorded turn", ""},
		{"gate turn", Caller{Intent: "shop"}, "a command after a recorded turn", ""},
		{"gate turn", Caller{Intent: "shop", SpokenTo: "blog"}, "", "counts for blog"},
		{"turn gate", Caller{Strict: true}, "", "no person has had a turn"},
		{"", Caller{Intent: "shop", SpokenTo: "blog"}, "a command after a recorded turn", ""},
	} {
		signature, err := turnsAfter(t, c.events).Authorise(c.caller)
		if signature.By != c.by || refusal.Is(err) != (c.refused != "") || !strings.Contains(fmt.Sprint(err), c.refused) {
			t.Errorf("%+v: signed by %q; error: %v", c, signature.By, err)
		}
		if lifted := len(signature.Lifted) > 0; lifted != (c.by == "a command") {
			t.Errorf("%+v: the audit would name these as lifted: %q", c, signature.Lifted)
		}
	}
}
