package status

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/topology"
)

// Gate is all that a person should know before deciding.
type Gate struct {
	ID        string             `json:"id"`
	Stage     string             `json:"stage"`
	Bolt      string             `json:"bolt"`
	Options   []string           `json:"options"`
	Artifacts []string           `json:"artifacts"`
	Dissents  []topology.Dissent `json:"dissents"`
	Review    *Review            `json:"review"`
	Dropped   []string           `json:"dropped"`

	Summary   string               `json:"summary,omitempty"`
	Units     []Unit               `json:"units,omitempty"`
	Unasked   []Unasked            `json:"unasked,omitempty"`
	Sensors   []sensor.Reading     `json:"sensors,omitempty"`
	Learnings []learning.Candidate `json:"learnings,omitempty"`
	// Notes are whatever else deserves a look.
	Notes []string     `json:"notes,omitempty"`
	Cost  history.Cost `json:"cost"`
}

// Review is the worst verdict of the units, with the findings of all.
type Review struct {
	Verdict  string   `json:"verdict"`
	Findings []string `json:"findings"`
}

// Unasked is an agent's question that no person answered.
type Unasked struct {
	Unit    string `json:"unit,omitempty"`
	Agent   string `json:"agent"`
	Text    string `json:"text"`
	Assumed string `json:"assumed,omitempty"`
}

// GateID names one opening of one gate.
func GateID(r *record.Record, stage string) string {
	return fmt.Sprintf("%s-%d-%s", stage, r.Ledger.Stage(stage).Openings, text.Digest(r.Ledger.UUID, r.ID())[:4])
}

// GateOf describes a stage's work, whether or not its gate is open.
func GateOf(r *record.Record, row state.Row, v *history.Visit) *Gate {
	logged, bolt := r.Ledger.Stage(row.Slug), cmp.Or(v.Gate, &history.Opened{}).Bolt
	g := &Gate{
		ID: GateID(r, row.Slug), Stage: row.Slug, Bolt: bolt, Options: gate.Options(row.Phase, logged.Rejections[bolt]),
		Artifacts: []string{}, Dissents: []topology.Dissent{}, Dropped: []string{}, Learnings: v.Learnings, Cost: logged.Cost,
	}
	if v.Begun == nil {
		g.addFound(r, row)
	} else if v.Bolts() && len(v.Tracks) == 1 {
		g.Bolt = v.Tracks[0].Name
	}
	var changed []string
	now := Fingerprints{Record: r}
	for _, t := range v.Covered(bolt) {
		if g.addTrack(r, v, t); t.Skipped == "" {
			changed = append(changed, now.Changed(t.Reads)...)
		}
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(changed))) {
		g.Notes = append(g.Notes, file+" has changed since this work was made from it. Reject the work to have it brought into line.")
	}
	slices.SortStableFunc(g.Dissents, func(a, b topology.Dissent) int {
		order := []topology.Fate{topology.Maintained, topology.Withdrawn, topology.Ruled, topology.Accepted}
		return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome)
	})
	calm := slices.DeleteFunc(slices.Clone(g.Units), Unit.troubled)
	g.Units = append(slices.DeleteFunc(g.Units, func(u Unit) bool { return !u.troubled() }), calm...)
	g.Dropped = append([]string{}, slices.Compact(slices.Sorted(slices.Values(g.Dropped)))...)
	if slices.ContainsFunc(g.Units, func(u Unit) bool { return u.Diffstat != "" && u.Check == "" }) {
		g.Notes = append(g.Notes, "No check ran on this code. Set check in "+configs.FileName+" to have one.")
	}
	if v.Unchecked {
		g.Notes = append(g.Notes, "Your commits on the intent's branch are part of this work, and no check has passed with them.")
	}
	if gate.AnnouncesAsIs(row.Phase, logged.Rejections[bolt]) {
		g.Notes = append(g.Notes, "After one more rejection, this gate will offer Accept as-is.")
	}
	return g
}

func (g *Gate) addTrack(r *record.Record, v *history.Visit, t *history.Track) {
	g.addArtifacts(r, t)
	g.Dissents, g.Dropped = append(g.Dissents, v.Dissents(t)...), append(g.Dropped, t.Dropped...)
	if t.Adopted && len(v.Dissents(t)) == 0 {
		g.addObjections(r, t.Dir)
	}
	if t.Name != "" || len(t.Merges) > 0 {
		g.Units = append(g.Units, unitOf(t))
	}
	if len(v.Tracks) == 1 || g.Bolt != "" {
		g.Summary = t.Summary
	}
	for _, q := range t.Ensemble.Unasked() {
		g.Unasked = append(g.Unasked, Unasked{t.Name, q.Agent, q.Text, q.Assumed})
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(t.Contested))) {
		g.Notes = append(g.Notes, "Two changes to "+file+" could not be merged, and a lead has chosen between them.")
	}
	g.Sensors = append(g.Sensors, t.Readings...)
	if review, _ := t.Ensemble.Review(); review != nil && t.Skipped == "" {
		prefix := ""
		if len(v.Tracks) > 1 && g.Bolt == "" {
			prefix = t.Name + ": "
		}
		g.addReview(review.Verdict, prefix, review.Findings)
	}
}

func (g *Gate) addArtifacts(r *record.Record, t *history.Track) {
	for i, file := range t.Paths() {
		content, exists := r.Read(file)
		known, written := t.Files[file]
		switch {
		case exists && written && !edits.Same(known, content):
			g.Notes = append(g.Notes, file+" was changed by hand after the agents' last step, so no review has seen that change.")
		case !exists && i < len(t.Owed) && t.Skipped == "":
			g.Notes = append(g.Notes, file+" was promised, and does not exist.")
		}
		if exists {
			g.Artifacts = append(g.Artifacts, file)
		}
	}
}

func (g *Gate) addReview(verdict, prefix string, findings []string) {
	if verdict == "" {
		return
	}
	if g.Review = cmp.Or(g.Review, &Review{verdict, []string{}}); verdict == topology.NotReady {
		g.Review.Verdict = verdict
	}
	for _, finding := range findings {
		g.Review.Findings = append(g.Review.Findings, prefix+finding)
	}
}

// addFound describes a gate that the original opened, from the files alone.
func (g *Gate) addFound(r *record.Record, row state.Row) {
	g.Artifacts = append(g.Artifacts, r.StageArtifacts(row)...)
	for _, file := range g.Artifacts {
		content, _ := r.Read(file)
		g.addReview(edits.Verdict(content), "", nil)
	}
	g.addObjections(r, r.StageDir(row, ""))
}

// addObjections keeps the original's dissents in sight, though it recorded no outcome for them.
func (g *Gate) addObjections(r *record.Record, dir string) {
	for _, file := range r.Documents(dir + "/contributions") {
		content, _ := r.Read(file)
		agent := strings.TrimSuffix(path.Base(file), ".md")
		for i, position := range contributions.Parse([]byte(content)).Positions {
			if position.Stance == contributions.Object {
				g.Dissents = append(g.Dissents, topology.Dissent{
					ID: fmt.Sprintf("%s-%d", agent, i+1), Agent: agent, Text: position.Text,
					Outcome: topology.Maintained, Reason: "The record does not say what became of it.",
				})
			}
		}
	}
}
