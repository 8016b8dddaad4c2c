package gate

import (
	"cmp"
	"slices"

	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/proof"
	"github.com/conductor/conductor/topology"
)

// Proof is a point that came with a command, and what running that has shown.
type Proof struct {
	ID   string `json:"id"`
	Unit string `json:"unit,omitempty"`
	// Agent has raised the point. For the tests of another attempt in a contest, it is such as `attempt-2`.
	Agent string `json:"agent"`
	Text  string `json:"text"`
	Run   string `json:"run"`
	// State is fails, fixed, not-reproduced or did-not-run.
	State topology.ProofState `json:"state"`
	// Stands is true if the proof fails, and the person has not closed its point.
	Stands bool `json:"stands"`
	// Reason says where the point stands, in words.
	Reason string      `json:"reason"`
	Files  []ProofFile `json:"files"`
	// Output is the end of what its latest run that did not pass has printed.
	Output string `json:"output,omitempty"`
	// Dispute is why the lead holds the proof to be wrong.
	Dispute string `json:"dispute,omitempty"`
	// Joined is true if its tests were added to the change.
	Joined bool `json:"joined"`

	shown string
}

// ProofFile is a file of a proof.
type ProofFile struct {
	Path string `json:"path"`
	// Content is all of a new file, or the patch of an existing one.
	Content string `json:"content"`
}

// Shown sets out the proof's command, its files and its output.
func (p Proof) Shown() string { return p.shown }

// Label says in a word or two what has become of the point.
func (p Proof) Label() string {
	switch {
	case p.Stands:
		return "reproduced"
	case p.State == topology.Fails:
		return "overruled"
	case p.State == topology.NotReproduced:
		return "not reproduced"
	case p.State == topology.DidNotRun:
		return "did not run"
	}
	return string(p.State)
}

func proofsOf(t *history.Track) (proofs []Proof) {
	for _, p := range t.Ensemble.Proofs() {
		shown := Proof{
			ID: p.ID, Unit: t.Name, Agent: p.Agent, Text: p.Text, Run: p.Run, State: cmp.Or(p.State, topology.DidNotRun), Stands: p.Stands(),
			Reason: t.StatusOf(p), Files: []ProofFile{}, Output: p.Output, Dispute: p.Dispute, Joined: t.HasJoined(p.ID), shown: proof.Show(p),
		}
		for _, file := range p.Files {
			shown.Files = append(shown.Files, ProofFile{Path: file.Path, Content: proof.Content(file)})
		}
		proofs = append(proofs, shown)
	}
	return proofs
}

func reproducedFirst(a, b Proof) int {
	order := []string{"reproduced", "fixed", "overruled", "did not run", "not reproduced"}
	return slices.Index(order, a.Label()) - slices.Index(order, b.Label())
}

// StandingProofs returns those that fail, and whose points are open.
func (s *Summary) StandingProofs() []Proof {
	return slices.DeleteFunc(slices.Clone(s.Proofs), func(p Proof) bool { return !p.Stands })
}

// Argued returns the dissents that no proof has settled. The others are shown with their proofs.
func (s *Summary) Argued() []topology.Dissent {
	return slices.DeleteFunc(slices.Clone(s.Dissents), func(d topology.Dissent) bool { return d.Proved })
}

// MaintainedPoints counts the argued points that stand. One that several agents have made counts once.
func (s *Summary) MaintainedPoints() int {
	return len(topology.Points(slices.DeleteFunc(s.Argued(), func(d topology.Dissent) bool { return d.Outcome != topology.Maintained })))
}
