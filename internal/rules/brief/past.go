package brief

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// Past is what was said and found before a step. Each step is a fresh agent, which knows of it only from here.
type Past struct {
	Said    []history.Remark
	Answers []wire.Answer
	Asked   []history.Exchange
	// Account is what earlier steps have reported, for a reviewer or an explanation.
	Account []history.Reported
	// Findings are what the last review found, and Advice what the sensors found.
	Findings, Advice []string
	Check            *wire.CheckResult
	// Evidence is what running code has found out about the source, with the lead's word on it. A revision gets only the warnings.
	Evidence []string
	// Standing are the maintained dissents that the step itself cannot settle.
	Standing []topology.Dissent
	// Returned is what a pull request has sent back, unless that is the step's own feedback. HasComments is true if replies are owed.
	Returned    string
	HasComments bool
	// Comments are the person's own, on lines, that the step owes a reply.
	Comments []history.Comment
}

// PastOf picks what a step must know. It leaves out whatever the step's own feedback already says.
func PastOf(v *history.Visit, move history.Move, remarks []history.Remark) Past {
	step := move.Step
	p := Past{Said: remarks}
	if last := len(remarks) - 1; last >= 0 && isTold(remarks[last], move) {
		p.Said = remarks[:last]
	}
	if round := v.Entered.Round; round != nil {
		p.HasComments = len(round.Comments) > 0
		if !strings.Contains(step.Feedback, v.Entered.Feedback) {
			p.Returned = v.Entered.Feedback
		}
	}
	for _, q := range v.Questions {
		if q.Answer != nil && q.AboutTheWork() && (move.Track == nil || q.Unit == move.Unit()) {
			p.Answers = append(p.Answers, wire.Answer{ID: q.ID, Question: q.Text, Answer: q.Answer.Spell(q.Options)})
		}
	}
	for _, e := range v.Exchanges {
		isThisOne := e.Pending() && step.Kind == topology.Explain
		if !isThisOne && (move.Track == nil || e.Concerns(move.Unit())) {
			p.Asked = append(p.Asked, e)
		}
	}
	for _, t := range v.Covered(move.Unit()) {
		switch step.Kind {
		case topology.Revise:
			p.addFaults(v, t, step.Feedback)
			p.Comments = v.Unanswered(t, step.Feedback)
		case topology.Review:
			p.addReviews(v, t)
			p.addEvidence(v.Evidence(t))
		case topology.Explain:
			p.Account = append(p.Account, t.Account()...)
			p.Standing = append(p.Standing, maintainedDissents(v.Dissents(t))...)
			p.Check = resultOf(t.Check)
			p.addEvidence(v.Evidence(t))
		}
	}
	p.Account = slices.DeleteFunc(p.Account, func(r history.Reported) bool { return r.Summary == "" && r.Verdict == "" })
	return p
}

// isTold reports whether a remark is the very reason for a step, which its brief then quotes in that place.
func isTold(r history.Remark, move history.Move) bool {
	told := move.Tries.Note
	if move.Step.Kind == topology.Revise {
		told += "\n" + move.Step.Feedback
	}
	return !r.Binds() && strings.Contains(told, r.Words)
}

func (p *Past) addEvidence(found *evidence.Evidence) {
	if found != nil {
		p.Evidence = append(p.Evidence, found.Sentences()...)
	}
}

// addFaults gives a revision all that a person may mean by "mend that".
func (p *Past) addFaults(v *history.Visit, t *history.Track, feedback string) {
	if !t.ReviewAnswered() {
		p.Findings = slices.DeleteFunc(slices.Clone(v.Findings(t)), func(finding string) bool { return strings.Contains(feedback, finding) })
	}
	for _, check := range []*history.Checked{t.Check, v.TipCheck()} {
		if check != nil && !check.Green && p.Check == nil && !strings.Contains(feedback, check.Output) {
			p.Check = resultOf(check)
		}
	}
	for _, reading := range v.Advice(t) {
		for _, finding := range reading.Findings {
			p.Advice = append(p.Advice, strings.TrimSpace(reading.Sensor+" "+reading.Path)+": "+finding)
		}
	}
	p.Standing = maintainedDissents(v.Entered.Legacies[t.Name].Dissents)
	if found := v.Evidence(t); found != nil {
		for _, finding := range found.Findings {
			if finding.Warns && !strings.Contains(feedback, finding.Text) {
				p.Evidence = append(p.Evidence, finding.Text)
			}
		}
	}
}

// addReviews gives a reviewer the earlier reviews with the lead's replies. A first one gets no word of the lead's, to stay unswayed.
func (p *Past) addReviews(v *history.Visit, t *history.Track) {
	account := t.Account()
	from := slices.IndexFunc(account, func(r history.Reported) bool { return r.Kind == topology.Review })
	if earlier := v.Entered.Legacies[t.Name].Findings; len(earlier) > 0 {
		p.Account = []history.Reported{{
			Taken: history.Taken{Kind: topology.Review, Agent: v.Cast.Reviewer}, Summary: "From the stage's last pass.", Findings: earlier,
		}}
		from = 0
	}
	if from >= 0 {
		for _, r := range account[from:] {
			if r.Kind == topology.Review || r.Kind.WritesArtifacts() {
				p.Account = append(p.Account, r)
			}
		}
	}
	p.Check = resultOf(t.Check)
}

func maintainedDissents(dissents []topology.Dissent) []topology.Dissent {
	return slices.DeleteFunc(slices.Clone(dissents), func(d topology.Dissent) bool { return d.Outcome != topology.Maintained })
}

func resultOf(check *history.Checked) *wire.CheckResult {
	if check == nil || check.Command == "" {
		return nil
	}
	return &wire.CheckResult{Command: check.Command, Passed: check.Green, Output: check.Output}
}
