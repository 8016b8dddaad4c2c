package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/topology"
)

// The actors of the jobs that make evidence. Each is named for what it runs.
const (
	NewTestsActor = "(new tests on the old code)"
	OldTestsActor = "(old tests on the new code)"
	OldCodeActor  = "(check of the old code)"
	OldLintActor  = "(linters on the old code)"
)

var crossCheckActors = []string{NewTestsActor, OldTestsActor, OldCodeActor}

// Examined is what the diff of all of a track's work says, from the code that it builds on to its own.
type Examined struct {
	Base code.Tree     `json:"base"`
	Tree code.Tree     `json:"tree"`
	Scan evidence.Scan `json:"scan"`
	// NewTests is the old code with the changed tests, and OldTests the new code with the tests and the check's files as they were.
	// Each is empty if the check could tell nothing on it.
	NewTests code.Tree `json:"new_tests,omitempty"`
	OldTests code.Tree `json:"old_tests,omitempty"`
}

// OldLint is what linters find in the code that a track builds on, by sensor. NotRun names those that gave no result.
type OldLint struct {
	Tree     code.Tree                  `json:"tree"`
	Findings map[string][]evidence.Flag `json:"findings,omitempty"`
	NotRun   []string                   `json:"not_run,omitempty"`
}

// Told sends work back for its lead to fix or explain some findings. Points are their [evidence.Finding.ForLead].
type Told struct {
	Points   []string `json:"points"`
	Feedback string   `json:"feedback"`
}

// An examination is the evidence for one revision of a track. The runs of the check are the visit's, since tracks share them.
type examination struct {
	Examined
	command string
	// lint holds the findings of each linter that fails on the new code.
	lint map[string][]evidence.Flag
}

// evidenceState is a track's part in the making of evidence.
type evidenceState struct {
	// examined is about the source as it stands, or nil. examinedMerge is about the source as it last merged.
	examined, examinedMerge *examination
	examinations            int
	lint                    map[string][]evidence.Flag
	// toldPoints are all that the lead was ever asked about, and wasTold is true if that has happened since the person last decided.
	toldPoints []string
	wasTold    bool
	// answering is true until the lead's step that follows, and explanation is what it said there.
	answering   bool
	explanation string
}

// A runKey names one command on one tree.
type runKey struct {
	tree    code.Tree
	command string
}

// results are what a visit's commands have said of its trees, so that none runs twice on one of them for evidence.
type results struct {
	checks map[runKey]*Checked
	// oldLint is by tree and sensor. It holds nil for a sensor that gave no result.
	oldLint map[runKey]*[]evidence.Flag
	// firstPassed is the first list of passing tests, from which later facts hold only the difference.
	firstPassed string
	// longestCheck is in seconds.
	longestCheck float64
}

// LongestCheck is the most seconds that the check has taken in this visit.
func (v *Visit) LongestCheck() float64 { return v.results.longestCheck }

// SetTests puts the tests of a run into its fact, which holds a long list only as its difference from the visit's first.
func (v *Visit) SetTests(checked *Checked, tests *wire.Tests) {
	if tests == nil {
		return
	}
	checked.Tests = new(*tests)
	checked.Tests.Passed = slices.Sorted(slices.Values(tests.Passed))
	const worthAPatch = 1000
	if passed := strings.Join(checked.Tests.Passed, "\n"); min(len(passed), len(v.results.firstPassed)) > worthAPatch {
		checked.Tests.Passed = nil
		checked.PassedPatch = new(edits.PatchFrom(v.results.firstPassed, passed))
	}
}

func (r *results) noteCheck(checked Checked) {
	if checked.PassedPatch != nil && checked.Tests != nil {
		// A patch for another list, as when two clones have each run the check, leaves the tests counted and unnamed.
		if passed, fits := checked.PassedPatch.Apply(r.firstPassed); fits {
			checked.Tests = new(*checked.Tests)
			checked.Tests.Passed = strings.Split(passed, "\n")
		}
	}
	if checked.Tests != nil && r.firstPassed == "" {
		r.firstPassed = strings.Join(checked.Tests.Passed, "\n")
	}
	if !checked.TimedOut {
		r.longestCheck = max(r.longestCheck, checked.Seconds)
	}
	r.checks[runKey{checked.Tree, checked.Command}] = &checked
}

