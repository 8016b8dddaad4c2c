package report

import (
	"reflect"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/topology"
)

func TestSpellingsOfModels(t *testing.T) {
	for written, want := range map[string]topology.Report{
		"":    {},
		" \n": {},
		"\ufeff```json\r\n{\"summary\": \"Done.\"}\r\n```": {Summary: "Done."},
		`{"skip": false, "blocked": null}`:                 {},
		`{"skip": " No users. ", "blocked": "No key."}`:    {Skip: "No users.", Blocked: "No key."},
		`{"verdict": "**Not Ready**"}`:                     {Verdict: topology.NotReady},
		`{"Verdict": "ready."}`:                            {Verdict: topology.Ready},
		`{"findings": ["a", {"text": "b"}, {"line": 3}]}`:  {Findings: []string{"a", "b", `{"line": 3}`}},
		`{"questions": ["Why?"], "learnings": ["Tabs."]}`:  {Questions: []topology.Query{{Text: "Why?"}}, Learnings: []topology.Learning{{Text: "Tabs."}}},
		`{"triage": [{"as": "Accept"}, {"as": "judgement"}], "stances": [{"stance": "WITHDRAWN"}]}`: {
			Triage: []topology.Triage{{As: "accepted"}, {As: "judgment"}}, Stances: []topology.Stance{{Stance: "withdraw"}},
		},
	} {
		if got, err := Parse([]byte(written)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", written, got, err)
		}
	}
}

func TestReportsThatAreRefused(t *testing.T) {
	list := func(n int) string { return "[" + strings.Repeat(`"a",`, n-1) + `"a"]` }
	withOptions := func(n int) string { return `{"questions": [{"text": "Why?", "options": ` + list(n) + "}]}" }
	for written, refused := range map[string]bool{
		"I am done.": true, `{"skip": true}`: true, `{"questions": [{"options": ["a"]}]}`: true,
		`{"questions": ` + list(maxQuestions) + "}":   false,
		`{"questions": ` + list(maxQuestions+1) + "}": true,
		withOptions(questions.MaxOptions):             false,
		withOptions(questions.MaxOptions + 1):         true,
	} {
		if _, err := Parse([]byte(written)); (err != nil) != refused {
			t.Errorf("%.60q gives the error %v", written, err)
		}
	}
}
