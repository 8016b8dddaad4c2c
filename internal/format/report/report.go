// Package report reads the JSON that an agent leaves, in the spellings that models really write.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/topology"
)

const (
	maxQuestions = 50
	// maxDepth is well beyond the options of a question, which are the deepest part of a report.
	maxDepth = 20
)

// loose is a report as it is written.
type loose struct {
	Summary, Skip, Blocked, Verdict, Answer, Winner words
	Questions, Learnings, Findings, Overrules       list[item]
	Commit                                          message
	Replies                                         replies
	Same                                            groups
	Triage                                          list[topology.Triage]
	Stances                                         list[topology.Stance]
	Disputes                                        list[topology.Dispute]
	Proofs                                          list[proof]
}

var blank = lazy.MustCompile("^(```\\w*\\s*```|null)?$")

// Parse reads a report. An empty one is valid. Errors are worded for the agent that wrote it.
func Parse(data []byte) (r topology.Report, err error) {
	content := strings.TrimSpace(text.Decode(data))
	if blank().MatchString(content) {
		return r, nil
	}
	read, err := decode(content)
	if err != nil {
		return r, fmt.Errorf("the report cannot be read: %w; write one JSON object in the form that the brief shows", err)
	}
	r = topology.Report{Summary: string(read.Summary), Verdict: keyword(string(read.Verdict)), Answer: string(read.Answer), Same: read.Same}
	r.Commit = string(read.Commit)
	r.Replies = read.Replies
	for _, file := range said(read.Overrules) {
		r.Overrules = append(r.Overrules, file.written)
	}
	if r.Skip, err = reasonOf("skip", read.Skip); err != nil {
		return r, err
	}
	if r.Blocked, err = reasonOf("blocked", read.Blocked); err != nil {
		return r, err
	}
	for _, l := range said(read.Learnings) {
		learning := topology.Learning{Text: cmp.Or(l.text(), l.written), Contradicts: string(l.Contradicts)}
		if saysNothing(learning.Contradicts) {
			learning.Contradicts = ""
		}
		r.Learnings = append(r.Learnings, learning)
	}
	for _, f := range said(read.Findings) {
		r.Findings = append(r.Findings, f.withDetails())
		if offer, isOffered := f.Proof.offer(); isOffered {
			offer.Finding = f.withDetails()
			r.Offers = append(r.Offers, offer)
		}
	}
	r.Offers = append(r.Offers, listedOffers(read.Proofs, r.Findings)...)
	r.Disputes = read.Disputes
	r.Winner = letterOf(read.Winner)
	for _, t := range read.Triage {
		t.As = keyword(t.As)
		r.Triage = append(r.Triage, t)
	}
	for _, s := range read.Stances {
		s.Stance = keyword(s.Stance)
		r.Stances = append(r.Stances, s)
	}
	r.Questions, err = queries(said(read.Questions))
	return r, err
}

func decode(content string) (read loose, err error) {
	object, err := objectIn(content)
	if err != nil {
		return read, err
	}
	if isTooDeep(object) {
		return read, fmt.Errorf("it nests over %d levels deep", maxDepth)
	}
	var wrapper map[string]json.RawMessage
	if json.Unmarshal(object, &wrapper) == nil && len(wrapper) == 1 && bytes.HasPrefix(wrapper["report"], []byte("{")) {
		object = wrapper["report"]
	}
	if json.Unmarshal(object, &read) != nil { // Every other field takes any value.
		return read, errors.New(`"triage", "stances" and "disputes" are lists of objects, in which each value is a text`)
	}
	return read, nil
}

func said(items []item) []item {
	return slices.DeleteFunc(items, func(i item) bool { return saysNothing(i.written) })
}

func (i item) text() string { return string(cmp.Or(i.Text, i.Question, i.Rule, i.Learning)) }

func queries(items []item) (all []topology.Query, err error) {
	for _, q := range items {
		if strings.TrimSpace(q.text()) == "" || len(q.Options) > questions.MaxOptions || len(items) > maxQuestions {
			return nil, fmt.Errorf(`a report holds at most %d questions, each with its "text" and at most %d options; correct yours`,
				maxQuestions, questions.MaxOptions)
		}
		query := topology.Query{Text: q.text(), Assumed: string(q.Assumed)}
		query.Several = slices.Contains([]string{"true", "yes"}, keyword(string(q.Several))) || strings.Contains(strings.ToLower(query.Text), "all that apply")
		for _, option := range q.Options {
			query.Options = append(query.Options, cmp.Or(option.text(), option.written))
		}
		all = append(all, query)
	}
	return all, nil
}

var spellings = map[string]string{
	"accept": "accepted", "judgement": "judgment", "withdrawn": "withdraw", "maintained": "maintain",
	"ready": topology.Ready, "notready": topology.NotReady,
}

var decoration = strings.NewReplacer("*", "", " ", "", "-", "", "_", "", ".", "")

func keyword(written string) string {
	plain := decoration.Replace(strings.ToLower(strings.TrimSpace(written)))
	return cmp.Or(spellings[plain], plain)
}