func (r *results) noteOldLint(old *OldLint) {
	for id, findings := range old.Findings {
		r.oldLint[runKey{old.Tree, id}] = &findings
	}
	for _, id := range old.NotRun {
		r.oldLint[runKey{old.Tree, id}] = nil
	}
}

func (r *results) runOn(tree code.Tree, command string) *evidence.Run {
	checked := r.checks[runKey{tree, command}]
	if checked == nil || command == "" {
		return nil
	}
	run := &evidence.Run{Result: evidence.Failed, Tests: checked.Tests, Why: checked.Output}
	switch {
	case checked.Green:
		run.Result = evidence.Passed
	case checked.TimedOut:
		run.Result = evidence.TimedOut
	case checked.NotStarted:
		run.Result = evidence.NotRun
	}
	return run
}

// evidenceMoves returns what is due before a track's evidence is complete. With isComplete false and no moves, it waits for the baseline.
func (v *Visit) evidenceMoves(t *Track) (moves []Move, isComplete bool) {
	if !v.Policy.Evidence || !t.Changed() {
		return nil, true
	}
	e := t.examined
	if e == nil {
		return []Move{{Action: Examine, Track: t}}, false
	}
	waits := false
	for _, actor := range crossCheckActors {
		tree := e.treeFor(actor)
		switch {
		case tree == "" || e.command == "" || v.results.runOn(tree, e.command) != nil:
		case tree == v.Tip && v.Policy.EarlyCheck != "" && v.Baseline == nil:
			waits = true
		default:
			move := v.job(RunCrossCheck, t, actor, t.examinations)
			move.Mix = code.Change{From: e.Base, To: tree}
			moves = append(moves, move)
		}
	}
	if v.OldLintWanted(t) != nil {
		move := v.job(RunOldLint, t, OldLintActor, t.examinations)
		move.Mix = code.Change{From: e.Base, To: e.Base}
		moves = append(moves, move)
	}
	if moves == nil && !waits && v.ToTell(t) != nil {
		moves = []Move{{Action: Tell, Track: t}}
	}
	return moves, moves == nil && !waits
}

// treeFor returns the tree on which an actor runs the check, or "". The old code takes the old tests' turn if those are unchanged,
// so that there are never more than two runs.
func (e *examination) treeFor(actor string) code.Tree {
	switch {
	case actor == NewTestsActor:
		return e.NewTests
	case actor == OldTestsActor:
		return e.OldTests
	case actor == OldCodeActor && e.OldTests == "" && e.Scan.ChangesTests() && !e.Scan.FromNothing:
		return e.Base
	}
	return ""
}

// OldLintWanted names the linters that fail on a track's source, and have yet to run on the code that it builds on.
func (v *Visit) OldLintWanted(t *Track) (ids []string) {
	for _, id := range slices.Sorted(maps.Keys(t.examined.lint)) {
		if _, asked := v.results.oldLint[runKey{t.examined.Base, id}]; !asked && !t.examined.Scan.FromNothing {
			ids = append(ids, id)
		}
	}
	return ids
}

func (v *Visit) examine(t *Track, examined Examined) {
	t.examined = &examination{Examined: examined, command: v.Policy.Check, lint: t.lint}
	t.examinations++
	if t.Finished {
		t.examinedMerge = t.examined
	}
}

// failEvidence takes the failure of a job that makes evidence, and reports whether it was one. Such a failure halts nothing.
func (v *Visit) failEvidence(t *Track, f *Failed) bool {
	if !slices.Contains(crossCheckActors, f.Actor) && f.Actor != OldLintActor {
		return false
	}
	t.tries[f.Actor] = Tries{Number: t.tries[f.Actor].Number + 1}
	switch e := t.examined; {
	case f.Severity == Free || e == nil:
	case f.Actor == OldLintActor:
		v.results.noteOldLint(&OldLint{Tree: e.Base, NotRun: v.OldLintWanted(t)})
	default:
		v.results.noteCheck(Checked{Tree: e.treeFor(f.Actor), Command: e.command, NotStarted: true, Output: f.Reason})
	}
	return true
}

