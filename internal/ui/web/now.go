package web

import (
	"html/template"
	"net/http"
	"slices"

	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/ui/diagram"
	"github.com/conductor/conductor/topology"
)

// A stepCard is one step in the picture of a stage's topology.
type stepCard struct {
	history.Taken
	// State is done, working, due or later.
	State string
	Live  live.Delegation
}

// Sees says in words what a step is granted beyond the source and the approved work.
func (s stepCard) Sees() string {
	switch s.Kind {
	case topology.Draft:
		return "source and approved work"
	case topology.Contribute:
		return "the draft, and no sibling's work"
	case topology.Integrate:
		return "the draft and all contributions"
	case topology.Reconsider:
		return "the revised draft and all positions"
	case topology.Collate:
		return "the draft and the supports' questions"
	case topology.Link:
		return "all upstream work"
	}
	return "the artifacts"
}

func fillNow(v *view, e *engine.Engine, _ *http.Request) error {
	board, driven := live.Read(e.Intent)
	v.Name = "now"
	v.Driven = driven
	v.Running = board.Delegations
	v.Graph = unitGraph(v.Units)
	if v.Gate != nil {
		v.addChanges(e)
	}
	return e.Read(func(r *record.Record) error {
		if v.Gate != nil {
			v.Documents = documents(r, v.Gate.Artifacts)
		}
		visit, err := r.Visit(v.Stage)
		if err != nil {
			return err
		}
		if len(visit.Tracks) == 1 {
			v.Flow = flow(visit.Cast, visit.Tracks[0], board.Delegations)
		}
		if len(v.Questions) > 0 {
			if asking := visit.Track(v.Questions[0].Unit); asking != nil {
				v.Documents = documents(r, asking.Paths())
			}
		}
		return nil
	})
}

// addChanges shows what the open gate would change.
func (v *view) addChanges(e *engine.Engine) {
	diff, err := e.Diff(engine.Part{})
	v.Code = patches(diff.Code)
	if diff.Revised {
		v.Changes = patches(diff.Artifacts)
	}
	if err != nil {
		v.Gate.Notes = append(v.Gate.Notes, "The changes cannot be shown: "+err.Error())
	}
}

// flow lays a track's steps out in rounds: those taken, those due, and those that its topology still holds.
func flow(cast topology.Stage, t *history.Track, running []live.Delegation) (rounds [][]stepCard) {
	placed := map[history.Taken]bool{}
	add := func(s stepCard) {
		placed[s.Taken] = true
		if last := len(rounds) - 1; last >= 0 && rounds[last][0].Kind == s.Kind && !s.Kind.WritesArtifacts() {
			rounds[last] = append(rounds[last], s)
		} else {
			rounds = append(rounds, []stepCard{s})
		}
	}
	for _, taken := range t.Taken {
		add(stepCard{Taken: taken, State: "done"})
	}
	for _, step := range t.Ensemble.Steps() {
		due := stepCard{Taken: history.Taken{Kind: step.Kind, Agent: step.Agent}, State: "due"}
		if at := slices.IndexFunc(running, func(d live.Delegation) bool { return d.Actor == step.Agent }); at >= 0 {
			due.Live = running[at]
		}
		if due.Live.Worker != "" {
			due.State = "working"
		}
		add(due)
	}
	if t.Adopted || t.Over() {
		return rounds
	}
	for _, step := range history.StepsWithoutDissent(cast) {
		if later := (history.Taken{Kind: step.Kind, Agent: step.Agent}); !placed[later] {
			add(stepCard{Taken: later, State: "later"})
		}
	}
	return rounds
}

// maxDrawn is the most units whose arrows can still be followed by eye.
const maxDrawn = 24

// Levels groups the units of a large graph by their depth in it.
func (v *view) Levels() (levels [][]status.Unit) {
	if len(v.Units) <= maxDrawn {
		return nil
	}
	for _, u := range v.Units {
		for len(levels) < u.Level {
			levels = append(levels, nil)
		}
		levels[u.Level-1] = append(levels[u.Level-1], u)
	}
	return levels
}

func unitGraph(units []status.Unit) template.HTML {
	if len(units) < 2 || len(units) > maxDrawn {
		return ""
	}
	g := diagram.Graph{Sideways: true}
	for _, u := range units {
		n := g.Node(u.Name)
		n.Label, n.Class = u.Name+"\n"+u.State, u.State
		for _, dependency := range u.DependsOn {
			g.Link(g.Node(dependency), n, "")
		}
	}
	return template.HTML(g.SVG()) //nolint:gosec // The diagram escapes its words.
}
