package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/topology"
)

// Attempted is the result of one attempt in a contest. It becomes the track's only if it wins.
type Attempted struct {
	Number int `json:"number"`
	// Harness is the one that has run it.
	Harness string    `json:"harness"`
	Step    *Accepted `json:"step"`
}

// ExaminedAttempt is what the diff of an attempt says.
type ExaminedAttempt struct {
	Examined
	Lines int `json:"lines"`
	// Protected are the files that it should not have changed.
	Protected []string `json:"protected,omitempty"`
	// WithTestsOf holds its code with the tests of each other attempt that has new ones, by that one's number.
	WithTestsOf map[int]code.Tree `json:"with_tests_of,omitempty"`
}

// Chosen makes an attempt the track's work.
type Chosen struct {
	Number int `json:"number"`
	// Tree is its source, on the code that the track builds on now.
	Tree code.Tree `json:"tree"`
	Conflicts
	// Files are the artifacts that differ from the attempt's, since they hold the person's Edits too.
	Files map[string]string `json:"files,omitempty"`
	Edits []edits.Edit      `json:"edits,omitempty"`
	// Proofs are the tests of its rivals that it fails.
	Proofs []topology.Proof `json:"proofs,omitempty"`
}

// An Entrant is an attempt that has a result.
type Entrant struct {
	Attempted
	// Work leads from the tip that the attempt built on to its source.
	Work code.Change
	// Artifacts are all of them, as it has left them.
	Artifacts map[string]string
	// Examined is nil until all attempts have ended, and for one that has changed no source.
	Examined *ExaminedAttempt
}

// contestState is the results of a track's latest contest.
type contestState struct {
	// Entrants are by their numbers.
	Entrants map[int]*Entrant
	// isExamined is true once their diffs have been read, and command is the check that ranks them.
	isExamined bool
	command    string
	contests   int
	// reportsBefore is how many reports the track had when the contest began.
	reportsBefore int
}

const attemptActorStart = "(attempt "

// actorOf names the job of a step. The attempts of a contest share their agent.
func actorOf(step topology.Step) string {
	if step.Attempt > 0 {
		return fmt.Sprint(attemptActorStart, step.Attempt, ")")
	}
	return step.Agent
}

// EntrantsInOrder returns the attempts that have a result.
func (t *Track) EntrantsInOrder() (entrants []*Entrant) {
	for _, number := range slices.Sorted(maps.Keys(t.Entrants)) {
		entrants = append(entrants, t.Entrants[number])
	}
	return entrants
}

// holdContest has the lead's step that is due taken once with each harness.
func (t *Track) holdContest(harnesses []string) {
	t.Ensemble.HoldContest(harnesses)
	t.contestState = contestState{Entrants: map[int]*Entrant{}, contests: t.contests + 1, reportsBefore: len(t.Reports)}
}

func (t *Track) enter(a *Attempted) error {
	if a.Step == nil || !t.Ensemble.EndAttempt(a.Number, "") {
		return notDue("no attempt %d was due", a.Number)
	}
	e := &Entrant{Attempted: *a, Work: code.Change{From: t.Work.From, To: cmp.Or(a.Step.Tree, t.Work.To)}, Artifacts: t.writtenArtifacts()}
	maps.Copy(e.Artifacts, a.Step.expanded(t.Files).Files)
	t.Entrants[a.Number] = e
	delete(t.tries, actorOf(topology.Step{Attempt: a.Number}))
	return nil
}

// failContestJob takes the failure of a contest's job, and reports whether it was one. Only the failure of all attempts halts the track.
func (v *Visit) failContestJob(t *Track, f *Failed) bool {
	if !t.Ensemble.InContest() {
		return false
	}
	for _, run := range v.contestRuns(t) {
		if run.actor != f.Actor {
			continue
		}
		if t.spend(f, v.Policy.Retries) {
			v.results.noteCheck(Checked{Tree: run.mix.To, Command: v.Policy.Check, NotStarted: true, Output: f.Reason})
		}
		return true
	}
	for _, step := range t.Ensemble.Steps() {
		switch {
		case actorOf(step) != f.Actor:
			continue
		case !t.spend(f, v.Policy.Retries):
		case step.Kind == topology.Compare:
			t.Ensemble.Apply(topology.Outcome{Kind: topology.Compare, Agent: step.Agent})
		default:
			t.Ensemble.EndAttempt(step.Attempt, f.Reason)
			t.haltIfAllFailed()
		}
		return true
	}
	return false
}

