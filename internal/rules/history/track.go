package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/topology"
)

// The seats of jobs that no agent runs.
const (
	CheckSeat    = "(check)"
	BaselineSeat = "(baseline)"
	SensorSeat   = "(sensors)"
)

// Track is the progress of one unit through a stage.
type Track struct {
	TrackPlan
	Ensemble *topology.Ensemble

	Started, Finished, Approved bool
	// Skipped is the reason, if the unit was left out.
	Skipped string
	// Halted is true once the audit says that the track has failed.
	Halted bool
	// Steps counts accepted steps, and Attempts the times that the lead was sent to write.
	Steps, Attempts int
	Reviews         int
	Taken           []Taken
	// Level is the unit's depth in the graph, from 1.
	Level int
	// Acted is true once an act has been sent, whatever became of it.
	Acted    bool
	Summary  string
	Dropped  []string
	Edits    []edits.Edit
	Readings []sensor.Reading
	Acting   string

	// Tree is the track's source, and Base the tip that it was made from.
	Base, Tree string
	// Kept is the source that was last put on the track's own branch.
	Kept   string
	Check  *Checked
	Flaky  bool
	Merges []Finished
	// Conflicts are the files that hold conflict markers for the lead to resolve.
	Conflicts []string
	// Contested are the files whose conflicts no markers could show.
	Contested []string
	// RoundTwo holds each objector's report from the second round.
	RoundTwo map[string]topology.Report

	needs      []*Track
	tries      map[string]Attempt
	failure    string // Set when only a person can move the track on.
	setbacks   int    // Red checks and conflicts since a person last spoke.
	setback    string
	checks     int
	current    bool // The source has met the tip since its last edit.
	passed     bool // The source has passed the check since its last edit.
	sensed     bool
	queued     int
	orphaned   bool // It is skipped only because a dependency is.
	takesIn    string
	handedTree string
	handedBase string
}

// Merge is a change from one tree to another.
type Merge struct{ From, To string }

// Attempt counts one seat's failures at its current step.
type Attempt struct {
	Number, Spent int
	Reason, Note  string
}

func newTrack(b *Begun, plan *TrackPlan) *Track {
	cast := b.Cast
	cast.Unit = plan.Name
	t := &Track{TrackPlan: *plan, Ensemble: topology.Start(cast), tries: map[string]Attempt{}, RoundTwo: map[string]topology.Report{}}
	t.Files = map[string]string{}
	maps.Copy(t.Files, plan.Files)
	if plan.Adopted {
		t.Ensemble, t.sensed = topology.Adopt(cast, plan.Review), true
		t.Finished = t.Ensemble.Done()
		t.Approved = t.Finished
	}
	if plan.Name != "" && len(plan.Owed) == 0 && !b.MustChange {
		t.Skipped = noArtifacts
	}
	return t
}

const noArtifacts = "A unit of this kind owes no artifact in this stage."

// Idle reports whether the stage has nothing for this kind of unit.
func (t *Track) Idle() bool { return t.Skipped == noArtifacts }

// Over reports whether the track needs no more work.
func (t *Track) Over() bool { return t.Finished || t.Skipped != "" }

// missing reports whether the unit was skipped with none of its code merged.
func (t *Track) missing() bool { return t.Skipped != "" && len(t.Merges) == 0 }

// Paths returns the files that the lead may write, those that it owes first.
func (t *Track) Paths() []string {
	paths := slices.Concat(t.Owed, t.Optional)
	for i, name := range paths {
		paths[i] = t.Dir + "/" + name
	}
	return paths
}

// Contribution is the path of a support's file.
func (t *Track) Contribution(agent string) string { return t.Dir + "/contributions/" + agent + ".md" }

// Failure says why the track waits for a person, or is empty.
func (t *Track) Failure(retries int) string {
	if t.failure != "" {
		return t.failure
	}
	if t.setbacks > retries {
		return fmt.Sprintf("It was still not fit to merge after %s. %s", text.Count(t.setbacks, "attempt"), t.setback)
	}
	worst := ""
	for seat, try := range t.tries {
		if try.Spent > retries && (worst == "" || seat < worst) {
			worst = seat
		}
	}
	if worst == "" {
		return ""
	}
	return fmt.Sprintf("%s failed %s. The last time: %s", worst, text.Count(t.tries[worst].Spent, "time"), t.tries[worst].Reason)
}

