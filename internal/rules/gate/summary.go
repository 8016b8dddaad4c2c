package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

// Summary is all that a person should know before deciding.
type Summary struct {
	// ID is new each time that a gate opens. `--gate` takes it.
	ID    string `json:"id"`
	Stage string `json:"stage"`
	// Bolt is the unit, at a gate of one Bolt alone.
	Bolt string `json:"bolt"`
	// Options are the decisions on offer.
	Options   []string `json:"options"`
	Artifacts []string `json:"artifacts"`
	// Dissents are all objections, each in its own words.
	Dissents []topology.Dissent `json:"dissents"`
	// Review is the worst verdict of the gate's units, or null.
	Review *Review `json:"review"`
	// Dropped are files that agents changed, and were not allowed to.
	Dropped []string `json:"dropped"`

	// Proofs are the points that came with a command. Those that fail are first.
	Proofs []Proof `json:"proofs"`
	// Attempts are those of each unit's contest.
	Attempts []Attempt `json:"attempts"`
	// Evidence is what running code has found out, for each unit with changed source.
	Evidence []evidence.Evidence `json:"evidence"`
	// Summary is what the stage has made, and its last change, in the lead's own words.
	Summary string `json:"summary,omitempty"`
	// Summaries are what each step said, each unit's in order.
	Summaries []StepSummary `json:"summaries"`
	// Changes are the files of the source that the work changes, new ones first.
	Changes []Change `json:"changes"`
	// Requested is what the person has asked for, if they sent this work back at their last decision.
	Requested *history.ChangeRequest `json:"requested,omitempty"`
	// Asked is what the person has asked the lead at this gate.
	Asked []history.Exchange `json:"asked"`

	// Commits are those that the work becomes once it is shipped.
	Commits []shipping.Commit `json:"commits,omitempty"`
	// Replies are those that will be posted on its pull request.
	Replies []shipping.Reply `json:"replies,omitempty"`

	Units []Unit `json:"units,omitempty"`
	// Unasked are the questions that agents had while nobody could be asked.
	Unasked []Unasked        `json:"unasked,omitempty"`
	Sensors []sensor.Reading `json:"sensors,omitempty"`
	// Learnings are rules that `--keep` can add to the project's.
	Learnings []learning.Candidate `json:"learnings,omitempty"`
	// Fingerprint changes with the text of any artifact.
	Fingerprint string `json:"fingerprint"`
	// Ignored are new files, or folders of them, that an ignore rule keeps out of the code.
	Ignored []string `json:"ignored,omitempty"`
	// Fallbacks are the steps that another harness has done than the agent's own.
	Fallbacks []history.StoodIn `json:"fallbacks,omitempty"`
	// RefusedHosts are those that a step or a check has asked for, and that the sandbox has refused. A port of the machine is `localhost:PORT`.
	RefusedHosts []string `json:"refused_hosts,omitempty"`
	// Notes are whatever else deserves a look.
	Notes []string     `json:"notes,omitempty"`
	Cost  history.Cost `json:"cost"`
}

// Review is the worst verdict of the units, with the findings of all.
type Review struct {
	// Verdict is READY or NOT-READY.
	Verdict  string   `json:"verdict"`
	Findings []string `json:"findings"`
	// Opinions are the findings that no run of a proof has settled.
	Opinions []string `json:"opinions"`
}

// RestsOnProofs reports whether the review says NOT-READY only for findings whose proofs have run.
func (r *Review) RestsOnProofs() bool {
	return r.Verdict == topology.NotReady && len(r.Findings) > 0 && len(r.Opinions) == 0
}

// Unasked is an agent's question that no person answered.
type Unasked struct {
	Unit    string `json:"unit,omitempty"`
	Agent   string `json:"agent"`
	Text    string `json:"text"`
	Assumed string `json:"assumed,omitempty"`
	// Same are the questions of others that make this point.
	Same []Unasked `json:"same,omitempty"`
}

func unaskedOf(unit string, q topology.Question) Unasked {
	u := Unasked{Unit: unit, Agent: q.Agent, Text: q.Text, Assumed: q.Assumed}
	for _, other := range q.Same {
		u.Same = append(u.Same, unaskedOf(unit, other))
	}
	return u
}