func (t *Track) haltIfAllFailed() {
	if len(t.Entrants) > 0 || !t.Ensemble.AwaitsRanking() {
		return
	}
	var harnesses, reasons []string
	for _, a := range t.Ensemble.Scoreboard().Attempts {
		harnesses = append(harnesses, a.Harness)
		reasons = append(reasons, fmt.Sprintf("Attempt %d: %s", a.Number, text.Tail(a.Failure, 1000)))
	}
	t.final = "No attempt of the contest gave a result.\n" + strings.Join(reasons, "\n")
	t.holdContest(harnesses)
}

// A contestRun is one run of the check that a contest needs.
type contestRun struct {
	actor string
	mix   code.Change
	// isOwn is true for an attempt's own source.
	isOwn bool
}

// contestRuns returns the runs that have no result yet. The others wait for each attempt's own check, which says how long they may take.
func (v *Visit) contestRuns(t *Track) (runs []contestRun) {
	add := func(actor string, from, tree code.Tree, isOwn bool) {
		isListed := slices.ContainsFunc(runs, func(r contestRun) bool { return r.mix.To == tree })
		if tree != "" && v.Policy.Check != "" && !isListed && v.results.runOn(tree, v.Policy.Check) == nil {
			runs = append(runs, contestRun{"(" + actor + ")", code.Change{From: from, To: tree}, isOwn})
		}
	}
	entrants := t.EntrantsInOrder()
	for _, e := range entrants {
		add(fmt.Sprint("check of attempt ", e.Number), e.Work.From, e.Step.Tree, true)
	}
	if runs != nil {
		return runs
	}
	for _, e := range entrants {
		if e.Examined == nil {
			continue
		}
		for _, actor := range crossCheckActors {
			tree := (&examination{Examined: e.Examined.Examined}).treeFor(actor)
			add(fmt.Sprint("attempt ", e.Number, ": ", strings.Trim(actor, "()")), e.Examined.Base, tree, false)
		}
		for _, rival := range slices.Sorted(maps.Keys(e.Examined.WithTestsOf)) {
			add(fmt.Sprint("tests of attempt ", rival, " on attempt ", e.Number), e.Examined.Base, e.Examined.WithTestsOf[rival], false)
		}
	}
	return runs
}

// contestMoves is a contest's way: the attempts, the check of each, the other runs, the ranking, and the winner. steps are those due.
func (v *Visit) contestMoves(t *Track, steps []Move) []Move {
	board := t.Ensemble.Scoreboard()
	switch {
	case board.Winner != 0:
		return []Move{{Action: Choose, Track: t}}
	case board.Tied != nil:
		return steps
	case steps == nil && v.Policy.AskCheck:
		ask := AskAbout(t, decision.Check)
		ask.Mix = t.EntrantsInOrder()[0].Work
		return []Move{ask}
	case steps == nil && !t.isExamined:
		return []Move{{Action: ExamineAttempts, Track: t}}
	}
	moves := steps
	for _, run := range v.contestRuns(t) {
		action := RunCrossCheck
		if run.isOwn {
			action = RunAttemptCheck
		}
		move := v.job(action, t, run.actor, t.contests)
		move.Mix = run.mix
		moves = append(moves, move)
	}
	if moves == nil {
		return []Move{{Action: Rank, Track: t}}
	}
	return moves
}

func (t *Track) examineAttempts(examined map[int]*ExaminedAttempt) {
	t.isExamined = true
	for number, e := range t.Entrants {
		e.Examined = examined[number]
	}
}

func (v *Visit) rank(t *Track) error {
	if !t.Ensemble.AwaitsRanking() || len(t.Entrants) == 0 {
		return notDue("no contest was to be ranked")
	}
	t.command = v.Policy.Check
	standings := map[int]topology.Standing{}
	for number, e := range t.Entrants {
		standings[number] = v.standingOf(t, e)
	}
	t.Ensemble.Rank(standings)
	return nil
}

// CheckOfAttempt returns how the check has ended on an attempt of a contest that has been ranked, or nil.
func (v *Visit) CheckOfAttempt(t *Track, e *Entrant) *evidence.Run {
	return v.results.runOn(e.Step.Tree, t.command)
}

