package grant

import (
	"cmp"
	"path/filepath"
	"strconv"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// Trial makes a job outside any intent, which checks the working tree as it is. The job numbered 0 runs the setup afresh.
func (g *Grantor) Trial(referee decision.CheckConfig, number int) (*Job, error) {
	repo, err := g.workspace.Open()
	if err != nil {
		return nil, err
	}
	tree, err := repo.Snapshot()
	if err != nil {
		return nil, err
	}
	around, err := g.extrasOf(tree, referee.Copy)
	if err != nil {
		return nil, err
	}
	view, err := g.views.Build(code.At(tree))
	if err != nil {
		return nil, err
	}
	j := g.newJob(view.Source, around)
	j.ID = "trial-" + strconv.Itoa(number)
	j.Stage = "doctor"
	j.Step = wire.CheckStep
	j.Actor = history.CheckActor
	j.Setup = referee.Setup
	j.NoCache = number == 0
	j.FillsCaches = number == 0
	j.Commands = []wire.Command{{Name: "check", Run: referee.Check}}
	return j, nil
}

// TrialCall makes a job outside any intent, in which a harness answers a few words.
// It gets nothing of the project, and so no MCP server, whose program may be there.
func (g *Grantor) TrialCall(choice configs.Choice, number int) *Job {
	j := g.newJob(wire.Source{}, viewExtras{files: &list{}})
	j.ID = "call-" + strconv.Itoa(number)
	j.Stage = "doctor"
	j.Step = "draft"
	j.Agent = "doctor"
	j.Brief = "This is a test of the connection. Use no tool, and answer with the one word OK.\n"
	j.Bare = true
	j.Timeout = min(j.Timeout, 2*time.Minute)
	j.Use(choice)
	return j
}

// Checkout makes a job that runs nothing, for a person to work in its view. That holds some source, and the artifacts.
func (g *Grantor) Checkout(w lifecycle.Workflow, v *history.Visit, trail code.Trail, artifacts []string) (*Job, error) {
	if v.Begun == nil || !v.HasSource() {
		return nil, refusal.New("this gate has no code of its own to try; read its work with %s", next.Diff)
	}
	if err := g.refresh(w, v); err != nil {
		return nil, err
	}
	view, err := g.viewOf(w, v, trail)
	if err != nil {
		return nil, err
	}
	j := g.newJob(view.Source, g.approved.extras)
	j.ID = "try"
	j.Tree = trail.Work.To
	j.Writable = v.MayChange
	j.Reserved = g.reservedPaths(w.Pack.Folder)
	j.Project = wire.Token(cmp.Or(g.settings.Bus.Project, filepath.Base(g.disk.project)))
	j.Setup = w.Referee(g.settings).Setup
	j.addFiles(w.Folder, artifacts)
	return j, nil
}

// CheckOf makes a job outside the agenda, which runs an intent's check on some source. v is a visit that has written code.
func (g *Grantor) CheckOf(w lifecycle.Workflow, v *history.Visit, tree code.Tree) (*Job, error) {
	if err := g.refresh(w, v); err != nil {
		return nil, err
	}
	view, err := g.viewOf(w, v, code.At(tree))
	if err != nil {
		return nil, err
	}
	referee := w.Referee(g.settings)
	j := g.newJob(view.Source, g.approved.extras)
	j.ID = "push"
	j.Stage = v.Stage
	j.Step = wire.CheckStep
	j.Actor = history.CheckActor
	j.Setup = referee.Setup
	j.SecretEnv = pull.TokenVariables
	j.Commands = []wire.Command{{Name: "check", Run: referee.Check, Again: true}}
	return j, nil
}
