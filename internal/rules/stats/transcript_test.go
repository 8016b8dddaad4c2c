package stats_test

import (
	"testing"
	"time"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/rulestest"
	"github.com/conductor/conductor/internal/rules/stats"
	"github.com/conductor/conductor/internal/rules/writes"
)

func TestTranscripts(t *testing.T) {
	rulestest.Run(t, rulestest.Commands{"call": call, "stats": printStats})
}

// call logs what an agent's step has taken.
func call(s *rulestest.Script) {
	usage := audit.Usage{Delegation: "d", Took: time.Duration(s.Int("seconds", 0)) * time.Second}
	if s.Has("usd") {
		usage.USD = new(float64(s.Int("usd", 0)))
	}
	entry := audit.NewStepCompleted(audit.Step{Stage: "plan", Agent: s.Subject(), Usage: usage})
	if s.Has("failed") {
		entry = audit.NewJobFailed("plan", "", s.Subject()+" draft", "It broke.", &usage)
	}
	s.Write(writes.Log(entry))
}

func printStats(s *rulestest.Script) {
	visits, err := s.EveryVisit(s.Entries)
	s.Must(err)
	all := stats.New()
	all.Add(s.Entries, visits)
	for _, stage := range all.Stages {
		s.Printf("%s: %s, %gs; %d of %d gates rejected", stage.Stage, stage.Cost, stage.Seconds, stage.Gates.Rejected, stage.Gates.Decided)
	}
	for _, seat := range all.Seats {
		s.Printf("%s: %s, %gs; %d points, %d accepted, %d alone", seat.Agent, seat.Cost, seat.Seconds, seat.Points, seat.Accepted, seat.Unique)
	}
}
