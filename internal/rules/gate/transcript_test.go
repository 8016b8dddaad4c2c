package gate_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/rulestest"
)

func TestTranscripts(t *testing.T) {
	rulestest.Run(t, rulestest.Commands{
		"summary": summary, "guards": guards, "decide": decide, "diff": diff, "decide-apart": decideApart,
		"point": point,
		"ask": func(s *rulestest.Script) {
			if g, err := s.Gate().Narrow(s.Text("unit")); !s.Failed(err) {
				s.Write(g.Inquire(s.Text("words"), "A Person"))
				s.Settle()
			}
		},
		"adjourn": func(s *rulestest.Script) { s.Write(s.Gate().Adjourn()) },
		"options": func(s *rulestest.Script) {
			s.Printf("%v\n%s", s.Gate().Options(), strings.Join(s.Gate().Summary().Notes, "\n"))
		},
	})
}

// summary prints what the gate shows, as the JSON of `status` has it, without what is empty.
func summary(s *rulestest.Script) {
	data, err := json.Marshal(s.Gate().Summary())
	s.Must(err)
	var fields map[string]json.RawMessage
	s.Must(json.Unmarshal(data, &fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var items []json.RawMessage
		if json.Unmarshal(fields[name], &items) != nil {
			items = []json.RawMessage{fields[name]}
		}
		for _, item := range items {
			if string(item) != `""` && !slices.Contains([]string{"options", "cost", "fingerprint"}, name) {
				s.Printf("%s: %s", name, item)
			}
		}
	}
}

// guards sends back whatever lacks its evidence.
func guards(s *rulestest.Script) {
	lacks := s.Gate().Lacks(nil)
	if len(lacks) == 0 {
		s.Printf("nothing is missing")
		return
	}
	for _, lack := range lacks {
		s.Printf("%s", lack)
	}
	s.Write(s.Gate().SendBack(lacks))
	s.Settle()
}

// decide does all that comes before a decision.
func decide(s *rulestest.Script) {
	if s.Failed(s.Gate().CheckDecidable(s.Text("gate"))) || s.Failed(s.Gate().CheckShown(s.Text("shown"))) {
		return
	}
	if l, err := s.Gate().Backfill(); !s.Failed(err) {
		s.Write(l)
		s.Printf("the gate %s is open: %t", s.Gate().ID(), s.Gate().IsOpen())
	}
}

// decideApart has one clone reject the open gate and another approve it or, with settle, approves for both.
func decideApart(s *rulestest.Script) {
	g := s.Gate()
	signed := g.Sign(rulestest.ByPerson)
	s.Printf("signed for %s, settling %q", signed.Gate, signed.Settles)
	approval, err := g.Approve(gate.Approval{Words: "Fine.", Signature: signed})
	s.Must(err)
	if !s.Has("settle") {
		revision, err := g.Revision(gate.Feedback{Words: "No good."}, nil)
		s.Must(err)
		s.Write(g.Reject(revision, signed))
		s.Shard = "other"
	}
	s.Write(approval)
}

// point prints the revision that some words ask for, and records nothing. The source has one file.
func point(s *rulestest.Script) {
	feedback := gate.Feedback{Words: cmp.Or(s.Input, "No."), Reading: s.Text("reading")}
	for _, at := range s.List("at") {
		place, err := s.Gate().Locate(at, func(file string) (string, bool) { return "package main\n\nvar limit = 9\n", file == "main.go" })
		if s.Failed(err) {
			return
		}
		feedback.Comments = append(feedback.Comments, place)
	}
	if n := len(feedback.Comments); n > 0 && s.Has("comment") {
		feedback.Comments[n-1].Words = s.Text("comment")
	} else if n > 0 {
		feedback.Comments[n-1].Words = feedback.Words
		feedback.Words = ""
	}
	if revision, err := s.Gate().Revision(feedback, nil); !s.Failed(err) {
		s.Printf("%v\n%s", revision.Units, revision.Feedback)
	}
	if s.Has("outlook") {
		outlook := s.Gate().Outlook(feedback, nil, true)
		s.Printf("reject: %s\napprove: %s", outlook.Rejection, outlook.Approval)
	}
}

func diff(s *rulestest.Script) {
	patch, revised := s.Gate().Diff()
	s.Printf("revised: %t\n%s", revised, patch)
}

func TestLiftedGuardsAreNamedWithTheirSwitches(t *testing.T) {
	want := []string{"ensemble (AIDLC_DISABLE_ENSEMBLE_EVIDENCE)"}
	if got := (gate.Lifted{gate.EnsembleGuard}).Names(); !slices.Equal(got, want) {
		t.Errorf("the audit would say %q", got)
	}
}
