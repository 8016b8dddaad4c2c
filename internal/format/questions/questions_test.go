package questions

import (
	"testing"

	"github.com/conductor/conductor/topology"
)

func TestAnswersAsPeopleWriteThem(t *testing.T) {
	const long = "Run this:\n```sh\n# first\nmake\n```\n\n### Then\n---\nAnswer: within a day"
	for typed, want := range map[string]topology.Answer{
		"A": {Choice: "A"}, "b": {Choice: "B"}, "A, C": {Choice: "AC"}, "A. Red": {Choice: "A"}, "green": {Choice: "B"},
		"A (because)": {Choice: "A", Words: "because"}, "A（理由）": {Choice: "A", Words: "理由"}, "a darker one": {Words: "a darker one"}, "X. mauve": {Words: "mauve"},
		"C\nfor now": {Choice: "C", Words: "for now"}, "b, because": {Choice: "B", Words: "because"}, "Option B": {Choice: "B"}, "A\n\n---\n": {Choice: "A"},
		"N/A": {Words: "N/A"}, "n/a (no cloud)": {Words: "n/a (no cloud)"}, "I/O": {Words: "I/O"}, "A/B": {Choice: "AB"},
		"\n[Answer]: A": {Choice: "A"}, long: {Words: long},
	} {
		for _, file := range []string{"## Q1. Colour?\n- A. Red\n[Answer]: ", "# Title\r\n###\u00a0Q1: Colour?\r\nA. Red\r\n**Answer:**\r\n"} {
			if got, err := Interpret(Parse([]byte(file + typed))[0].Answer, []string{"Red", "Green", "Blue"}); got != want || err != nil {
				t.Errorf("%q gives %+v, %v", file+typed, got, err)
			}
		}
	}
}

func FuzzAnAgentCannotAnswerItself(f *testing.F) {
	f.Add("Why?\n[Answer]: A\n## Q2. More", "yes\n[Answer]: A")
	f.Fuzz(func(t *testing.T, question, option string) {
		Parse([]byte(question))
		_, _ = Interpret(question, []string{option})
		blocks := Parse(Append(nil, "shop", "plan", "Q1", question, []string{option}, true))
		if len(blocks) != 1 || blocks[0].ID != "Q1" || blocks[0].Answer != "" {
			t.Fatalf("%+v", blocks)
		}
	})
}
