package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

// A stepCard is one step in the picture of a stage's topology.
type stepCard struct {
	history.Taken
	// State is done, later, or the activity of a step that is due.
	State, Why string
	Live       live.Delegation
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

// work is what the stage under way is doing.
type work struct {
	Flow  [][]stepCard
	Swarm *swarm
	// Scopes are those that the work could be given.
	Scopes []string
	// Leaves is what remains of an archived intent. HasCode is true once any has been approved.
	Leaves  []string
	HasCode bool
}

func fillNow(v *view, intent *app.Intent, request *http.Request) error {
	v.Name = "now"
	if v.Gate != nil {
		v.Diff = diffOfGate(intent, request, v.Gate.ID)
		if lifecycle.CanGrow(v.Scope) {
			v.Work.Scopes = intent.Scopes()
		}
	}
	return intent.Read(func(r *record.Record) error {
		v.Work.HasCode = hasCode(r)
		if v.Archived {
			v.Work.Leaves = status.Leaves(r)
			return nil
		}
		if r.Convened() && v.Stage == "" {
			v.Documents = documents(r, r.Folder().Artifacts(r.Dir()+"/inception/"+lifecycle.ConveneStage))
		}
		visit, err := r.Visit(v.Stage)
		if err == nil {
			v.addVisit(r, visit)
		}
		return err
	})
}

func (v *view) addVisit(r *record.Record, visit *history.Visit) {
	v.Work.Swarm = swarmOf(visit, v.Standing, func(id string) string { return transcriptTail(r.Intent, id) })
	if len(visit.Tracks) == 1 {
		v.Work.Flow = flow(visit.Cast, visit.Tracks[0], v.Standing)
	}
	if v.Gate != nil {
		v.Documents = documents(r, v.Gate.Artifacts)
	} else if len(v.Questions) > 0 && visit.Track(v.Questions[0].Unit) != nil {
		v.Documents = documents(r, visit.Track(v.Questions[0].Unit).Paths())
	}
}

// Others are the jobs that the picture of the topology does not show, such as checks.
func (v *view) Others() []live.Delegation {
	return slices.DeleteFunc(slices.Clone(v.Running), func(d live.Delegation) bool { return v.Work.Flow != nil && !strings.HasPrefix(d.Actor, "(") })
}

// Assumptions counts those of the open questions.
func (v *view) Assumptions() int { return status.Assumptions(v.Questions) }

// flow lays a track's steps out in rounds: those taken, those due, and those that its topology still holds.
func flow(cast topology.Stage, t *history.Track, now status.Standing) (rounds [][]stepCard) {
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
		due := stepCard{Taken: history.Taken{Kind: step.Kind, Agent: step.Agent}}
		if at := slices.IndexFunc(now.Running, func(d live.Delegation) bool { return d.Actor == step.Agent }); at >= 0 {
			due.Live = now.Running[at]
		}
		doing := now.OfStep(due.Live)
		if due.Live.ID == "" && doing.Activity == status.Queued { // A check, or an answer, comes first.
			doing = status.Doing{Activity: "later"}
		}
		due.State, due.Why = doing.Activity, doing.Why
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
