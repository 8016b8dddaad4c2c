package history

import (
	"cmp"
	"flag"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line can name another.
	_ = flag.Set("rapid.checks", "400")
	m.Run()
}

// A world plays the workers and the person for a visit, at random and in any order, and checks each move.
type world struct {
	*rapid.T
	*Visit
	policy     Policy
	places     map[string]bool
	objections map[string]int
	roundTwos  map[string]int
	green      map[string]bool
	merged     map[string]int
	trees      int
}

func (w *world) chance(percent int) bool {
	return rapid.IntRange(0, 99).Draw(w.T, "chance") >= 100-percent
}

func pick[T any](w *world, from ...T) T { return rapid.SampledFrom(from).Draw(w.T, "pick") }

func (w *world) tree() string {
	w.trees++
	return strconv.Itoa(w.trees)
}

func newWorld(t *rapid.T, units int) *world {
	w := &world{T: t, Visit: &Visit{}, places: map[string]bool{}, objections: map[string]int{}, roundTwos: map[string]int{}, green: map[string]bool{}, merged: map[string]int{}}
	w.policy = Policy{Retries: pick(w, 0, 2), Slots: pick(w, 1, 3, 9), Check: true}
	cast := topology.Stage{Mode: pick(w, topology.Mob, topology.Subagent, topology.Pipeline, topology.Inline), Lead: "lead", Supports: []string{"a", "b", "c"}, Reviewer: pick(w, "", "judge")}
	b := &Begun{Cast: cast, PerUnit: units > 0, MustChange: units > 0, Source: "start", Skeleton: "0"}
	for i := range max(units, 1) {
		plan := &TrackPlan{Unit: swarm.Unit{Name: strconv.Itoa(i)}, Owed: []string{"file"}}
		for earlier := range i {
			if w.chance(25) {
				plan.DependsOn = append(plan.DependsOn, strconv.Itoa(earlier))
			}
		}
		b.Plans = append(b.Plans, plan)
	}
	w.Apply(Fact{Begun: b})
	return w
}

func (w *world) play() {
	for moves := 0; w.SkipReason == ""; moves++ {
		agenda, open := w.Agenda(w.policy), w.Open()
		switch {
		case moves > 20000:
			w.Fatal("it never ends")
		case len(agenda) > 0:
			w.make(pick(w, agenda...))
		case len(open) > 0:
			q := pick(w, open...)
			w.Apply(Fact{Answered: &Answered{ID: q.ID, Answer: topology.Answer{Choice: pick(w, "A", "A", "B")}}})
		case w.Gate == nil:
			w.Fatal("there is no move, no question and no gate")
		case w.decide():
			return
		}
	}
}

func (w *world) decide() (completed bool) {
	for _, t := range w.Covered(w.Gate.Bolt) {
		_, reviewed := t.Ensemble.Review()
		lacks, _ := gate.Check([]gate.Evidence{{Cast: w.Cast, Found: true, Reviewed: reviewed}}, func(gate.Guard) bool { return false })
		dissents := t.Ensemble.Dissents()
		if !t.Over() || t.Skipped == "" && len(lacks) > 0 || len(dissents) != w.objections[t.Name] || slices.ContainsFunc(dissents, func(d topology.Dissent) bool { return d.Reason == "" }) {
			w.Fatalf("unit %s is at a gate with %v, and %d objections became %+v", t.Name, lacks, w.objections[t.Name], dissents)
		}
	}
	if t := pick(w, w.Covered(w.Gate.Bolt)...); w.chance(15) && w.SkippedNeeds([]string{t.Name}) == nil {
		w.merged[t.Name] = 0
		w.Apply(Fact{Revised: &Revised{Units: []string{t.Name}}})
		return false
	}
	w.Apply(Fact{Approved: &Approved{}})
	return len(w.Left()) == 0
}

