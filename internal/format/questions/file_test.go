package questions

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestQuestionsAreAddedAndFilledInPlace(t *testing.T) {
	file := Append(nil, "shop", "plan", "Q1", "Which colour?\nOf the logo.", []string{"Red", "Dark\ngreen"}, true)
	file = Append(file, "shop", "plan", "Q2", "Why?", nil, true)
	for _, answer := range []string{"First\nthoughts", "B.\nAs we said."} {
		file = Fill(file, "Q1", answer)
	}
	const want = "# Questions: plan\n\nWrite a letter or your own words after each answer tag, then run `conductor answer --intent shop`.\n\n" +
		"## Q1. Which colour?\n\n> Of the logo.\n\n- A. Red\n- B. Dark green\n- X. Other (your own words)\n\n[Answer]: B.\n    As we said.\n\n" +
		"## Q2. Why?\n\n- X. Other (your own words)\n\n[Answer]:\n"
	if string(file) != want {
		t.Errorf("the file is:\n%s", file)
	}
	if first := Parse(file)[0]; first.Text != "Which colour?\nOf the logo." || !slices.Equal(first.Options, []string{"Red", "Dark green"}) {
		t.Errorf("the first question is read as %+v", first)
	}
	for _, untouched := range []string{"## Q1. Why?\r\n**Answer:** So.\r\n", "## Q1. Why?\nNo tag.\n"} {
		if got := Fill([]byte(untouched), "Q1", "So."); string(got) != untouched {
			t.Errorf("%q becomes %q", untouched, got)
		}
	}
}

func TestBlocksWithNoNumber(t *testing.T) {
	var got []string
	for _, block := range Parse([]byte("# Title\n## Colour\n[Answer]: Red\nor blue\n\n[Answer]: Soon\n### Size\nAnswer: Big\n## Q1. Why?\n### Hint\n")) {
		got = append(got, block.ID+"|"+block.Text+"|"+block.Answer)
	}
	if want := []string{"|Colour|Red\nor blue", "||Soon", "|Size|Big", "Q1|Why?\nHint|"}; !slices.Equal(got, want) {
		t.Errorf("the blocks are %q", got)
	}
}

func TestAnswersThatAreRefusedSayHowToAnswer(t *testing.T) {
	for typed, want := range map[string]string{"___": "is empty", "X": "none follow", "C": "no option C; choose from A to B"} {
		if _, err := Interpret(typed, []string{"Red", "Green"}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v", typed, err)
		}
	}
	if answer, err := Interpret("C", nil); err != nil || answer.Words != "C" {
		t.Errorf("with no options, a letter gives %+v, %v", answer, err)
	}
	if _, err := Interpret("X", nil); !strings.HasSuffix(fmt.Sprint(err), "; answer in your own words") {
		t.Errorf("with no options, X gives %v", err)
	}
}