var mostUrgentFirst = []topology.Fate{topology.Maintained, topology.Withdrawn, topology.Ruled, topology.Accepted, topology.Refuted}

// Summary describes the work that the gate covers.
func (g Gate) Summary() *Summary {
	v := g.visit
	s := &Summary{
		ID: g.ID(), Stage: g.row.Slug, Bolt: g.bolt, Options: g.Options(), Learnings: g.learnings(), Requested: v.Request(), Cost: g.stageLedger().Cost,
		Artifacts: []string{}, Dissents: []topology.Dissent{}, RefusedHosts: v.Refused, Proofs: []Proof{}, Attempts: []Attempt{},
		Evidence: []evidence.Evidence{}, Summaries: []StepSummary{}, Changes: []Change{}, Asked: append([]history.Exchange{}, v.Asked()...),
	}
	if v.Begun == nil {
		s.addFound(g)
	} else if v.Bolts() && len(v.Tracks) == 1 {
		s.Bolt = v.Tracks[0].Name
	}
	for _, t := range g.coveredTracks() {
		s.addTrack(g, t)
	}
	slices.SortStableFunc(s.Dissents, func(a, b topology.Dissent) int {
		return slices.Index(mostUrgentFirst, a.Outcome) - slices.Index(mostUrgentFirst, b.Outcome)
	})
	slices.SortStableFunc(s.Proofs, reproducedFirst)
	s.Commits = shipping.Waiting(v, g.record.Plan.Request())
	s.Replies = shipping.Replies(v)
	s.Units = troubledFirst(s.Units)
	slices.SortStableFunc(s.Evidence, func(a, b evidence.Evidence) int { return min(b.Warnings(), 1) - min(a.Warnings(), 1) })
	slices.SortStableFunc(s.Changes, newFirst)
	s.Dropped = append([]string{}, text.SortedSet(s.Dropped)...)
	s.Notes = slices.Concat(s.Notes, notesOnFallbacks(s.Fallbacks), g.notes(s.Units))
	for i, note := range s.Notes {
		s.Notes[i] = hint.For(g.record.ID(), note)
	}
	var texts []string
	for _, file := range s.Artifacts {
		texts = append(texts, file, g.record.Text(file))
	}
	s.Fingerprint = text.Digest(texts...)
	return s
}

func (s *Summary) addTrack(g Gate, t *history.Track) {
	s.addArtifacts(g.record.Folder, t)
	dissents := g.visit.Dissents(t)
	s.Dissents = append(s.Dissents, dissents...)
	s.Proofs = append(s.Proofs, proofsOf(t)...)
	s.Attempts = append(s.Attempts, attemptsOf(g.visit, t)...)
	if t.Adopted && len(dissents) == 0 {
		s.addObjections(g.record.Folder, t.Dir)
	}
	if t.Name != "" || len(t.Merges) > 0 {
		s.Units = append(s.Units, UnitOf(g.visit, t))
	}
	prefix := t.Name + ": "
	if len(g.coveredTracks()) == 1 {
		s.Summary = headline(t)
		prefix = ""
	}
	s.Summaries, s.Changes = append(s.Summaries, summariesOf(t)...), append(s.Changes, changesOf(t)...)
	s.Notes = append(s.Notes, slices.Concat(notesOnRevision(t), notesOnSource(t))...)
	for _, q := range t.Ensemble.Unasked() {
		s.Unasked = append(s.Unasked, unaskedOf(t.Name, q))
	}
	for _, file := range text.SortedSet(t.Contested) {
		s.Notes = append(s.Notes, "Two changes to "+file+" could not be merged, and a lead has chosen between them.")
	}
	if last := len(t.Merges) - 1; last >= 0 && t.Merges[last].LeftOn != "" {
		s.Notes = append(s.Notes, "Your commits on "+t.Merges[last].LeftOn+" are not part of this work. They stay on that branch.")
	}
	s.Dropped = append(s.Dropped, t.Dropped...)
	s.Fallbacks = append(s.Fallbacks, t.StoodIn...)
	s.addIgnored(g.record.Folder, t)
	s.Sensors = append(s.Sensors, g.visit.Advice(t)...)
	if found := g.visit.Evidence(t); found != nil {
		s.Evidence = append(s.Evidence, *found)
	}
	if review, _ := t.Ensemble.Review(); review != nil && t.Skipped == "" {
		s.addReview(review.Verdict, prefix, review.Findings, t.Ensemble.Opinions())
	}
}

