package history

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/topology"
)

// The modes of Construction.
const (
	Autonomous = "autonomous"
	Gated      = "gated"
)

// AutonomyField is where the state file holds the mode.
const AutonomyField = "Construction Autonomy Mode"

// Visit is one pass through a stage: the fold of its facts.
type Visit struct {
	Stage string
	// Number tells this visit from the stage's earlier ones.
	Number  int
	Entered Entered
	// Begun is nil until the conductor first works on the stage.
	*Begun
	// Configured is false until a policy has been recorded.
	Configured bool
	Policy     Policy
	// Tracks are in the order in which they should start.
	Tracks    []*Track
	Questions []*decision.Question
	Learnings []learning.Candidate
	// Refused are the hosts that the sandbox has kept the visit's jobs from.
	Refused []string

	Trees
	// Unchecked is true from a person's commits, or another intent's landing, until a merge that was checked with them.
	// HasCommits is true if there were such commits.
	Unchecked, HasCommits bool
	// Resumed is true from the end of an amendment until its code has been merged in.
	Resumed bool
	// Landings are the changes that this visit's gates have made to the working tree.
	Landings []code.Change

	// Pieces are in the order in which they were merged. A person has approved the first PiecesApproved, and with HasApproval any gate.
	Pieces         []Piece
	PiecesApproved int
	HasApproval    bool

	// Mode is Autonomous, Gated or, until a person has chosen, empty.
	Mode string
	// Baseline is the latest check of a tip that no track has made: the existing code, or one with a person's commits.
	Baseline *Checked
	// Gate is the open gate, if there is one.
	Gate *Opened
	// Shown are the artifacts as the open gate showed them, and Seen as the person saw them before that.
	Shown, Seen map[string]string
	// Exchanges are the person's questions at the visit's gates.
	Exchanges []Exchange
	// SkipReason is set once the stage is to be skipped as a whole.
	SkipReason string
	// GuardFailures counts the times in a row that a guard has sent work back.
	GuardFailures int
	// Swarming is true from the start of the first autonomous Bolt until the gate.
	Swarming bool
	// Overlapped is true if two clones have recorded work that does not fit together.
	Overlapped bool

	baseState

	byUnit       map[string]*Track
	request      *ChangeRequest
	comments     int // Counts those that have an id.
	baseline     Tries
	explaining   Tries
	decisions    int // Counts the gates that a person has closed.
	commitsTaken int
	mergeCheck   *Checked // The check of the latest merge.
	metOthers    bool     // Whether the tip has taken in another intent's landing since the last approval.
	metSince     []string // The landings that it has taken in since the visit began.
	buildOnRed   bool
	answered     []topology.Topic
	// waited are the tracks that get the person's latest changes before they go on. Nil stands for the whole visit.
	waited  []*Track
	clock   int                // Counts facts, to order the merge queue.
	reds    map[code.Tree]bool // Trees that failed the check.
	results results
	train   []*Car
}

// Track returns the track of a unit, or nil.
func (v *Visit) Track(unit string) *Track { return v.byUnit[unit] }

// Bolts reports whether the tracks are Bolts.
func (b *Begun) Bolts() bool { return b.PerUnit && b.MustChange }

// HasSource reports whether the agents see the project's source, which those of a convened ensemble do only to review a change.
func (b *Begun) HasSource() bool { return b.Approved != "" }

// Apply folds in the next fact. After [ErrNotDue] the visit has taken from the fact what it could, and can go on.
// Any other error is a fact that this release cannot understand, and that has changed nothing.
func (v *Visit) Apply(f Fact) error {
	if err := f.validate(); err != nil {
		return err
	}
	v.clock++
	err := v.apply(f)
	v.trimTrain()
	if v.Configured {
		v.withdrawMoot() // With no policy on record, nothing can be known to be moot.
	}
	return err
}