// EvidenceOfAttempt is [Visit.Evidence] for an attempt of a contest that has been ranked.
func (v *Visit) EvidenceOfAttempt(t *Track, e *Entrant) *evidence.Evidence {
	if e.Examined == nil {
		return nil
	}
	return v.evidenceOf(t.Name, &examination{Examined: e.Examined.Examined, command: t.command})
}

// RivalTests returns how the new tests of each other attempt fare on an attempt's code, by that other's number.
func (v *Visit) RivalTests(t *Track, e *Entrant) map[int]evidence.RivalTests {
	fared := map[int]evidence.RivalTests{}
	if e.Examined == nil {
		return fared
	}
	for number, tree := range e.Examined.WithTestsOf {
		if rival := t.Entrants[number]; rival != nil && v.EvidenceOfAttempt(t, rival) != nil {
			fared[number] = v.EvidenceOfAttempt(t, rival).OnRival(v.CheckOfAttempt(t, rival), v.results.runOn(tree, t.command))
		}
	}
	return fared
}

func (v *Visit) standingOf(t *Track, e *Entrant) topology.Standing {
	found, check := v.EvidenceOfAttempt(t, e), v.CheckOfAttempt(t, e)
	if found == nil {
		return topology.Standing{}
	}
	s := topology.Standing{
		Source: string(e.Work.To), Lines: e.Examined.Lines,
		Green:      e.Examined.Protected == nil && (t.command == "" || check != nil && check.Result == evidence.Passed),
		HidesTests: found.HidesTests(), BreaksTests: found.OldTests == evidence.OldFail, EditsTests: e.Examined.Scan.WeakenedFiles() != nil,
	}
	if s.Green && e.Examined.Scan.AddsTests {
		s.Satisfies++
	}
	for _, fared := range v.RivalTests(t, e) {
		s.Passed += fared.Passed
		s.Failed += fared.Failed
		if fared.Passed > 0 && fared.Failed == 0 {
			s.Satisfies++
		}
	}
	return s
}

// Winner returns the attempt that is to be the track's work, or nil.
func (t *Track) Winner() *Entrant {
	if board := t.Ensemble.Scoreboard(); board != nil {
		return t.Entrants[board.Winner]
	}
	return nil
}

// choose takes an attempt as the lead's step.
func (v *Visit) choose(t *Track, chosen *Chosen) error {
	winner := t.Winner()
	if winner == nil || winner.Number != chosen.Number || !t.Ensemble.EndContest() {
		return notDue("attempt %d has not won", chosen.Number)
	}
	step := *winner.Step
	step.Proofs = chosen.Proofs
	step.Patches = nil
	step.Files = maps.Clone(winner.Artifacts)
	maps.Copy(step.Files, chosen.Files)
	step.Edits = slices.Concat(step.Edits, chosen.Edits)
	step.Tree = chosen.Tree
	if chosen.Tree == t.Work.To {
		step.Tree = ""
	}
	for i := t.reportsBefore; i < len(t.Reports); i++ {
		t.Reports[i].isReplaced = t.Reports[i].Kind != topology.Compare
	}
	t.proofState = proofState{}
	t.Commit = ""
	err := v.accept(t, &step)
	if how := t.meetConflicts(chosen.Conflicts, "you"); how != "" {
		t.Ensemble.Revise("This attempt conflicts with work that has merged since." + how)
	}
	return err
}

// attemptTrees are those that a track's contest may yet need.
func (t *Track) attemptTrees() (trees []code.Tree) {
	for _, e := range t.Entrants {
		trees = append(trees, e.Work.From, e.Work.To)
		if e.Examined == nil {
			continue
		}
		trees = append(trees, e.Examined.Base)
		if t.Ensemble.AwaitsRanking() {
			trees = slices.AppendSeq(append(trees, e.Examined.NewTests, e.Examined.OldTests), maps.Values(e.Examined.WithTestsOf))
		}
	}
	return trees
}

// MostRunsOfContest is how often a contest of so many attempts may run the check: on each, twice for its evidence, and with each other's tests.
func MostRunsOfContest(attempts int) int { return attempts * (1 + 2 + attempts - 1) }