func (t *Track) reopen() {
	t.Started, t.Finished, t.Approved, t.Skipped, t.queued, t.orphaned = false, false, false, "", 0, false
}

func (t *Track) resetFailures() {
	t.failure, t.setbacks, t.Halted = "", 0, false
	for seat, try := range t.tries {
		try.Spent = 0
		t.tries[seat] = try
	}
}

func (t *Track) accept(a *Accepted) {
	t.Ensemble.Apply(a.Outcome)
	t.Steps, t.Taken = t.Steps+1, append(t.Taken, Taken{a.Kind, a.Agent})
	delete(t.tries, a.Agent)
	maps.Copy(t.Files, a.Files)
	t.Edits = append(t.Edits, a.Edits...)
	t.Dropped = append(t.Dropped, a.Dropped...)
	if a.Kind == topology.Review {
		t.Reviews++
	}
	if a.Kind == topology.Reconsider {
		t.RoundTwo[a.Agent] = a.Report
	}
	if !a.Kind.WritesArtifacts() {
		return
	}
	if t.Conflicts = nil; a.Reads != nil {
		t.Reads = a.Reads
	}
	if a.Kind == topology.Draft || a.Kind == topology.Revise {
		t.Attempts++
	}
	t.Tree, t.Kept, t.Summary = cmp.Or(a.Tree, t.Tree), cmp.Or(a.Tree, t.Kept), cmp.Or(a.Report.Summary, t.Summary)
	t.current, t.passed, t.sensed, t.queued, t.Acting = false, false, false, 0, ""
}

func (t *Track) fail(f *Failed) {
	try := t.tries[f.Seat]
	try.Number, try.Reason, try.Note = try.Number+1, f.Reason, cmp.Or(f.Note, try.Note)
	switch {
	case t.Acting != "":
		t.Acting = ""
		t.Ensemble.AskConsent()
	case f.Seat == SensorSeat:
		t.sensed = f.Severity != Free
	case f.Severity == Final:
		t.failure, t.Tree, t.Kept = f.Reason, cmp.Or(f.Tree, t.Tree), cmp.Or(f.Tree, t.Kept)
	case f.Severity == Retried:
		try.Spent++
	}
	t.tries[f.Seat] = try
}

func (t *Track) rebase(r *Rebased) {
	t.Base, t.Tree, t.current = r.Base, r.Tree, true
	if how := t.meetConflicts(r.Conflicts, r.Unmarked, "you"); how != "" {
		t.sendBack("Your source conflicts with work that merged first." + how)
	}
}

// meetConflicts returns what the lead is told about them. Unmarked files stand as the one that is named left them.
func (t *Track) meetConflicts(marked, unmarked []string, leftBy string) (how string) {
	t.Conflicts, t.Contested = marked, append(t.Contested, unmarked...)
	if len(marked) > 0 {
		how += "\nThese files now hold both sides between conflict markers; keep what each side needs, and remove the markers:\n- " + strings.Join(marked, "\n- ")
	}
	if len(unmarked) > 0 {
		how += "\nMarkers cannot show the conflict in these files, since they are binary, or one side deleted or moved them. They stand as " + leftBy +
			" left them, and the commit HEAD~1 has the other side; make each serve both:\n- " + strings.Join(unmarked, "\n- ")
	}
	return how
}

func (t *Track) check(c *Checked) {
	t.Check, t.Flaky, t.passed = c, t.Flaky || c.Flaky, c.Green
	t.checks++
	delete(t.tries, CheckSeat)
	switch {
	case len(c.Protected) > 0:
		t.Tree = c.Restored
		t.failure = "It changed protected files: " + strings.Join(c.Protected, ", ") + "."
		t.sendBack(t.failure + " They have been restored. Make the check pass without changing them.")
	case !c.Green:
		t.sendBack(fmt.Sprintf("The check `%s` failed:\n%s", c.Command, c.Output))
	}
}

func (t *Track) sendBack(why string) {
	t.setbacks, t.setback, t.passed, t.queued = t.setbacks+1, why, false, 0
	t.Ensemble.Revise(why)
}

func (t *Track) sense(s *Sensed) {
	t.sensed = t.sensed || s.Commands
	t.Readings = slices.DeleteFunc(t.Readings, func(old sensor.Reading) bool {
		return slices.ContainsFunc(s.Readings, func(r sensor.Reading) bool { return r.Sensor == old.Sensor && r.Path == old.Path })
	})
	t.Readings = append(t.Readings, s.Readings...)
}
