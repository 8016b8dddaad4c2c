package engine

import (
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// InMemory returns an engine for an intent that is never written, for [Engine.Plan] and [Engine.Preview].
func InMemory(project string, settings configs.Settings, request Request) (e *Engine, why string, err error) {
	p, chosen, err := choose(project, settings, request)
	if err != nil {
		return nil, "", err
	}
	e, err = inMemory(project, settings, p, request, chosen)
	return e, chosen.String(), err
}

func inMemory(project string, settings configs.Settings, p *pack.Pack, request Request, chosen lifecycle.Choice) (*Engine, error) {
	plan, err := state.New(request.Text, chosen.Rows(p))
	if err != nil {
		return nil, err
	}
	plan.Set("Depth", chosen.Depth)
	r := record.InMemory(record.NewIntent(project, record.ActiveSpace(project), "new-intent"), plan)
	if r.Ledger.Repos.Members, err = workspace.LikelyMembers(project, request.ReposUnder(settings)); err != nil {
		return nil, err
	}
	attempts, err := lifecycle.Workflow{Snapshot: r.Snapshot(), Pack: p}.SetAttempts(request.Attempts)
	if err != nil {
		return nil, err
	}
	attempts.EditPlan(plan)
	return newEngine(r, settings, p, &workspace.Opener{Project: project}), nil
}

// Heed takes those of some newer settings that bear on what is shown.
func (e *Engine) Heed(settings configs.Settings) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.settings.Budget, e.settings.Land = settings.Budget, settings.Land
}

// Plan lists the stages that are left.
func (e *Engine) Plan() ([]lifecycle.Planned, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.workflow().Ahead()
}

// Replans lists the other scopes that the intent could be given. The pack must be loaded.
func (e *Engine) Replans() []lifecycle.Replan {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.workflow().Replans()
}

// Preview returns an agent's first step in a stage, as it would be granted with the record as it stands.
func (e *Engine) Preview(slug, agent string) (*grant.Job, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.grantor.Preview(e.workflow(), slug, agent)
}

// Diff is what the open gate would change, as two patches.
type Diff struct {
	// Artifacts are compared with what the person last saw.
	Artifacts string
	Code      code.Patch
	// Revised is true if the person has seen an earlier revision, and HasRevision if the lead has made one at all.
	Revised, HasRevision bool
}

// Patch is all of the changes as one patch, with the code first.
func (d Diff) Patch() string {
	if d.Code.Text == "" {
		return d.Artifacts
	}
	return d.Code.Text + "\n" + d.Artifacts
}

// Part narrows a diff to one unit, or to the last revision.
type Part struct {
	Unit         string
	LastRevision bool
	// Attempt, if it is set, asks for that attempt of a contest in place of the work.
	Attempt int
}

// Diff describes the open gate's changes.
func (e *Engine) Diff(part Part) (diff Diff, err error) {
	err = e.readGate(part.Unit, func(g gate.Gate, v *history.Visit) (err error) {
		if part.Attempt != 0 {
			_, attempt, err := g.Attempt(part.Attempt)
			if err == nil {
				diff.Artifacts = gate.ArtifactsOf(attempt)
				diff.Code, err = e.intentRepo(v).DiffOfAttempt(attempt)
			}
			return err
		}
		diff.Artifacts, diff.Revised = g.Diff()
		diff.HasRevision = diff.Revised || g.Revised()
		if part.LastRevision && !diff.Revised {
			diff.Artifacts = "" // The record compares artifacts only from gate to gate.
		} else if !part.LastRevision && part.Unit != "" {
			diff.Artifacts = g.Artifacts()
		}
		if part == (Part{}) {
			diff.Code, err = e.intentRepo(v).Diff()
		} else {
			diff.Code, err = e.intentRepo(v).DiffOf(g.Merges(part.LastRevision))
		}
		return err
	})
	return diff, err
}

// DiffOfStage is the patch of what a stage's last visit has changed in the source.
func (e *Engine) DiffOfStage(slug string) (patch code.Patch, err error) {
	err = e.Read(func(r *record.Record) error {
		row, _ := r.State.Row(slug)
		v, err := r.Visit(slug)
		if err == nil {
			patch, err = e.intentRepo(v).DiffOf(gate.Of(r.Snapshot(), row, v).For("").Merges(false))
		}
		return err
	})
	return patch, err
}

// SourceFile reads a file of a tree.
func (e *Engine) SourceFile(tree code.Tree, file string) (content string, exists bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.intentRepo(nil).Read(tree, file)
}

// Outlook says what each decision on the open gate would do.
func (e *Engine) Outlook(d Decision) (outlook gate.Outlook, err error) {
	err = e.readGate("", func(g gate.Gate, v *history.Visit) error {
		outlook = g.Outlook(d.Feedback, d.Units, e.landsInWorkingTree(v))
		return nil
	})
	return outlook, err
}

// PlacedComments follows the comments of the last request for changes into the work at the open gate.
func (e *Engine) PlacedComments() (placed []gate.Placed, err error) {
	err = e.readGate("", func(g gate.Gate, v *history.Visit) error {
		placed = g.Placed(e.intentRepo(v).Read)
		return nil
	})
	return placed, err
}

// Checkout returns a job that runs nothing, whose view holds the open gate's work, or one unit's as it was merged.
// What the view is made of is kept in a folder of the caller's, so that a conductor at work is not disturbed.
func (e *Engine) Checkout(unit, viewsDir string) (job *grant.Job, err error) {
	err = e.readGate(unit, func(g gate.Gate, v *history.Visit) (err error) {
		lends := e.grantor.Lends
		e.grantor.Close()
		e.grantor = grant.New(e.workspace, viewsDir, e.settings, e.record.AwaitDocuments)
		e.grantor.Lends = lends
		job, err = e.grantor.Checkout(e.workflow(), v, g.Source(unit != ""), g.Summary().Artifacts)
		return err
	})
	return job, err
}

// readGate calls look with the open gate, as far as it covers a unit.
func (e *Engine) readGate(unit string, look func(gate.Gate, *history.Visit) error) error {
	return e.Read(func(r *record.Record) error {
		row, _ := r.State.Current()
		v, err := r.Visit(row.Slug)
		if err != nil {
			return err
		}
		g := gate.Of(r.Snapshot(), row, v)
		if !g.IsOpen() {
			return refusal.New("no gate is open; %s says what the workflow waits for", next.Status)
		}
		if g, err = g.Narrow(unit); err != nil {
			return err
		}
		return look(g, v)
	})
}
