package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/decision"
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
	// Replans are the other scopes that the work could be given.
	Replans []lifecycle.Replan
	// Leaves is what remains of an archived intent.
	Leaves []string
	// HasCode is true once any has been approved, and HasLanded while any is in the working tree.
	HasCode, HasLanded bool
	// Shipped is the last commit or push.
	Shipped moment
}

func fillNow(v *view, intent *app.Intent, request *http.Request) error {
	v.Name = "now"
	links := linker{intent: intent}
	var files []string
	err := intent.Read(func(r *record.Record) error {
		if v.Work.noteCode(r); v.Archived {
			v.Work.Leaves = status.Leaves(r)
			return nil
		}
		if r.Convened() && v.Stage == "" {
			files, links.source = r.Folder().Artifacts(r.Dir()+"/inception/"+lifecycle.ConveneStage), latestSource(r)
			return nil
		}
		visit, err := r.Visit(v.Stage)
		if err != nil {
			return err
		}
		v.addVisit(r, visit, request.FormValue("units"))
		if links.source = visit.Tip; len(v.Questions) > 0 && visit.Track(v.Questions[0].Unit) != nil && v.WaitingFor == status.ForQuestions {
			files = visit.Track(v.Questions[0].Unit).Paths()
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case v.Gate != nil:
		return v.addGate(intent, request.URL.Query(), links.source)
	}
	v.Documents = links.documents(files, false)
	if v.Status.Status == status.Completed {
		return v.Work.noteShipping(intent)
	}
	return nil
}

func (w *work) noteCode(r *record.Record) {
	w.HasLanded = len(r.Ledger.Landings) > 0
	w.HasCode = w.HasLanded || r.Ledger.Unlanded.To != ""
}

func (w *work) noteShipping(intent *app.Intent) error {
	if !w.HasCode {
		return nil
	}
	entries, err := intent.Entries()
	for _, entry := range entries {
		if isShipping(entry) && momentOf(entry).Note != w.Shipped.Note { // A pull request follows the push of the same commit.
			w.Shipped = momentOf(entry)
		}
	}
	return err
}

// addVisit lists only the units with some activity, if that is set.
func (v *view) addVisit(r *record.Record, visit *history.Visit, activity string) {
	v.Work.Swarm = swarmOf(visit, v.Standing, func(id string) string { return text.Tail(transcriptOf(r.Intent, id), maxPrinted) })
	if slices.ContainsFunc(v.Work.Swarm.Groups, func(g group) bool { return g.Activity == activity }) {
		v.Work.Swarm.Only = activity
	}
	if len(visit.Tracks) == 1 {
		v.Work.Flow = flow(visit.Cast, visit.Tracks[0], v.Standing)
	}
}

// CanGrow reports whether a larger scope would keep the work so far.
func (v *view) CanGrow() bool { return lifecycle.CanGrow(v.Scope) }

// IsAskedAbout reports whether a question about a unit is open.
func (v *view) IsAskedAbout(unit string) bool {
	return slices.ContainsFunc(v.Questions, func(q status.Question) bool { return q.Unit == unit })
}

// OnlyFailures reports whether each open question asks what becomes of work that has failed.
func (v *view) OnlyFailures() bool {
	return !slices.ContainsFunc(v.Questions, func(q status.Question) bool { return q.Topic != decision.Failure })
}

// Moment differs whenever a person is needed for something else, or an artifact has changed, so that an earlier refusal no longer holds.
func (v *view) Moment() string {
	moment := v.State() + " " + v.Stage + " " + v.NeedID()
	if v.Gate != nil {
		moment += " " + v.Gate.Fingerprint
	}
	return moment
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
