package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/ignored"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/topology"
)

// Track is the progress of one unit through a stage.
type Track struct {
	TrackPlan
	Ensemble *topology.Ensemble
	// Level is the unit's depth in the graph, from 1.
	Level int

	Progress
	Statements
	Notices
	CodeState

	failures
	revisions
	evidenceState
	proofState
	hookState
	contestState
	proofRuns map[string]int // Counts the runs of each proof.
	lead      string
	needs     []*Track
	orphaned  bool // It is skipped only because a dependency is.
}

// StoodIn is a step that another harness has done than its agent's own.
type StoodIn struct {
	Unit  string        `json:"unit,omitempty"`
	Agent string        `json:"agent"`
	Step  topology.Kind `json:"step"`
	StandIn
}

func newTrack(b *Begun, plan *TrackPlan) *Track {
	cast := b.Cast
	cast.Unit = plan.Name
	t := &Track{TrackPlan: *plan, Ensemble: topology.Start(cast), Statements: Statements{RoundTwo: map[string]topology.Report{}}}
	t.lead = cast.Lead
	t.tries = map[string]Tries{}
	t.proofRuns = map[string]int{}
	t.Entrants = map[int]*Entrant{}
	t.Files = map[string]string{}
	maps.Copy(t.Files, plan.Files)
	if plan.Adopted {
		t.Ensemble = topology.Adopt(cast, plan.Review)
		t.sensed = true
		t.Finished = t.Ensemble.Done()
		t.Approved = t.Finished
	}
	if plan.Name != "" && len(plan.Owed) == 0 && !b.MustChange {
		t.Skipped = noArtifacts
	}
	t.Skipped = cmp.Or(plan.LeftOut, t.Skipped)
	return t
}

const noArtifacts = "A unit of this kind owes no artifact in this stage."

// Idle reports whether the stage has nothing for this kind of unit.
func (t *Track) Idle() bool { return t.Skipped == noArtifacts }

// Over reports whether the track needs no more work.
func (t *Track) Over() bool { return t.Finished || t.Skipped != "" }

// Worked reports whether there is anything to revise.
func (t *Track) Worked() bool { return t.Steps > 0 || t.Adopted }

// Changed reports whether the track has source of its own.
func (t *Track) Changed() bool { return !t.Work.Empty() }

// MergesCheckout returns the person's working tree if the track's source has taken that in, and otherwise "".
func (t *Track) MergesCheckout() code.Tree { return t.checkout }

func (t *Track) underWay() bool { return t.Started && !t.Over() }

// Work from before there were units has no gate of its own among theirs.
func (t *Track) awaitsGate() bool { return t.Finished && !t.Approved && t.Name != "" }

func (t *Track) canStart() bool {
	return !t.Started && !t.Over() && !slices.ContainsFunc(t.needs, func(need *Track) bool { return !need.Over() })
}

// missing reports whether the unit was skipped with none of its code merged.
func (t *Track) missing() bool { return t.Skipped != "" && len(t.Merges) == 0 }

// Paths returns the files that the lead may write, those that it owes first.
func (p *TrackPlan) Paths() []string {
	paths := slices.Concat(p.Owed, p.Optional)
	for i, name := range paths {
		paths[i] = p.Dir + "/" + name
	}
	return paths
}

// OwedPaths returns the files that the lead must write.
func (p *TrackPlan) OwedPaths() []string { return p.Paths()[:len(p.Owed)] }

// Contribution is the path of a support's file.
func (t *Track) Contribution(agent string) string { return t.Dir + "/contributions/" + agent + ".md" }

func (t *Track) start(tip code.Tree) {
	t.Started = true
	t.Work = cmp.Or(t.nextStart, code.Change{From: tip, To: tip})
	t.nextStart = code.Change{}
}

func (t *Track) reopen() {
	t.Started = false
	t.Finished = false
	t.Approved = false
	t.IsEdited = false
	t.Skipped = ""
	t.queued = 0
	t.orphaned = false
}