func (v *Visit) apply(f Fact) error {
	switch {
	case f.Entered != nil && f.Entered.How == Resume:
		v.resume()
	case f.Entered != nil:
		v.Entered = *f.Entered
	case f.Begun != nil:
		v.begin(f.Begun)
	case v.Begun == nil:
		return notDue("the stage has not begun")
	case f.Configured != nil:
		v.configure(*f.Configured)
	case f.Replanned != nil:
		v.replan(f.Replanned)
	case f.Asked != nil:
		v.Questions = append(v.Questions, new(*f.Asked))
	case f.Answered != nil:
		return v.answer(*f.Answered)
	case f.Checked != nil && f.Checked.Baseline:
		v.Baseline = f.Checked
		v.results.noteCheck(*f.Checked)
		v.baseline.Number++
	case f.Failed != nil && f.Failed.Actor == BaselineActor:
		v.failBaseline(f.Failed)
	case f.Inquired != "":
		v.Exchanges = append(v.Exchanges, Exchange{Unit: f.Unit, Question: f.Inquired, gate: v.decisions})
	case f.Explained != "":
		return v.explain(f.Explained, "")
	case f.Failed != nil && f.Failed.Actor == ExplainActor:
		return v.failExplanation(f.Failed)
	case f.Refused != nil:
		v.Refused = text.SortedSet(append(v.Refused, f.Refused...))
	case f.MergedIn != nil:
		v.mergeIn(v.byUnit[f.Unit], f.MergedIn)
	case f.Coupled != nil:
		return v.couple(f.Coupled)
	case f.Revised != nil:
		return v.revise(f.Revised)
	case f.Opened != nil:
		v.open(f.Opened)
	case f.Approved != nil:
		v.approve(f.Approved)
	case v.byUnit[f.Unit] == nil:
		return notDue("the stage has no unit %q", f.Unit)
	default:
		return v.applyToTrack(v.byUnit[f.Unit], f)
	}
	return nil
}

func (v *Visit) begin(b *Begun) {
	v.Begun = b
	v.Trees = b.Trees()
	v.Mode = b.Autonomy
	v.byUnit = map[string]*Track{}
	v.reds = map[code.Tree]bool{}
	v.results = results{checks: map[runKey]*Checked{}, oldLint: map[runKey]*[]evidence.Flag{}}
	v.Seen = map[string]string{}
	amending := v.Entered.How == Amend
	for _, plan := range b.Plans {
		v.byUnit[plan.Name] = newTrack(b, plan)
		v.byUnit[plan.Name].inherit(v.Entered.Legacies[plan.Name])
		if amending {
			maps.Copy(v.Seen, plan.Files)
		}
	}
	v.link()
	if b.FirstPolicy != nil {
		v.configure(*b.FirstPolicy)
	}
	if b.AtGate {
		v.open(&Opened{})
	}
	if b.BeforeCommits != "" {
		v.Pieces = []Piece{{Change: code.Change{From: b.BeforeCommits, To: v.Tip}, ByHand: true}}
	}
	if v.Entered.Round != nil {
		v.beginRound(v.Entered.Round)
		return
	}
	for _, t := range v.Tracks {
		named := len(v.Entered.Units) == 0 || slices.Contains(v.Entered.Units, t.Name)
		if amending && t.Adopted && named {
			v.amend(t)
		}
	}
}

func (v *Visit) resume() {
	v.Gate = nil
	if v.Begun != nil {
		v.Resumed = true
		v.afterWait(nil)
	}
}

func (v *Visit) failBaseline(f *Failed) {
	v.baseline.Number++
	if f.Severity != Free {
		v.Baseline = &Checked{Tree: v.Tip, Command: v.Policy.Command(), Output: f.Reason}
	}
}

func (v *Visit) applyToTrack(t *Track, f Fact) (err error) {
	switch {
	case f.CaughtUp != nil:
		v.catchUp(t, f.CaughtUp)
		return nil
	case f.Edited != nil:
		v.edit(t, f.Edited)
	case f.Started:
		v.Swarming = v.Mode == Autonomous
		t.start(v.Tip)
	case f.Accepted != nil:
		err = v.accept(t, f.Accepted)
	case f.Failed != nil:
		if !v.failEvidence(t, f.Failed) && !v.failProof(t, f.Failed) && !v.failContestJob(t, f.Failed) {
			t.fail(f.Failed)
		}
	case f.Deferred != "":
		t.Ensemble.Defer(f.Deferred)
	case f.Acting != "":
		t.Acting = f.Acting
		t.Acted = true
	case f.Rebased != nil:
		t.rebase(f.Rebased)
		v.meetTip(t)
	case f.CheckedCar != nil:
		err = v.checkCar(t, *f.CheckedCar)
	case f.Checked != nil:
		v.check(t, *f.Checked)
	case f.Hooked != nil:
		t.hook(f.Hooked)
	case f.Reworded != "":
		t.reword(f.Reworded)
	case f.Sensed != nil:
		t.sense(f.Sensed)
	case f.Examined != nil:
		v.examine(t, *f.Examined)
	case f.CrossChecked != nil:
		v.results.noteCheck(*f.CrossChecked)
	case f.OldLint != nil:
		v.results.noteOldLint(f.OldLint)
	case f.Told != nil:
		t.tell(f.Told)
	case f.Proved != nil:
		err = t.applyProofRun(*f.Proved)
	case f.Joined != nil:
		t.join(f.Joined)
	case f.Attempted != nil:
		err = t.enter(f.Attempted)
	case f.ExaminedAttempts != nil:
		t.examineAttempts(f.ExaminedAttempts)
	case f.Ranked:
		err = v.rank(t)
	case f.Chosen != nil:
		err = v.choose(t, f.Chosen)
	case f.Restored != nil:
		maps.Copy(t.Files, f.Restored)
	case f.Halted:
		t.Halted = true
	case f.Finished != nil:
		v.finish(t, *f.Finished)
	default:
		return errors.New("it says nothing that this release knows")
	}
	if t.Ensemble.Done() && t.queued == 0 {
		t.queued = v.clock
	}
	return err
}

