package lifecycle_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/detect"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/rulestest"
	"github.com/conductor/conductor/internal/rules/writes"
	"github.com/conductor/conductor/topology"
)

type script = rulestest.Script

func TestTranscripts(t *testing.T) {
	rulestest.Run(t, rulestest.Commands{
		"pack": loadPack, "start": start, "begin": begin, "pass": pass, "compose": compose, "convene": convene,
		"skip": skip, "jump": jump, "amend": amend, "park": park, "leave": leave,
		"plan": printPlan, "ahead": ahead, "settings": settings, "visit": visit,
		"unpark":   func(s *script) { s.Write(s.Workflow().Unpark()) },
		"stale":    func(s *script) { s.PrintJSON(lifecycle.StaleStages(s.Snapshot)) },
		"cat":      func(s *script) { s.Printf("%s", s.Folder.Text(s.Path(s.Subject()))) },
		"bring-in": func(s *script) { s.Write(s.Workflow().BringIn(s.Pairs())) },
		"scope":    func(s *script) { follow(s)(s.Workflow().SetScope(s.Subject())) },
		"depth":    func(s *script) { follow(s)(s.Workflow().SetDepth(s.Subject())) },
		"format":   func(s *script) { s.Failed(s.Workflow().CheckFormat(s.Text("stage"), s.Subject(), s.Input)) },
	})
}

// follow writes what a rule returns, or prints its error.
func follow(s *script) func(writes.List, error) bool {
	return func(l writes.List, err error) bool {
		if s.Failed(err) {
			return false
		}
		s.Write(l)
		return true
	}
}

func loadPack(s *script) {
	var err error
	s.Pack, err = rulestest.LoadPack(s.Input)
	s.Must(err)
}

func start(s *script) {
	request := strings.Repeat(cmp.Or(s.Text("request"), "Build a shop"), s.Int("times", 1))
	chosen, err := lifecycle.Choose(s.Pack, request, s.Text("scope"), s.Text("depth"), lifecycle.Circumstances{HasCode: s.Has("has-code"), IsUnattended: s.Has("unattended")})
	if s.Failed(err) {
		return
	}
	s.Printf("%s", chosen)
	s.Record, err = rulestest.NewRecord(chosen.Rows(s.Pack)...)
	s.Must(err)
	s.Slots = 1
	s.Write(s.Workflow().Start("uuid", chosen.Scope.Name, chosen.Depth, s.Workflow().Repos, rulestest.Now))
	s.Write(s.Workflow().Initialise(chosen, detect.Project{Brownfield: s.Has("brownfield"), Languages: s.List("languages")}))
	if last, _ := s.Plan.Row(lifecycle.ComposeStage); last.Mark == state.Completed {
		moveOn(s, last, false)
	}
}

func moveOn(s *script, ended state.Row, amending bool) {
	next := s.Workflow().After(ended, amending)
	s.Write(next.Writes)
	switch next.Way {
	case lifecycle.Started:
		s.Printf("%s starts", next.Row.Slug)
	case lifecycle.Completed:
		s.Printf("the workflow is complete")
	case lifecycle.Passed:
		s.Printf("%s is passed", next.Row.Slug)
		moveOn(s, next.Row, false)
	case lifecycle.Resumed:
		s.Printf("%s goes on", next.Row.Slug)
		if row, v := s.Current(); v.Begun != nil && follow(s)(s.Workflow().FollowGraph(row, v)) {
			_, v = s.Current()
			s.Write(s.Workflow().ReviseOutdated(v))
		}
	}
}

func begin(s *script) {
	if ensureBegun(s) {
		s.Settle()
	}
}

func ensureBegun(s *script) bool {
	row, v := s.Current()
	if v.Begun != nil {
		return true
	}
	stage, err := s.Workflow().Stage(row.Slug)
	if s.Failed(err) {
		return false
	}
	s.Write(s.Workflow().TakeOverRevision(row, v))
	_, v = s.Current()
	begun, err := s.Workflow().Outline(row, stage, v.Entered.How, s.Has("as-done"))
	if s.Failed(err) {
		return false
	}
	begun.FirstPolicy = &history.Policy{}
	if s.Has("source") {
		begun.StartingTrees = history.StartingTrees{Checkout: "base", Approved: "base"}
	}
	s.Write(s.Workflow().Begin(row, begun))
	return true
}

