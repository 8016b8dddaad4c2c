package rulestest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
	"github.com/conductor/conductor/topology"
)

// Job returns the due job of one of these actors, in the line's unit.
func (s *Script) Job(actors ...string) history.Move {
	for _, job := range s.Jobs() {
		if slices.Contains(actors, job.Actor) && job.Unit() == s.Text("unit") {
			return job
		}
	}
	s.Fatalf("no job of %v is due", actors)
	return history.Move{}
}

// done accepts an agent's step, with all the files that it owes. JSON below the command adds to its fact.
func done(s *Script) {
	job := s.Job(s.Subject())
	a := s.GoodWork(job)
	a.Tree = code.Tree(s.Text("tree"))
	a.Report = topology.Report{
		Summary: s.Text("summary"), Skip: s.Text("skip"), Verdict: cmp.Or(s.Text("verdict"), a.Report.Verdict), Findings: s.List("findings"),
	}
	for _, question := range s.List("asks") {
		a.Report.Questions = append(a.Report.Questions, topology.Query{Text: question, Options: s.List("options"), Assumed: s.Text("assumes")})
	}
	for _, objection := range s.List("objects") {
		a.Objections = append(a.Objections, topology.Objection{Text: objection, Class: s.Text("class")})
	}
	s.Must(json.Unmarshal([]byte(strings.ReplaceAll(cmp.Or(s.Input, "{}"), "./", s.Dir()+"/")), a))
	s.Accept(job, a)
	s.Settle()
}

// GoodWork returns the result of a step that writes all that it owes.
func (s *Script) GoodWork(job history.Move) *history.Accepted {
	_, v := s.Current()
	t, step := job.Track, job.Step
	a := &history.Accepted{Files: map[string]string{}}
	a.Kind = step.Kind
	a.Agent = step.Agent
	a.Unattended = v.Mode == history.Autonomous
	if s.Pack != nil {
		stage, err := s.Workflow().Stage(v.Stage)
		s.Must(err)
		a.Reads = s.Workflow().Reads(stage, t.Name, edits.NewFingerprints(s.Folder))
	}
	switch {
	case step.Kind == topology.Review:
		a.Report.Verdict = topology.Ready
	case step.Kind == topology.Contribute:
		a.Files[t.Contribution(a.Agent)] = string(contributions.Format(a.Agent, "A view."))
	case step.Kind.WritesArtifacts():
		for _, file := range t.OwedPaths() {
			a.Files[file] = fmt.Sprintf("The %s of visit %d.\n", step.Kind, v.Number)
		}
	}
	return a
}

// Accept records a step, with its files.
func (s *Script) Accept(job history.Move, a *history.Accepted) {
	var files writes.List
	for _, file := range slices.Sorted(maps.Keys(a.Files)) {
		files.Write(file, a.Files[file])
	}
	s.Write(files)
	s.Note(history.Fact{Unit: job.Unit(), Accepted: a})
}

// fails gives a job no result. A job that no agent runs is named check, baseline, sensors or old-tests.
func fails(s *Script) {
	job := s.Job(s.Subject(), "("+s.Subject()+")", "("+strings.ReplaceAll(s.Subject(), "-", " ")+" on the new code)")
	failed := &history.Failed{
		Actor: job.Actor, Severity: history.Severity(cmp.Or(s.Text("severity"), string(history.Retried))),
		Reason: "It broke.", Note: s.Text("note"), Tree: code.Tree(s.Text("tree")),
	}
	s.Note(history.Fact{Unit: job.Unit(), Failed: failed})
	s.Settle()
}

// check ends a due check as green, flaky or red.
func check(s *Script) {
	s.check(s.Job(history.CheckActor, history.BaselineActor, history.MergeCheckActor), s.Subject())
	s.Settle()
}

func (s *Script) check(job history.Move, result string) {
	_, v := s.Current()
	checked := &history.Checked{Tree: v.Tip, Command: v.Policy.Command(), Baseline: job.Track == nil, Green: result != "red", Flaky: result == "flaky"}
	if job.Track != nil {
		checked.Tree = job.Track.Work.To
	}
	if !checked.Green {
		checked.Output = cmp.Or(s.Text("output"), "A test fails.")
	}
	if job.Action == history.RunMergeCheck {
		checked.Tree = job.Mix.To
		s.Note(history.Fact{Unit: job.Unit(), CheckedCar: checked})
		return
	}
	s.Note(history.Fact{Unit: job.Unit(), Checked: checked})
}

func sensed(s *Script) {
	s.Note(history.Fact{Unit: s.Job(history.SensorActor).Unit(), Sensed: &history.Sensed{Commands: true}})
	s.Settle()
}

// Play has every job go well until a person is needed, and prints only what is waited for.
func (s *Script) Play() {
	for jobs := s.Jobs(); len(jobs) > 0; jobs = s.Jobs() {
		switch job := jobs[0]; job.Action {
		case history.RunStep:
			a := s.GoodWork(job)
			if _, v := s.Current(); v.MustChange && a.EditsArtifacts() && !job.Step.OnlyPlans {
				a.Tree = code.Tree(fmt.Sprint(cmp.Or(job.Unit(), "work"), job.Track.Steps+1))
			}
			s.Accept(job, a)
		case history.RunSensors:
			s.Note(history.Fact{Unit: job.Unit(), Sensed: &history.Sensed{Commands: true}})
		default:
			s.check(job, "green")
		}
	}
	s.Settle()
	if row, v := s.Current(); v.Gate != nil {
		s.Printf("waits at the gate of %s", cmp.Or(v.Gate.Bolt, row.Slug))
	}
}
