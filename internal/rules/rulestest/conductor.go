package rulestest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/history"
)

// Settle makes the conductor's own moves, and prints them and what is due then. No guard runs, and a tree is only a name.
func (s *Script) Settle() {
	for _, job := range s.settle(s.Printf) {
		s.Printf("due: %s\n%s\n%s", nameOf(job), job.Step.Feedback, job.Tries.Note)
	}
	_, v := s.Current()
	for _, q := range v.Open() {
		s.Printf("waits for %s", q.ID)
	}
}

func nameOf(m history.Move) string {
	return text.Squeeze(fmt.Sprintln(cmp.Or(string(m.Step.Kind), string(m.Action)), m.Step.Agent, m.Unit(), m.Bolt))
}

// Jobs returns what is due and needs a worker.
func (s *Script) Jobs() []history.Move { return s.settle(func(string, ...any) {}) }

func (s *Script) settle(say func(string, ...any)) []history.Move {
	for {
		_, v := s.Current()
		if v.Begun == nil {
			return nil
		}
		agenda := v.Agenda(s.Slots)
		at := slices.IndexFunc(agenda, func(m history.Move) bool { return !m.Job() })
		if at < 0 {
			return agenda
		}
		move := agenda[at]
		if move.Action == history.SkipStage {
			say("skip the stage: %s", v.SkipReason)
			return nil
		}
		say("%s", nameOf(move))
		s.make(v, move)
		if _, v := s.Current(); move.Action == history.Ask {
			q := v.Questions[len(v.Questions)-1]
			say("%s (%s): %s\n%s", q.ID, q.Topic, q.Text, strings.Join(q.Options, " / "))
		}
	}
}

func (s *Script) make(v *history.Visit, move history.Move) {
	switch t := move.Track; move.Action {
	case history.Start:
		s.Write(s.Moves().Start(t, s.Slots))
	case history.Defer:
		s.Write(s.Moves().Defer(t, move.Question))
	case history.Halt:
		s.Write(s.Moves().Halt(t))
	case history.Ask:
		s.Write(s.Moves().Ask(move, s.Hints))
	case history.Finish:
		s.Write(s.Moves().Finish(t, finished(t.Work)))
	case history.Couple:
		s.Note(history.Fact{Coupled: s.coupled(v, move)})
	case history.FinishTogether:
		var all []*history.Finished
		for _, car := range move.Cars {
			all = append(all, new(finished(car.Stacked)))
		}
		s.Write(s.Moves().FinishTogether(move.Cars, all))
	case history.OpenGate:
		s.Write(s.Gate().For(move.Bolt).Open(nil, code.Size{}))
	case history.Rebase:
		s.Note(history.Fact{Unit: t.Name, Rebased: &history.Rebased{From: v.Tip, To: t.Work.To + "+" + v.Tip, Conflicts: s.conflicts}})
		s.conflicts = history.Conflicts{}
	case history.Examine:
		s.Note(history.Fact{Unit: t.Name, Examined: examined(t)})
	case history.Tell:
		s.Write(s.Moves().Tell(t))
	case history.MergeIn:
		s.Note(history.Fact{Unit: move.Unit(), MergedIn: &history.MergedIn{AfterWait: true}})
	}
}

func (s *Script) coupled(v *history.Visit, move history.Move) *history.Coupled {
	coupled, end := &history.Coupled{Checks: move.Checks}, v.TrainsEnd()
	for _, car := range move.Cars {
		added := history.CoupledCar{Unit: car.Track.Name}
		if s.conflicts.Marked == nil {
			end = car.Own.To + "+" + end
			added.Tree = end
		}
		coupled.Cars = append(coupled.Cars, added)
	}
	return coupled
}

// finished describes some work by the names of its trees. One whose name says "test" has changed a test.
func finished(work code.Change) (f history.Finished) {
	if !work.Empty() {
		f.Stat = fmt.Sprintf("from %s to %s", work.From, work.To)
	}
	if strings.Contains(string(work.To), "test") {
		f.Tests = []string{"a_test.go"}
	}
	return f
}

// examined describes a track's diff by the name of its tree, which may say "newtest", "oldtest" and "secret".
func examined(t *history.Track) *history.Examined {
	e := &history.Examined{Base: t.Work.From, Tree: t.Work.To}
	if len(t.Merged) > 0 {
		e.Base = t.Merged[0].From
	}
	says := func(word string) bool { return strings.Contains(string(e.Tree), word) }
	e.Scan = evidence.Scan{ChangesCode: true, AddsTests: says("newtest"), ChangesOldTests: says("oldtest")}
	if e.Scan.AddsTests {
		e.NewTests = e.Base + "+tests"
	}
	if e.Scan.ChangesOldTests {
		e.OldTests = e.Tree + "-tests"
	}
	if says("secret") {
		e.Scan.Flags = []evidence.Flag{{Kind: evidence.KindSecret, Path: "a.go", Line: 3, Text: "This looks like a secret.", Sign: evidence.SignSecret}}
	}
	return e
}

// conflict has the next rebase meet conflicts, and each coupling until then.
func conflict(s *Script) {
	s.conflicts = history.Conflicts{Marked: s.List("marked"), Unmarked: s.List("unmarked")}
}