// HasEvidence reports whether a unit's source was examined. The evidence then says all that its changed tests would.
func (s *Summary) HasEvidence(unit string) bool {
	return slices.ContainsFunc(s.Evidence, func(e evidence.Evidence) bool { return e.Unit == unit })
}

// Warnings counts the findings of the evidence that the person should weigh.
func (s *Summary) Warnings() (count int) {
	for _, e := range s.Evidence {
		count += e.Warnings()
	}
	return count
}

func (s *Summary) addIgnored(folder layout.Folder, t *history.Track) {
	var others []string
	for _, file := range t.Ignored {
		if kept := t.CopyOfIgnored(file); folder.Exists(kept) {
			s.Notes = append(s.Notes, file+" looks like source, but an ignore rule matches it, so it will not land. Its text is in "+kept+".")
		} else {
			others = append(others, file)
		}
	}
	if others != nil {
		s.Notes = append(s.Notes, "An ignore rule keeps these new files from landing: "+text.List(others)+".")
	}
	s.Ignored = text.SortedSet(append(s.Ignored, t.Ignored...))
}

func (s *Summary) addArtifacts(folder layout.Folder, t *history.Track) {
	for i, file := range t.Paths() {
		content, exists := folder.Read(file)
		known, written := t.Files[file]
		switch {
		case exists && written && !edits.Same(known, content):
			s.Notes = append(s.Notes, file+" was changed by hand after the agents' last step, so no review has seen that change.")
		case !exists && i < len(t.Owed) && t.Skipped == "":
			s.Notes = append(s.Notes, file+" was promised, and does not exist.")
		}
		if exists && path.Base(file) == swarm.GraphArtifact+".md" {
			if err := swarm.CheckKeys([]byte(content)); err != nil {
				s.Notes = append(s.Notes, file+": "+err.Error()+".")
			}
		}
		if exists {
			s.Artifacts = append(s.Artifacts, file)
		}
	}
}

func (s *Summary) addReview(verdict, prefix string, findings, opinions []string) {
	if verdict == "" {
		return
	}
	if s.Review == nil {
		s.Review = &Review{Verdict: verdict, Findings: []string{}, Opinions: []string{}}
	}
	if verdict == topology.NotReady {
		s.Review.Verdict = verdict
	}
	for _, finding := range findings {
		s.Review.Findings = append(s.Review.Findings, prefix+finding)
	}
	for _, opinion := range opinions {
		s.Review.Opinions = append(s.Review.Opinions, prefix+opinion)
	}
}

// addFound describes a gate that the original opened, from the files alone.
func (s *Summary) addFound(g Gate) {
	s.Artifacts = append(s.Artifacts, g.record.StageArtifacts(g.record.Plan, g.row)...)
	for _, file := range s.Artifacts {
		s.addReview(edits.Verdict(g.record.Text(file)), "", nil, nil)
	}
	s.addObjections(g.record.Folder, g.record.StageDir(g.row, ""))
}

// addObjections keeps the original's dissents in sight, though it recorded no outcome for them.
func (s *Summary) addObjections(folder layout.Folder, dir string) {
	for _, file := range folder.Documents(dir + "/contributions") {
		agent := strings.TrimSuffix(path.Base(file), ".md")
		for i, position := range contributions.Parse([]byte(folder.Text(file))).Positions {
			if position.Stance == contributions.Object {
				s.Dissents = append(s.Dissents, topology.Dissent{
					ID: fmt.Sprintf("%s-%d", agent, i+1), Agent: agent, Text: position.Text,
					Outcome: topology.Maintained, Reason: "The record does not say what became of it.",
				})
			}
		}
	}
}
