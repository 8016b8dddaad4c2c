package history_test

import (
	"cmp"
	"errors"
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/gate"
	. "github.com/conductor/conductor/internal/rules/history" //nolint:revive // These are the package's own tests, and are outside it only to use the guards.
	"github.com/conductor/conductor/internal/rules/rulestest"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line can name another.
	_ = flag.Set("rapid.checks", "200")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

var stageRow = state.Row{Slug: "build", Phase: "construction", Mark: state.InProgress, Execute: true}

// A world plays the workers and the person for a visit, at random and in any order, and checks each move.
type world struct {
	*rapid.T
	*Visit
	// record holds the files that the steps have written, for the guards to find.
	record     *rulestest.Record
	facts      []Fact
	slots      int
	keys       map[string]bool
	objections map[string]int
	roundTwos  map[string]int
	green      map[code.Tree]bool
	merged     map[string]int
	serial     int
	// reproduced holds, by its id, each proof that has failed. Its value is the source on which it has last passed, if it has.
	reproduced map[string]code.Tree
	// overruled are the proofs whose points the person has closed, and written the source that each track's lead has last left.
	overruled map[string]bool
	written   map[string]code.Tree
}

func (w *world) chance(percent int) bool {
	return rapid.IntRange(0, 99).Draw(w.T, "chance") >= 100-percent
}

func pick[T any](w *world, from ...T) T { return rapid.SampledFrom(from).Draw(w.T, "pick") }

func (w *world) unique() string {
	w.serial++
	return strconv.Itoa(w.serial)
}

func newWorld(t *rapid.T, bolts int) *world {
	record, err := rulestest.NewRecord(stageRow)
	if err != nil {
		t.Fatal(err)
	}
	w := &world{
		T: t, Visit: &Visit{}, record: record, keys: map[string]bool{},
		objections: map[string]int{}, roundTwos: map[string]int{}, green: map[code.Tree]bool{}, merged: map[string]int{},
		reproduced: map[string]code.Tree{}, overruled: map[string]bool{}, written: map[string]code.Tree{},
	}
	w.slots = pick(w, 1, 3, 9)
	b := &Begun{PerUnit: bolts > 0, MustChange: bolts > 0, Skeleton: "0", FirstPolicy: &Policy{Retries: pick(w, 0, 2), Check: "make"}}
	b.StartingTrees = StartingTrees{Checkout: "start", Approved: "start"}
	b.Cast = topology.Stage{
		Mode: pick(w, topology.Mob, topology.Subagent, topology.Pipeline, topology.Inline),
		Lead: "lead", Supports: []string{"a", "b", "c"}, Reviewer: pick(w, "", "judge"),
	}
	b.MayChange = b.MustChange
	if b.MustChange && w.chance(30) {
		b.Cast.Attempts = []string{"", "", ""}
	}
	for i := range max(bolts, 1) {
		plan := &TrackPlan{Unit: swarm.Unit{Name: strconv.Itoa(i)}, Dir: strconv.Itoa(i), Owed: []string{"file"}}
		for earlier := range i {
			if w.chance(25) {
				plan.DependsOn = append(plan.DependsOn, strconv.Itoa(earlier))
			}
		}
		b.Plans = append(b.Plans, plan)
	}
	w.apply(Fact{Begun: b})
	return w
}

func (w *world) apply(f Fact) {
	if err := w.Apply(f); err != nil {
		w.Fatalf("a move that was due is refused: %v", err)
	}
	w.facts = append(w.facts, f)
}

func (w *world) play() {
	for moves := 0; w.SkipReason == ""; moves++ {
		agenda, open := w.Agenda(w.slots), w.Open()
		switch {
		case moves > 20000:
			w.Fatal("it never ends")
		case len(agenda) > 0:
			w.make(pick(w, agenda...))
		case len(open) > 0:
			w.answer(pick(w, open...))
		case w.Gate == nil:
			w.Fatal("there is no move, no question and no gate")
		case w.decide():
			return
		}
	}
}

func (w *world) answer(q *decision.Question) {
	answer := topology.Answer{Words: "because"}
	if len(q.Options) > 0 {
		answer = topology.Answer{Choice: pick(w, "A", "A", "B")}
	}
	if q.OffersContest && w.chance(30) {
		answer.Choice = "D"
	}
	w.overruled[q.Dissent] = q.Topic == topology.Disputed && answer.Choice == "B"
	w.apply(Fact{Answered: &Answered{ID: q.ID, Answer: answer}})
}

func (w *world) decide() (completed bool) {
	if lacks := gate.Of(w.record.Snapshot, stageRow, w.Visit).Lacks(nil); len(lacks) > 0 {
		w.Fatalf("a gate is open with %v", lacks)
	}
	if len(w.Pieces) > w.PiecesApproved && !w.green[w.Tip] {
		w.Fatalf("a gate is open on %s, which has not passed the check", w.Tip)
	}
	covered := w.Covered(w.Gate.Bolt)
	for _, t := range covered {
		dissents := t.Ensemble.Dissents()
		unexplained := slices.ContainsFunc(dissents, func(d topology.Dissent) bool { return d.Reason == "" })
		if !t.Over() || len(dissents) != w.objections[t.Name] || unexplained {
			w.Fatalf("unit %s is at a gate, and %d objections became %+v", t.Name, w.objections[t.Name], dissents)
		}
		w.checkProofs(t)
	}
	if t := pick(w, covered...); w.chance(15) && w.SkippedNeeds([]string{t.Name}) == nil {
		w.merged[t.Name] = 0
		w.apply(Fact{Revised: &Revised{Units: []string{t.Name}, Attempt: pick(w, 0, 0, 1, 2)}})
		return false
	}
	w.apply(Fact{Approved: &Approved{}})
	return len(w.Left()) == 0
}

// checkProofs holds that each point which was reproduced is still open, unless its proof has passed on the lead's last source,
// or the person has closed it.
func (w *world) checkProofs(t *Track) {
	shown := gate.Of(w.record.Snapshot, stageRow, w.Visit).Summary()
	for id, passedOn := range w.reproduced {
		if !strings.HasPrefix(id, t.Name+"/") || t.Skipped != "" {
			continue
		}
		stands := slices.ContainsFunc(shown.StandingProofs(), func(p gate.Proof) bool { return p.ID == id })
		if isClosed := w.overruled[id] || passedOn != "" && passedOn == w.written[t.Name]; stands == isClosed {
			w.Fatalf("the proof %s stands: %t. It has passed on %q, and the source is %q", id, stands, passedOn, w.written[t.Name])
		}
		if stands && slices.ContainsFunc(shown.Dissents, func(d topology.Dissent) bool { return d.ID == id && d.Outcome != topology.Maintained }) {
			w.Fatalf("the dissent %s has ended, though its proof fails", id)
		}
	}
}

func (w *world) runProof(m Move) *topology.ProofRun {
	run := &topology.ProofRun{ID: m.Proof.ID, Passed: w.chance(50), Problem: pick(w, "", "", "", "It does not build.")}
	_, wasReproduced := w.reproduced[run.ID]
	switch {
	case wasReproduced && run.Passed && run.Problem == "":
		w.reproduced[run.ID] = w.written[m.Unit()]
	case wasReproduced, !run.Passed && run.Problem == "":
		w.reproduced[run.ID] = ""
	}
	return run
}

// contest makes a move that only a contest has, and reports whether it was one.
func (w *world) contest(m Move, f *Fact) bool {
	switch t := m.Track; {
	case m.Step.Attempt > 0:
		f.Attempted = &Attempted{Number: m.Step.Attempt, Step: w.step(m)}
	case m.Action == RunAttemptCheck, m.Action == RunCrossCheck:
		f.CrossChecked = &Checked{Tree: m.Mix.To, Command: "make", Green: w.chance(70)}
	case m.Action == ExamineAttempts:
		f.ExaminedAttempts = map[int]*ExaminedAttempt{}
		for _, e := range t.EntrantsInOrder() {
			f.ExaminedAttempts[e.Number] = &ExaminedAttempt{
				Examined: Examined{Base: e.Work.From, Tree: e.Work.To}, WithTestsOf: map[int]code.Tree{e.Number%3 + 1: code.Tree(w.unique())},
			}
		}
	case m.Action == Rank:
		f.Ranked = true
	case m.Action == Choose:
		f.Chosen = &Chosen{Number: t.Winner().Number, Tree: code.Tree(w.unique())}
		w.written[t.Name] = f.Chosen.Tree
	default:
		return false
	}
	return true
}

// checkMove holds a move against what must never be due.
func (w *world) checkMove(m Move) {
	if m.Job() && w.keys[m.Key] {
		w.Fatalf("the key %s is used twice", m.Key)
	}
	w.keys[m.Key] = true
	unmerged := func(unit string) bool { return !w.Track(unit).Finished && len(w.Track(unit).Merges) == 0 }
	switch t := m.Track; {
	case m.Action == Start && slices.ContainsFunc(t.DependsOn, unmerged):
		w.Fatalf("%s starts before its dependencies have merged", t.Name)
	case m.Action == Ask && w.Mode == Autonomous && m.Question.Topic != decision.Failure:
		w.Fatalf("an autonomous swarm asks: %s", m.Question.Text)
	case m.Action == Finish && t.Changed():
		w.merged[t.Name]++
		if !w.green[t.Work.To] || t.Work.From != w.Tip || w.merged[t.Name] > 1 {
			w.Fatalf("%s merges twice, unchecked, or over another's work", t.Name)
		}
	}
}

func (w *world) make(m Move) {
	w.checkMove(m)
	f := Fact{Unit: m.Unit()}
	switch {
	case (m.Action == RunStep || m.Action == RunAttemptCheck) && w.chance(8):
		f.Failed = &Failed{Actor: m.Actor, Severity: pick(w, Retried, Free, Final), Reason: "failed"}
	case w.contest(m, &f):
	case m.Action == RunStep:
		f.Accepted = w.step(m)
		w.written[f.Unit] = cmp.Or(f.Accepted.Tree, w.written[f.Unit])
	case m.Action == RunProof:
		f.Proved = w.runProof(m)
	case m.Action == Join:
		id := m.Track.ToJoin()[0].ID
		f.Joined = &Joined{IDs: []string{id}, Added: []string{id}, Tree: code.Tree(w.unique())}
	case m.Action == RunCheck:
		tree := m.Track.Work.To
		w.green[tree] = !w.chance(20)
		f.Checked = &Checked{Tree: tree, Command: "make", Green: w.green[tree]}
	case m.Action == Couple:
		f.Coupled = &Coupled{Checks: m.Checks}
		for _, car := range m.Cars {
			f.Coupled.Cars = append(f.Coupled.Cars, CoupledCar{Unit: car.Track.Name, Tree: code.Tree(pick(w, "", w.unique(), w.unique(), w.unique()))})
		}
	case m.Action == RunMergeCheck:
		w.green[m.Mix.To] = !w.chance(20)
		f.CheckedCar = &Checked{Tree: m.Mix.To, Command: "make", Green: w.green[m.Mix.To], BySetup: pick(w, nil, nil, nil, []string{"lock"})}
	case m.Action == FinishTogether:
		for _, car := range m.Cars {
			w.merged[car.Track.Name]++
			w.apply(Fact{Unit: car.Track.Name, Rebased: &Rebased{From: car.Stacked.From, To: car.Stacked.To}})
			w.apply(Fact{Unit: car.Track.Name, Finished: &Finished{}})
		}
		if !w.green[w.Tip] {
			w.Fatalf("the train has left the tip at %s, which has not passed the check", w.Tip)
		}
		return
	case m.Action == Rebase && len(w.Train()) > 0 && w.Train()[0].Track == m.Track:
		f.Rebased = &Rebased{From: w.Tip, To: w.Train()[0].Stacked.To}
	case m.Action == RunBaseline:
		w.green[w.Tip] = true
		f.Checked = &Checked{Tree: w.Tip, Command: "make", Baseline: true, Green: true}
	case m.Action == Rebase:
		f.Rebased = &Rebased{From: w.Tip, To: code.Tree(w.unique()), Conflicts: Conflicts{Marked: pick(w, nil, nil, nil, []string{"file"})}}
	case m.Action == MergeIn:
		f.MergedIn = &MergedIn{AfterWait: true, Trees: Trees{Tip: code.Tree(pick(w, "", w.unique()))}}
	case m.Action == Ask:
		f.Asked = new(decision.Word(decision.Subject{Raised: m.Question, Unit: f.Unit}))
		f.Asked.ID = w.unique()
	case m.Action == OpenGate:
		f.Opened = &Opened{Bolt: m.Bolt}
	case m.Action == Finish:
		f.Finished = &Finished{}
	default:
		f.Started, f.Halted, f.Deferred = m.Action == Start, m.Action == Halt, m.Question.Key
	}
	w.apply(f)
}

func (w *world) step(m Move) *Accepted {
	t, step := m.Track, m.Step
	a := &Accepted{Outcome: w.outcome(step)}
	switch {
	case step.Kind == topology.Contribute && step.MendsProofs:
	case step.Kind == topology.Contribute:
		if len(step.Contributions) > 0 {
			w.Fatal("a support sees a sibling in round one")
		}
		for range pick(w, 0, 1, 2) {
			w.objections[t.Name]++
			a.Objections = append(a.Objections, topology.Objection{Text: w.unique(), Class: pick(w, "", "knowledge", "judgment")})
		}
		w.record.Files[t.Contribution(step.Agent)] = contributions.Marker(step.Agent)
	case step.Kind == topology.Reconsider:
		w.roundTwos[t.Name+step.Agent]++
		if w.roundTwos[t.Name+step.Agent] > 1 || w.Cast.Mode != topology.Mob {
			w.Fatal("a round too many starts")
		}
	case step.Kind.WritesArtifacts():
		w.record.Files[t.OwedPaths()[0]] = "work"
		if w.MustChange {
			a.Tree = code.Tree(w.unique())
		}
	}
	if step.Kind == topology.Review {
		a.Report.Findings = []string{w.unique()}
	}
	if w.TakesProofs(step) {
		for _, objection := range a.Objections {
			a.Proofs = append(a.Proofs, topology.Proof{Text: objection.Text, Objection: true})
		}
		for _, finding := range a.Report.Findings {
			a.Proofs = append(a.Proofs, topology.Proof{Text: finding})
		}
	}
	a.Proofs = slices.DeleteFunc(a.Proofs, func(topology.Proof) bool { return w.chance(60) })
	for i := range a.Proofs {
		a.Proofs[i].Run = w.unique()
		a.Proofs[i].IsTest = true
	}
	return a
}

func (w *world) outcome(step topology.Step) topology.Outcome {
	o := topology.Outcome{Kind: step.Kind, Agent: step.Agent, Unattended: w.Mode == Autonomous}
	o.Report.Verdict = pick(w, topology.Ready, topology.NotReady)
	if w.chance(10) {
		o.Report.Questions = []topology.Query{{Text: "why?"}}
	}
	o.Report.Winner = pick(w, "", "A", "B")
	// Agents try every word that they have to close a point with a proof.
	for _, p := range step.Proofs {
		step.Dissents = append(step.Dissents, topology.Dissent{ID: p.ID})
		o.Report.Same = append(o.Report.Same, []string{step.Dissents[0].ID, p.ID})
	}
	for _, d := range step.Dissents {
		o.Report.Triage = append(o.Report.Triage, topology.Triage{ID: d.ID, As: pick(w, "", "accepted", "knowledge", "judgment")})
		o.Report.Stances = append(o.Report.Stances, topology.Stance{ID: d.ID, Stance: pick(w, "", "withdraw", "maintain")})
		if w.chance(30) {
			o.Evidence.Added = append(o.Evidence.Added, d.ID)
		} else if w.chance(20) {
			o.Evidence.Undone = append(o.Evidence.Undone, d.ID)
		}
	}
	return o
}

func TestAnyStageReachesItsGateWithItsEvidenceAndEveryDissent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { newWorld(t, 0).play() })
}

func TestAnySwarmMergesOnlyGreenWorkInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { newWorld(t, rapid.IntRange(2, 9).Draw(t, "bolts")).play() })
}

// Two clones, a bad merge or an edit can leave facts lost, doubled or out of order.
func TestFactsInAnyOrderNeverPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.IntRange(0, 4).Draw(t, "bolts"))
		w.play()
		v := &Visit{}
		for _, f := range w.facts {
			if w.chance(15) {
				f = pick(w, w.facts...)
			}
			if w.chance(5) {
				f.Unit = pick(w, "", "0", "3", "gone")
			}
			if err := v.Apply(f); err != nil && !errors.Is(err, ErrNotDue) {
				t.Fatalf("a fact that made sense once is not understood: %v", err)
			}
			if v.Begun != nil {
				v.Agenda(w.slots)
				gate.Of(w.record.Snapshot, stageRow, v).Summary()
			}
		}
	})
}

func TestNoReproducedPointClosesWithoutItsProofOrAPerson(t *testing.T) {
	reproduced := 0
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, 1)
		w.play()
		reproduced += len(w.reproduced)
	})
	if reproduced == 0 {
		t.Error("no point was reproduced")
	}
}
