package history_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	. "github.com/conductor/conductor/internal/rules/history" //nolint:revive // These are the package's own tests, and are outside it only to use the guards.
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

// A yard simulates a swarm in time. A tree is the set of the versions of the units that it holds.
type yard struct {
	*testing.T
	*Visit
	random *rand.Rand
	slots  int
	// takes is how long each unit's draft takes. A check takes check or, if that is zero, as long as the unit's draft.
	takes         map[string]float64
	check, review float64
	// Pairs of units whose first versions are red together, or conflict.
	red, conflicting [][2]string
	// faults and flaky are the shares of jobs that are lost, and of checks that fail for no reason.
	faults, flaky float64

	now     float64
	ends    map[string]float64 // Of the jobs that run, by their keys.
	used    map[string]bool
	green   map[code.Tree]bool
	checks  int
	revised []string
}

func newYard(t *testing.T, seed uint64, units, slots, mostNeeds int, reviewer string) *yard {
	y := &yard{
		T: t, Visit: &Visit{}, random: rand.New(rand.NewPCG(seed, 0)), slots: slots,
		takes: map[string]float64{}, ends: map[string]float64{}, used: map[string]bool{}, green: map[code.Tree]bool{"base": true},
	}
	b := &Begun{PerUnit: true, MustChange: true, MayChange: true, Autonomy: Autonomous, FirstPolicy: &Policy{Retries: 1000, Check: "make"}}
	b.StartingTrees = StartingTrees{Checkout: "base", Approved: "base"}
	b.Cast = topology.Stage{Mode: topology.Subagent, Lead: "lead", Reviewer: reviewer}
	for i := range units {
		plan := &TrackPlan{Unit: swarm.Unit{Name: fmt.Sprint("u", i)}}
		for _, earlier := range y.random.Perm(i)[:min(i, y.random.IntN(mostNeeds+1))] {
			plan.DependsOn = append(plan.DependsOn, fmt.Sprint("u", earlier))
		}
		y.takes[plan.Name] = 1 + 9*y.random.Float64()
		b.Plans = append(b.Plans, plan)
	}
	y.apply(Fact{Begun: b})
	return y
}

func (y *yard) pairs(count int) (pairs [][2]string) {
	order := y.random.Perm(len(y.Tracks))
	for i := 0; i < count && 2*i+1 < len(order); i++ {
		pairs = append(pairs, [2]string{fmt.Sprint("u", order[2*i]), fmt.Sprint("u", order[2*i+1])})
	}
	return pairs
}

func (y *yard) apply(f Fact) {
	if err := y.Apply(f); err != nil {
		y.Fatalf("%+v is refused: %v", f, err)
	}
}

func union(trees ...code.Tree) code.Tree {
	var all []string
	for _, tree := range trees {
		all = append(all, strings.Fields(string(tree))...)
	}
	return code.Tree(strings.Join(text.SortedSet(all), " "))
}

// holdsAny reports whether a tree has both units of a pair, and a revision of neither that was made with the other in view.
func holdsAny(tree code.Tree, pairs [][2]string) bool {
	has := func(word string) bool { return slices.Contains(strings.Fields(string(tree)), word) }
	return slices.ContainsFunc(pairs, func(p [2]string) bool { return has(p[0]) && has(p[1]) && !has(p[0]+"-mended") && !has(p[1]+"-mended") })
}

func (y *yard) run() {
	for moves := 0; y.Gate == nil; moves++ {
		agenda := y.Agenda(y.slots)
		if moves > 100000 || len(agenda) == 0 {
			y.Fatalf("it does not end, with %v left", y.Left())
		}
		if at := slices.IndexFunc(agenda, func(m Move) bool { return !m.Job() }); at >= 0 {
			y.make(agenda[at])
			continue
		}
		maps.DeleteFunc(y.ends, func(key string, _ float64) bool {
			return !slices.ContainsFunc(agenda, func(m Move) bool { return m.Key == key })
		})
		for _, job := range agenda {
			if _, isRunning := y.ends[job.Key]; !isRunning && len(y.ends) < y.slots {
				y.start(job)
			}
		}
		agenda = slices.DeleteFunc(agenda, func(m Move) bool { return y.ends[m.Key] == 0 })
		y.end(slices.MinFunc(agenda, func(a, b Move) int { return cmp.Compare(y.ends[a.Key], y.ends[b.Key]) }))
	}
	for _, t := range y.Tracks {
		if len(t.Merges) != 1 || !slices.Contains(strings.Fields(string(y.Tip)), t.Name) {
			y.Fatalf("%s has merged %d times into %s", t.Name, len(t.Merges), y.Tip)
		}
	}
}

func (y *yard) start(job Move) {
	if y.used[job.Key] {
		y.Fatalf("the key %s is used again", job.Key)
	}
	y.used[job.Key] = true
	takes := y.takes[job.Unit()]
	switch {
	case job.Step.Kind == topology.Review:
		takes = y.review
	case job.Action != RunStep:
		takes = cmp.Or(y.check, takes)
		y.checks++
	}
	y.ends[job.Key] = y.now + takes + y.random.Float64()/100
}

