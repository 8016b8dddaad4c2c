package status

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/rules/gate"
)

func TestNothingIsCalledWorkingUnlessAStepOfItRuns(t *testing.T) {
	states := []gate.UnitState{gate.UnitPending, gate.UnitWorking, gate.UnitFailed, gate.UnitDone, gate.UnitSkipped}
	met := map[string]bool{}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(words ...string) string { return words[random.IntN(len(words))] }
		s := Standing{Status: &Status{Status: pick(Running, Waiting, Parked), WaitingFor: pick("", "", ForBudget, ForGate)}, Driven: random.IntN(3) > 0}
		s.Stopped.Text = pick("", "", "", "no login")
		for i := range 5 {
			u := Unit{Name: fmt.Sprint(i), State: states[random.IntN(len(states))], Attempts: random.IntN(2), DependsOn: []string{fmt.Sprint(random.IntN(5) - 5 + i)}}
			s.Units = append(s.Units, u)
			for range random.IntN(3) {
				s.Running = append(s.Running, live.Delegation{Unit: u.Name, Actor: "lead", Worker: pick("", "here"), Waits: pick("", "", "a limit")})
			}
			if random.IntN(9) == 0 {
				s.Questions = append(s.Questions, Question{Unit: u.Name})
			}
		}
		for _, u := range s.Units {
			runs := slices.ContainsFunc(s.Running, func(d live.Delegation) bool { return d.Unit == u.Name && d.Worker != "" && d.Waits == "" })
			doing := s.OfUnit(u)
			met[doing.Activity] = true
			if (doing.Activity == AtWork) != runs || doing.Why == "" && doing.Activity != string(u.State) {
				t.Fatalf("seed %d: %+v is %+v, with %+v", seed, u, doing, s.Running)
			}
			if doing.Activity == Queued && (!s.Driven || s.Status.Status == Parked || s.WaitingFor == ForBudget) {
				t.Fatalf("seed %d: %+v waits for a slot that would not start it", seed, u)
			}
		}
	}
	if got := slices.Sorted(maps.Keys(met)); !slices.Equal(got, text.SortedSet(Activities)) {
		t.Errorf("the activities are %v", got)
	}
}