// pass takes the stage under way through its work and its gates. The text below the command is its first artifact's.
func pass(s *script) {
	ensureBegun(s)
	row, v := s.Current()
	amending := v.Entered.How == history.Amend
	s.Quietly(func() {
		for ended := false; !ended; ended = s.Approve() {
			s.Play()
			if s.Input != "" {
				s.Files[v.Tracks[0].OwedPaths()[0]] = s.Input + "\n"
			}
		}
	})
	s.Printf("%s is approved", row.Slug)
	moveOn(s, row, amending)
}

func departure(s *script) lifecycle.Departure {
	from := lifecycle.Departure{Signature: rulestest.ByPerson}
	if _, underWay := s.Plan.Current(); underWay {
		from.Row, from.Visit = s.Current()
	}
	return from
}

func skip(s *script) {
	from := departure(s)
	s.Write(s.Workflow().Skip(from, "Not needed."))
	moveOn(s, from.Row, from.Visit.Entered.How == history.Amend)
}

func jump(s *script) {
	if target, err := s.Workflow().Target(s.Subject()); !s.Failed(err) {
		s.Write(s.Workflow().Jump(departure(s), target, s.Has("keep")))
		printPlan(s)
	}
}

func amend(s *script) {
	if amendment, err := s.Workflow().Amendment(s.Subject(), "Add a limit.", s.List("units")); !s.Failed(err) {
		s.Write(s.Workflow().Amend(departure(s), amendment))
		printPlan(s)
	}
}

func compose(s *script) {
	row, _ := s.Current()
	if follow(s)(s.Workflow().Compose(row, !s.Has("all"))) {
		moveOn(s, row, false)
		printPlan(s)
	}
}

func convene(s *script) {
	stage, err := lifecycle.Convene(s.Pack, topology.Stage{Mode: topology.Mode(s.Subject()), Lead: "lead", Supports: s.List("supports")})
	if !s.Failed(err) {
		s.PrintJSON(stage.Cast())
	}
}

func park(s *script) {
	row, err := s.Workflow().Current()
	if s.Failed(err) {
		return
	}
	if _, v := s.Current(); !s.Failed(s.Workflow().CheckParking(v)) {
		s.Write(s.Workflow().Park(row.Slug, rulestest.Now))
	}
}

func leave(s *script) {
	if follow(s)(lifecycle.CheckLeaving(departure(s).Visit, s.Has("driven"))) {
		s.Printf("the stage may be left")
	}
}

func printPlan(s *script) {
	var rows []string
	for _, row := range s.Plan.Rows() {
		if !row.Initializes() && row.Execute {
			rows = append(rows, fmt.Sprintf("[%c] %s", row.Mark, row.Slug))
		}
	}
	s.Printf("%s", strings.Join(rows, "  "))
}

func ahead(s *script) {
	planned, err := s.Workflow().Ahead()
	s.Failed(err)
	for _, stage := range planned {
		s.Printf("%s: %s, at least %d", stage.Slug, stage.Cast.Mode, stage.Delegations)
	}
}

// visit prints what the stage under way has begun with.
func visit(s *script) {
	_, v := s.Current()
	s.Printf("visit %d, autonomy %q, skeleton %q, existing code %t", v.Number, v.Mode, v.Skeleton, v.Existing)
	for _, t := range v.Tracks {
		review, _ := t.Ensemble.Review()
		s.Printf("%s owes %v, reads %v, adopted %t, reviewed %t", t.Dir, t.Owed, slices.Sorted(maps.Keys(t.Reads)), t.Adopted, review != nil)
		for _, d := range v.Dissents(t) {
			s.Printf("%s is %s", d.ID, d.Outcome)
		}
	}
}

func settings(s *script) {
	row, v := s.Current()
	given := configs.Settings{Retries: s.Int("retries", 0), Check: s.Text("check"), Protect: s.List("protect")}
	detected := s.Has("detected")
	policy, err := s.Workflow().Policy(row.Slug, v.Begun, given, func() (bool, error) { return detected, nil })
	s.Must(err)
	s.PrintJSON(policy)
	s.Write(lifecycle.Configure(v, policy))
}
