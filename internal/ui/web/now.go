package web

import (
	"cmp"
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

// A seat is one step in the picture of a stage's topology.
type seat struct {
	history.Taken
	// State is done, working, due or later.
	State string
	Live  live.Delegation
}

// Sight says in words what a step is granted beyond the source and the approved work.
func (s seat) Sight() string {
	return cmp.Or(map[topology.Kind]string{
		topology.Draft: "source and approved work", topology.Contribute: "the draft, and no sibling's work",
		topology.Integrate: "the draft and all contributions", topology.Reconsider: "the revised draft and all positions",
		topology.Link: "all upstream work",
	}[s.Kind], "the artifacts")
}

func fillNow(v *view, e *engine.Engine, _ *http.Request) error {
	board, driven := live.Read(e.Intent)
	v.Name, v.Driven, v.Running, v.Graph = "now", driven, board.Delegations, unitGraph(v.Units)
	if v.Gate != nil {
		diff, err := e.Diff()
		if v.Code = patches(diff.Code); diff.Revised {
			v.Changes = patches(diff.Artifacts)
		}
		if err != nil {
			v.Gate.Notes = append(v.Gate.Notes, "The changes cannot be shown: "+err.Error())
		}
	}
	return e.Read(func(r *record.Record) error {
		if v.Gate != nil {
			v.Documents = documents(r, v.Gate.Artifacts)
		}
		visit, err := r.Visit(v.Stage)
		if err == nil && len(visit.Tracks) == 1 {
			v.Flow = flow(visit.Cast, visit.Tracks[0], board.Delegations)
		}
		if err == nil && len(v.Questions) > 0 && visit.Track(v.Questions[0].Unit) != nil {
			v.Documents = documents(r, visit.Track(v.Questions[0].Unit).Paths())
		}
		return err
	})
}

// flow lays a track's steps out in rounds: those taken, those due, and those that its topology still holds.
func flow(cast topology.Stage, t *history.Track, running []live.Delegation) (rounds [][]seat) {
	placed := map[history.Taken]bool{}
	add := func(s seat) {
		placed[s.Taken] = true
		if last := len(rounds) - 1; last >= 0 && rounds[last][0].Kind == s.Kind && !s.Kind.WritesArtifacts() {
			rounds[last] = append(rounds[last], s)
		} else {
			rounds = append(rounds, []seat{s})
		}
	}
	for _, taken := range t.Taken {
		add(seat{Taken: taken, State: "done"})
	}
	for _, step := range t.Ensemble.Steps() {
		due := seat{Taken: history.Taken{Kind: step.Kind, Agent: step.Agent}, State: "due"}
		if at := slices.IndexFunc(running, func(d live.Delegation) bool { return d.Actor == step.Agent }); at >= 0 {
			if due.Live = running[at]; due.Live.Worker != "" {
				due.State = "working"
			}
		}
		add(due)
	}
	for _, step := range history.StepsWithoutDissent(cast) {
		if later := (history.Taken{Kind: step.Kind, Agent: step.Agent}); !placed[later] && !t.Adopted && !t.Over() {
			add(seat{Taken: later, State: "later"})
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
