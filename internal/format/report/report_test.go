package report

import (
	"encoding/json"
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
		"\ufeff```json\r\n{\"summary\": \"Done.\"}\r\n```":                                 {Summary: "Done."},
		`{"skip": false, "blocked": null}`:                                                 {},
		`{"skip": " No users. ", "blocked": "No key."}`:                                    {Skip: "No users.", Blocked: "No key."},
		`{"skip": "No", "blocked": "N/A"}`:                                                 {},
		`{"skip": "No, the shop has a UI.", "blocked": []}`:                                {},
		`{"skip": {}, "blocked": "None - all is there"}`:                                   {},
		`{"skip": "N/A: no UI", "blocked": ["No key.", "No host."]}`:                       {Skip: "N/A: no UI", Blocked: "No key.\nNo host."},
		`{"questions": "none", "findings": ["None."], "learnings": null, "triage": "N/A"}`: {},
		`{"summary": "a", /* so */ }`:                                                      {Summary: "a"},
		"{'summary': 'a\nb', skip: None}":                                                  {Summary: "a\nb"},
		"For ${HOME}:\n```json\n{\"summary\": \"a\"}\n```\nThat is all.":                   {Summary: "a"},
		`{"findings": "No tests.", "learnings": {"rule": "Tabs.", "contradicts": "none"}}`: {
			Findings: []string{"No tests."}, Learnings: []topology.Learning{{Text: "Tabs."}},
		},
		`{"questions": [{"question": "How many?", "options": [1, {"text": "None"}, "No"], "assumed": 1}]}`: {
			Questions: []topology.Query{{Text: "How many?", Options: []string{"1", "None", "No"}, Assumed: "1"}},
		},
		`{"skip": "Do not skip", "blocked": "No blockers found."}`:                                                {},
		`{"skip": "This stage applies: there is a UI.", "blocked": "N/A - all done"}`:                             {},
		`{"skip": "いいえ", "blocked": {"blocked": false, "reason": ""}, "questions": "No questions at this time."}`: {},
		`{"skip": {"skip": true, "reason": "No UI."}, "blocked": "No. 3 of the list has no API."}`:                {Skip: "No UI.", Blocked: "No. 3 of the list has no API."},
		`{"report": {"verdict": "READY"}}`:                                                                        {Verdict: topology.Ready},
		`{"findings": [{"text": "Off by one.", "file": "a.go", "line": 3}]}`:                                      {Findings: []string{"Off by one. (file: a.go; line: 3)"}},
		`{"commit": {"subject": "Round up", "body": ["Why."]}, "replies": {"c1": "Done."}}`: {
			Commit: "Round up\n\nWhy.", Replies: []topology.Reply{{ID: "C1", Text: "Done."}},
		},
		`{"commit": "none", "replies": [{"id": 2, "reply": "No."}]}`: {Replies: []topology.Reply{{ID: "C2", Text: "No."}}},
		`{"stances": {"id": "a-1", "stance": "maintain"}}`:           {Stances: []topology.Stance{{ID: "a-1", Stance: "maintain"}}},
		`{"verdict": "**Not Ready**"}`:                               {Verdict: topology.NotReady},
		`{"Verdict": "ready."}`:                                      {Verdict: topology.Ready},
		`{"findings": ["a", {"text": "b"}, {"line": 3}]}`:            {Findings: []string{"a", "b", `{"line": 3}`}},
		`{"questions": ["Why?"], "learnings": ["Tabs."]}`:            {Questions: []topology.Query{{Text: "Why?"}}, Learnings: []topology.Learning{{Text: "Tabs."}}},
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

func TestARefusalSaysWhatIsWrong(t *testing.T) {
	for written, want := range map[string]string{
		`["a"]`:                               "no object",
		`{"findings": [{"text": "a"}, {"text`: "cut off",
		`{"summary": "a`:                      "cut off",
		`[{"verdict": "READY"}]`:              "more than one object",
		`{"verdict": "READY"}` + "\n" + `{"verdict": "NOT-READY"}`: `no JSON after ` + "`" + `{"verdict": "READY"}`,
		`{"summary": "` + strings.Repeat("a", maxRepair) + `",}`:   "no JSON after",
		`{"a": ` + strings.Repeat("[", maxBrackets) + "}":          "no JSON after",
		`{"blocked": true}`: `"blocked" in the report gives no reason`,
		`{"blocked": "No, I cannot do this: the key is gone"}`: "names an obstacle",
		`{"triage": ["a-1"]}`: "lists of objects",
		`{"findings": ` + strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth) + "}": "levels deep",
	} {
		if _, err := Parse([]byte(written)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives the error %v", written, err)
		}
	}
}

func TestAReportAtItsLimitsIsRead(t *testing.T) {
	const withComma = `{"summary": "",}`
	for _, written := range []string{
		strings.Replace(withComma, `""`, `"`+strings.Repeat("a", maxRepair-len(withComma))+`"`, 1),
		`{"findings": [` + strings.Repeat(`{"text": "a"},`, maxBrackets-2) + "]}",
		`{"findings": ` + strings.Repeat("[", maxDepth-1) + strings.Repeat("]", maxDepth-1) + "}",
	} {
		if _, err := Parse([]byte(written)); err != nil {
			t.Errorf("%.60q gives the error %v", written, err)
		}
	}
}

// Whatever is read can be written as a clean report that means the same.
func FuzzParse(f *testing.F) {
	f.Add(`Here: {'summary': "a", questions: [{"question": "b", "options": ["c",]}], "blocked": "d" // e` + "\n}")
	f.Fuzz(func(t *testing.T, written string) {
		first, err := Parse([]byte(written))
		if err != nil {
			return
		}
		clean, _ := json.Marshal(first)
		if again, err := Parse(clean); err != nil || again.Skip != first.Skip || again.Blocked != first.Blocked || again.Verdict != first.Verdict {
			t.Errorf("%s gives %+v, %v", clean, again, err)
		}
	})
}