func (v *Visit) accept(t *Track, a *Accepted) error {
	err := t.accept(v.withQuestionsNamed(a.expanded(t.Files)))
	if a.StandIn != nil {
		t.StoodIn = append(t.StoodIn, StoodIn{t.Name, a.Agent, a.Kind, *a.StandIn})
	}
	t.current = t.current || t.Work.From == v.Tip
	v.Learnings = learning.Add(v.Learnings, a.Agent, a.Report.Learnings)
	if a.Report.Skip != "" {
		t.Skipped = a.Report.Skip
		if !slices.ContainsFunc(v.Tracks, func(other *Track) bool { return other.Skipped == "" }) {
			v.SkipReason = a.Report.Skip
		}
	}
	return err
}

func (v *Visit) check(t *Track, checked Checked) {
	checked.Flaky = checked.Flaky || checked.Green && v.reds[checked.Tree]
	v.reds[checked.Tree] = !checked.Green
	v.results.noteCheck(checked)
	if !t.undoJoin(checked) {
		t.check(&checked)
	}
}

func (v *Visit) finish(t *Track, finished Finished) {
	t.Finished = true
	if !t.Changed() && v.RedTogether() {
		v.Baseline = nil // The cause may have been outside the code, so work that comes back as it was is checked again.
	}
	if t.Changed() {
		v.Tip = t.Work.To
		v.Unchecked = false
		v.mergeCheck = t.Check
		for i := v.PiecesApproved; t.checkout != "" && i < len(v.Pieces); i++ {
			v.Pieces[i].Superseded = true
		}
		v.Pieces = append(v.Pieces, Piece{Change: t.Work, Unit: t.Name, Checkout: t.checkout})
		v.Checkout = cmp.Or(t.checkout, v.Checkout)
		t.Merges = append(t.Merges, finished)
		t.checkout = ""
		t.examinedMerge = t.examined
		t.Merged = append(t.Merged, t.Work)
	}
}

func (v *Visit) open(o *Opened) {
	v.Gate = o
	v.GuardFailures = 0
	v.Swarming = false
	v.Shown = map[string]string{}
	for _, t := range v.Tracks {
		maps.Copy(v.Shown, t.Files)
	}
	maps.Copy(v.Shown, o.Edited)
}

func (v *Visit) approve(a *Approved) {
	for _, t := range v.Tracks {
		t.Approved = t.Finished
	}
	if landing := v.Landing(); a.Landed && !landing.Empty() {
		v.Landings = append(v.Landings, landing)
		v.Checkout = v.Tip
	}
	v.Approved = v.Tip
	v.Unchecked = false
	v.metOthers = false
	v.baseState = baseState{}
	v.PiecesApproved = len(v.Pieces)
	v.HasApproval = true
	v.request = nil
	v.Gate = nil
	v.noteDecision()
}

// Covered returns the tracks that a gate decides on: one Bolt, or all.
func (v *Visit) Covered(bolt string) []*Track {
	if t := v.byUnit[bolt]; bolt != "" && t != nil {
		return []*Track{t}
	}
	return v.Tracks
}

// Left names the units that are neither finished nor skipped.
func (v *Visit) Left() []string {
	var left []string
	for _, t := range v.Tracks {
		if !t.Over() {
			left = append(left, t.Name)
		}
	}
	return left
}

// Acting reports whether a plan is being carried out.
func (v *Visit) Acting() bool {
	return slices.ContainsFunc(v.Tracks, func(t *Track) bool { return t.Acting != "" })
}
