// Package report reads the JSON that an agent leaves, in the spellings that models really write.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/topology"
)

const maxQuestions = 50

var fence = regexp.MustCompile("(?s)^\\s*```\\w*\\n(.*)```\\s*$")

// loose is a report in which an item of a list may be a bare string, and a reason may be null or false.
type loose struct {
	topology.Report
	Skip      reason                        `json:"skip"`
	Blocked   reason                        `json:"blocked"`
	Questions []item[topology.Query]        `json:"questions"`
	Learnings []item[topology.Learning]     `json:"learnings"`
	Findings  []item[struct{ Text string }] `json:"findings"`
}

type reason string

func (r *reason) UnmarshalJSON(data []byte) error {
	if string(data) == "false" {
		return nil
	}
	return json.Unmarshal(data, (*string)(r))
}

type item[T any] struct {
	value T
	raw   string
}

func (i *item[T]) UnmarshalJSON(data []byte) error {
	i.raw = string(data)
	if data[0] == '"' {
		data = fmt.Appendf(nil, `{"text":%s}`, data)
	}
	return json.Unmarshal(data, &i.value)
}

// Parse reads a report. An empty one is valid. Errors are worded for the agent that wrote it.
func Parse(data []byte) (topology.Report, error) {
	content := strings.TrimSpace(fence.ReplaceAllString(text.Decode(data), "$1"))
	var read loose
	if err := json.Unmarshal([]byte(cmp.Or(content, "{}")), &read); err != nil {
		return topology.Report{}, fmt.Errorf("the report cannot be read (%w); write one JSON object in the form that the brief shows", err)
	}
	r := read.Report
	r.Skip, r.Blocked = strings.TrimSpace(string(read.Skip)), strings.TrimSpace(string(read.Blocked))
	for _, q := range read.Questions {
		if strings.TrimSpace(q.value.Text) == "" || len(q.value.Options) > questions.MaxOptions || len(read.Questions) > maxQuestions {
			return r, fmt.Errorf(`a report holds at most %d questions, each with its "text" and at most %d options; correct yours`,
				maxQuestions, questions.MaxOptions)
		}
		r.Questions = append(r.Questions, q.value)
	}
	for _, l := range read.Learnings {
		r.Learnings = append(r.Learnings, l.value)
	}
	for _, f := range read.Findings {
		r.Findings = append(r.Findings, cmp.Or(f.value.Text, text.Squeeze(f.raw)))
	}
	normalise(&r)
	return r, nil
}

var spellings = map[string]string{
	"accept": "accepted", "judgement": "judgment", "withdrawn": "withdraw", "maintained": "maintain",
	"ready": topology.Ready, "notready": topology.NotReady,
}

var decoration = strings.NewReplacer("*", "", " ", "", "-", "", "_", "", ".", "")

func normalise(r *topology.Report) {
	word := func(written string) string {
		plain := decoration.Replace(strings.ToLower(strings.TrimSpace(written)))
		return cmp.Or(spellings[plain], plain)
	}
	r.Verdict = word(r.Verdict)
	for i := range r.Triage {
		r.Triage[i].As = word(r.Triage[i].As)
	}
	for i := range r.Stances {
		r.Stances[i].Stance = word(r.Stances[i].Stance)
	}
}