func (y *yard) end(job Move) {
	y.now = y.ends[job.Key]
	f, t := Fact{Unit: job.Unit()}, job.Track
	checked := func(tree code.Tree) *Checked {
		isGreen := !holdsAny(tree, y.red) && y.random.Float64() >= y.flaky
		y.green[tree] = y.green[tree] || isGreen
		return &Checked{Tree: tree, Command: "make", Green: isGreen}
	}
	switch {
	case y.random.Float64() < y.faults:
		f.Failed = &Failed{Actor: job.Actor, Severity: []Severity{Free, Retried}[y.random.IntN(2)], Reason: "lost"}
	case job.Action == RunCheck:
		f.Checked = checked(t.Work.To)
	case job.Action == RunMergeCheck:
		f.CheckedCar = checked(job.Mix.To)
	default:
		f.Accepted = &Accepted{Outcome: topology.Outcome{Kind: job.Step.Kind, Agent: job.Step.Agent, Report: topology.Report{Verdict: topology.Ready}}}
		switch job.Step.Kind {
		case topology.Draft:
			f.Accepted.Tree = union(t.Work.To, code.Tree(t.Name))
		case topology.Revise:
			y.revised = append(y.revised, t.Name)
			f.Accepted.Tree = union(t.Work.To, code.Tree(t.Name+"-mended"))
		}
	}
	y.apply(f)
}

func (y *yard) make(m Move) {
	switch t := m.Track; m.Action {
	case Couple:
		coupled, end := &Coupled{Checks: m.Checks}, y.TrainsEnd()
		for _, car := range m.Cars {
			added := CoupledCar{Unit: car.Track.Name}
			if tree := union(end, car.Own.To); !holdsAny(tree, y.conflicting) {
				added.Tree, end = tree, tree
			}
			coupled.Cars = append(coupled.Cars, added)
		}
		y.apply(Fact{Coupled: coupled})
	case Rebase:
		rebased := &Rebased{From: y.Tip, To: union(y.Tip, t.Work.To)}
		if holdsAny(rebased.To, y.conflicting) {
			rebased.Marked = []string{"file"}
		}
		y.apply(Fact{Unit: t.Name, Rebased: rebased})
	case FinishTogether:
		for _, car := range m.Cars {
			y.apply(Fact{Unit: car.Track.Name, Rebased: &Rebased{From: car.Stacked.From, To: car.Stacked.To}})
			y.apply(Fact{Unit: car.Track.Name, Finished: &Finished{}})
		}
	case Finish:
		y.apply(Fact{Unit: t.Name, Finished: &Finished{}})
	case OpenGate:
		y.apply(Fact{Opened: &Opened{}})
	default:
		y.apply(Fact{Unit: t.Name, Started: true})
	}
	if !y.green[y.Tip] {
		y.Fatalf("%s has moved the tip to %s, which has not passed the check", m.Action, y.Tip)
	}
}

func TestTheTipMovesOnlyToWhatHasPassedThroughFaultsAndFlakyChecks(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			y := newYard(t, seed, 2+int(seed%23), []int{1, 2, 4, 30}[seed%4], int(seed%3), []string{"", "judge"}[seed/4%2])
			y.red, y.conflicting, y.faults, y.flaky = y.pairs(3), y.pairs(2), 0.1, 0.1
			y.run()
		})
	}
}

func TestOnlyTheBoltAtFaultGoesBack(t *testing.T) {
	for seed := range uint64(60) {
		y := newYard(t, seed, 24, []int{2, 8, 24}[seed%3], 0, "judge")
		y.red = y.pairs(3)
		y.run()
		for _, pair := range y.red {
			if len(y.revised) != 3 || slices.Contains(y.revised, pair[0]) == slices.Contains(y.revised, pair[1]) {
				t.Fatalf("seed %d: %v are red together, and %v went back", seed, y.red, y.revised)
			}
		}
	}
}

func TestBoltsThatEndTogetherWaitForOneMoreCheck(t *testing.T) {
	y := newYard(t, 1, 16, 16, 0, "judge")
	y.check, y.review = 4, 4
	for unit := range y.takes {
		y.takes[unit] = 8
	}
	if y.run(); y.now > 20.1 || y.checks > 2*16 {
		t.Errorf("it took %.1f, with %d checks", y.now, y.checks)
	}
}

// No schedule is shorter than a draft and a check of each Bolt, and of each revision, spread over all slots.
func TestBusySlotsCheckManyBoltsAtOnce(t *testing.T) {
	const seeds = 40
	ratios := 0.0
	for seed := range uint64(seeds) {
		y := newYard(t, seed, 50, 8, 0, "")
		y.red = y.pairs(3)
		y.run()
		work := 0.0
		for _, unit := range slices.AppendSeq(y.revised, maps.Keys(y.takes)) {
			work += 2 * y.takes[unit]
		}
		ratios += y.now / (work / 8)
	}
	if t.Log(ratios / seeds); ratios/seeds > 1.4 {
		t.Errorf("a swarm takes %.2f times the least", ratios/seeds)
	}
}