func (w *world) make(m Move) {
	f := Fact{Unit: cmp.Or(m.Track, &Track{}).Name}
	if t := m.Track; m.Job() && w.places[m.Place] {
		w.Fatalf("the place %s is used twice", m.Place)
	} else if m.Action == Start && slices.ContainsFunc(t.needs, func(need *Track) bool { return !need.Finished && len(need.Merges) == 0 }) {
		w.Fatalf("%s starts before its dependencies have merged", t.Name)
	} else if m.Action == Finish && t.Tree != t.Base {
		if w.merged[t.Name]++; !w.green[t.Tree] || t.Base != w.Tip || w.merged[t.Name] > 1 {
			w.Fatalf("%s merges twice, unchecked, or over another's work", t.Name)
		}
	}
	switch w.places[m.Place] = true; {
	case m.Action == RunStep && w.chance(8):
		f.Failed = &Failed{Seat: m.Step.Agent, Severity: pick(w, Retried, Free, Final), Reason: "failed"}
	case m.Action == RunStep:
		f.Accepted = w.outcome(m)
	case m.Action == RunCheck:
		w.green[m.Track.Tree] = !w.chance(20)
		f.Checked = &Checked{Tree: m.Track.Tree, Green: w.green[m.Track.Tree]}
	case m.Action == Rebase:
		f.Rebased = &Rebased{Base: w.Tip, Tree: w.tree(), Conflicts: pick(w, nil, nil, nil, []string{"file"})}
	case m.Action == TakeIn:
		f.TookIn = &TookIn{Repairs: true, Tip: pick(w, "", w.tree())}
	case m.Action == Ask:
		if w.Mode == Autonomous && m.Question.Topic != Failure {
			w.Fatalf("an autonomous swarm asks: %s", m.Question.Text)
		}
		f.Asked = &Question{ID: strconv.Itoa(len(w.Questions)), Unit: f.Unit, Question: m.Question}
	case m.Action == OpenGate:
		f.Opened = &Opened{Bolt: m.Bolt}
	case m.Action == Finish:
		f.Finished = &Finished{}
	default:
		f.Started, f.Halted, f.Deferred = m.Action == Start, m.Action == Halt, m.Question.Key
	}
	w.Apply(f)
}

func (w *world) outcome(m Move) *Accepted {
	step := m.Step
	a := &Accepted{Outcome: topology.Outcome{Kind: step.Kind, Agent: step.Agent, Unattended: w.Mode == Autonomous}}
	a.Report.Verdict = pick(w, topology.Ready, topology.NotReady)
	if w.chance(10) {
		a.Report.Questions = []topology.Query{{Text: "why?"}}
	}
	for _, d := range step.Dissents {
		a.Report.Triage = append(a.Report.Triage, topology.Triage{ID: d.ID, As: pick(w, "", "accepted", "knowledge", "judgment")})
		a.Report.Stances = append(a.Report.Stances, topology.Stance{ID: d.ID, Stance: pick(w, "", "withdraw", "maintain")})
		if w.chance(30) {
			a.Evidence.Added = append(a.Evidence.Added, d.ID)
		} else if w.chance(20) {
			a.Evidence.Undone = append(a.Evidence.Undone, d.ID)
		}
	}
	switch seat := m.Track.Name + step.Agent; step.Kind {
	case topology.Contribute:
		for range pick(w, 0, 1, 2) {
			w.objections[m.Track.Name]++
			a.Objections = append(a.Objections, topology.Objection{Text: w.tree(), Class: pick(w, "", "knowledge", "judgment")})
		}
		if len(step.Contributions) > 0 {
			w.Fatal("a support sees a sibling in round one")
		}
	case topology.Reconsider:
		if w.roundTwos[seat]++; w.roundTwos[seat] > 1 || w.Cast.Mode != topology.Mob {
			w.Fatal("a round too many starts")
		}
	}
	if step.Kind.WritesArtifacts() && w.MustChange {
		a.Tree = w.tree()
	}
	return a
}

func TestAnyStageReachesItsGateWithEveryDissent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { newWorld(t, 0).play() })
}

func TestAnySwarmMergesOnlyGreenWorkInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { newWorld(t, rapid.IntRange(2, 9).Draw(t, "units")).play() })
}