// ToTell returns what a track's lead is to fix or explain, or nil. A lead hears this once between two of the person's decisions.
func (v *Visit) ToTell(t *Track) *Told {
	if t.wasTold || v.Cast.Effects {
		return nil
	}
	var told Told
	var findings []string
	for _, finding := range v.Evidence(t).Findings {
		if finding.ForLead != "" && !slices.Contains(t.toldPoints, finding.ForLead) {
			told.Points = append(told.Points, finding.ForLead)
			findings = append(findings, finding.Text)
		}
	}
	if findings == nil {
		return nil
	}
	told.Feedback = evidence.Feedback(findings)
	return &told
}

func (t *Track) tell(told *Told) {
	t.toldPoints = append(t.toldPoints, told.Points...)
	t.wasTold = true
	t.answering = true
	t.queued = 0
	t.Ensemble.Repeat(topology.Revise, t.lead, told.Feedback)
}

// noteExplanation takes the lead's words from the step in which it was to fix or explain.
func (t *Track) noteExplanation(words string) {
	if t.answering {
		t.explanation = words
		t.answering = false
	}
}

// examination returns the one that is about all of a track's work as it stands, or nil.
func (t *Track) examination() *examination {
	if t.Changed() && (t.Skipped == "" || t.Finished) {
		return t.examined
	}
	return t.examinedMerge
}

// Examined returns what the diff of a track's work says, or nil.
func (t *Track) Examined() *Examined {
	if e := t.examination(); e != nil {
		return &e.Examined
	}
	return nil
}

// Evidence returns what has been found out about a track's source, or nil if that has not been examined.
func (v *Visit) Evidence(t *Track) *evidence.Evidence {
	found := v.evidenceOf(t.Name, t.examination())
	if found != nil && slices.ContainsFunc(found.Findings, func(f evidence.Finding) bool { return slices.Contains(t.toldPoints, f.ForLead) }) {
		found.Explanation = t.explanation
	}
	return found
}

func (v *Visit) evidenceOf(unit string, e *examination) *evidence.Evidence {
	if e == nil || e.Base == e.Tree {
		return nil
	}
	on := func(tree code.Tree) *evidence.Run { return v.results.runOn(tree, e.command) }
	var lint []evidence.Flag
	for _, id := range slices.Sorted(maps.Keys(e.lint)) {
		fresh, _ := v.newLint(e, id)
		lint = append(lint, fresh...)
	}
	return new(evidence.Of(unit, e.Scan, evidence.Runs{Base: on(e.Base), Work: on(e.Tree), NewTests: on(e.NewTests), OldTests: on(e.OldTests)}, lint))
}

// newLint returns those of a linter's findings that the old code lacks, and reports whether that can be told.
func (v *Visit) newLint(e *examination, id string) (fresh []evidence.Flag, isKnown bool) {
	before := v.results.oldLint[runKey{e.Base, id}]
	if e.Scan.FromNothing {
		// A linter that names no place may only be missing.
		before = &[]evidence.Flag{{}}
	}
	if before == nil {
		return nil, false
	}
	return evidence.NewFindings(e.lint[id], *before), true
}

// Advice returns a track's readings. Where the evidence names a linter's new findings, the reading only counts them and the old ones.
func (v *Visit) Advice(t *Track) []sensor.Reading {
	readings, e := slices.Clone(t.Readings), t.examination()
	for i, reading := range readings {
		if e == nil || len(reading.Findings) == 0 || !evidence.NamePlaces(e.lint[reading.Sensor]) {
			continue
		}
		if fresh, isKnown := v.newLint(e, reading.Sensor); isKnown {
			readings[i].Findings = []string{evidence.CountFindings(len(e.lint[reading.Sensor]), len(fresh))}
		}
	}
	return readings
}