// save takes the source that an agent has left, if it left any.
func (t *Track) save(tree code.Tree) {
	if tree != "" {
		t.Work.To = tree
		t.Saved = tree
	}
}

func (t *Track) accept(a *Accepted) (err error) {
	planning := t.Ensemble.Planning()
	a.ChangesSource = a.Tree != ""
	if !t.Ensemble.Apply(a.Outcome) {
		err = notDue("no %s by %s was due", a.Kind, a.Agent)
	}
	t.Steps++
	t.Taken = append(t.Taken, Taken{a.Kind, a.Agent})
	t.noteReport(a, planning)
	t.noteRevision(a)
	delete(t.tries, a.Agent)
	maps.Copy(t.Files, a.Files)
	t.Edits = append(t.Edits, a.Edits...)
	t.Overruled = append(t.Overruled, a.Overruled...)
	t.PutBack = append(t.PutBack, a.PutBack...)
	t.Dropped = append(t.Dropped, a.Dropped...)
	t.Stranded = append(t.Stranded, a.Stranded...)
	switch a.Kind {
	case topology.Review:
		t.Reviews++
	case topology.Reconsider:
		t.RoundTwo[a.Agent] = a.Report
	case topology.Draft, topology.Revise:
		if !planning {
			t.Attempts++
		}
	}
	if a.Kind.WritesArtifacts() {
		t.acceptEdit(a)
		t.noteWordsForOthers(a)
		t.noteIgnored(a)
	}
	return err
}

// acceptEdit takes a step that has changed the work, which must therefore be checked afresh.
func (t *Track) acceptEdit(a *Accepted) {
	if a.Reads != nil {
		t.Reads = a.Reads
	}
	t.save(a.Tree)
	t.Summary = cmp.Or(a.Report.Summary, t.Summary)
	t.Conflicts = nil
	t.Resolving = false
	t.Acting = ""
	onlyExplains := t.answering && a.Tree == ""
	t.noteExplanation(a.Report.Summary)
	if onlyExplains { // What is known of the source still holds.
		t.sensed = !t.Reports[len(t.Reports)-1].Changed
		return
	}
	t.current = false
	t.tried = nil
	t.forgetChecks()
}

// forgetChecks drops all that was known of the source, which has changed.
func (t *Track) forgetChecks() {
	t.passed = false
	t.passedHooks = false
	t.sensed = false
	t.queued = 0
	t.examined = nil
	t.lint = nil
}

// noteIgnored tells the lead, once, of each ignored file that looks like source. That spends no retry.
func (t *Track) noteIgnored(a *Accepted) {
	var news []string
	for _, file := range a.Ignored {
		if ignored.LooksLikeSource(file) && !slices.Contains(t.Ignored, file) {
			news = append(news, file)
		}
	}
	t.Ignored = slices.DeleteFunc(text.SortedSet(slices.Concat(t.Ignored, a.Ignored)), func(file string) bool {
		return slices.Contains(a.Unignored, file)
	})
	if news != nil && a.Kind != topology.Act {
		t.Ensemble.Repeat(topology.Revise, t.lead, ignored.Feedback(news, t.IgnoredDir()))
	}
}

// IgnoredDir holds the copies of ignored files.
func (t *Track) IgnoredDir() string { return t.Dir + "/ignored" }

// CopyOfIgnored is where the record keeps the text of an ignored file. The suffix keeps the project's own tools off it.
func (t *Track) CopyOfIgnored(file string) string {
	return t.IgnoredDir() + "/" + string([]rune(file)) + ".txt"
}

func (t *Track) sense(s *Sensed) {
	t.sensed = t.sensed || s.Commands
	if s.Commands {
		t.lint = s.Lint
	}
	t.Readings = slices.DeleteFunc(t.Readings, func(old sensor.Reading) bool {
		return slices.ContainsFunc(s.Readings, func(r sensor.Reading) bool { return r.Sensor == old.Sensor && r.Path == old.Path })
	})
	t.Readings = append(t.Readings, s.Readings...)
}
