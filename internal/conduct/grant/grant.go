// Package grant turns a move into a delegation that holds exactly what its topology grants. It writes nothing.
package grant

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/viewsource"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

// Grantor makes the jobs of one intent. It is not safe for concurrent use.
type Grantor struct {
	// Lends, if set, reports whether every worker can show the project's own files in a view, so that copy needs no copies.
	Lends func() bool

	settings  configs.Settings
	workspace *workspace.Opener
	disk      *disk
	// views builds the source of views, below viewsDir. It is nil until a job has source.
	views    *viewsource.Builder
	viewsDir string
	approved *approvedCache
}

// New returns a grantor for an intent of a project. It keeps what views check out in a folder that is its alone.
// settled must wait until a listing of the record's folders shows every document that was committed.
func New(repos *workspace.Opener, viewsDir string, settings configs.Settings, settled func() error) *Grantor {
	return &Grantor{settings: settings, workspace: repos, viewsDir: viewsDir, disk: newDisk(repos.Project, settled), approved: &approvedCache{}}
}

// Close removes what the grantor's views check out. No job that it has made can be served afterwards.
func (g *Grantor) Close() {
	if g.views != nil {
		g.views.Close()
		g.views = nil
	}
	g.approved = &approvedCache{}
}

// Prepare makes the job for a move that needs a worker.
func (g *Grantor) Prepare(w lifecycle.Workflow, v *history.Visit, move history.Move) (*Job, error) {
	if err := g.refresh(w, v); err != nil {
		return nil, err
	}
	if err := g.recoverMix(w, v, move); err != nil {
		return nil, err
	}
	if move.Action == history.RunProof {
		var err error
		if move, err = g.withProof(w, v, move); err != nil {
			return nil, err
		}
	}
	trail := trailOf(v, move)
	view, err := g.viewOf(w, v, trail)
	if err != nil {
		return nil, err
	}
	j, work := g.newJob(view.Source, g.approved.extras), trail.Work
	j.Key = move.Key
	j.Actor = move.Actor
	j.Action = move.Action
	j.Turn = move.Step
	j.Tree = work.To
	j.Reserved = g.reservedPaths(w.Pack.Folder)
	j.Stage = v.Stage
	j.Unit = move.Unit()
	j.Failures = move.Tries.Spent
	switch move.Action {
	case history.RunStep:
		err = g.grantStep(j, w, v, move, view.Shows)
		if !j.Once {
			j.Resumes = text.Digest(w.Ledger.UUID, w.ID(), move.StepKey())
		}
	case history.RunSensors:
		j.Step = "sensors"
		j.addFiles(w.Folder, move.Track.Paths())
		j.Commands, err = g.SensorCommands(w, v, move.Track)
	case history.RunOldLint:
		j.Step = "sensors"
		j.Commands, err = g.SensorCommands(w, v, move.Track)
		j.Commands = slices.DeleteFunc(j.Commands, func(c wire.Command) bool { return !slices.Contains(v.OldLintWanted(move.Track), c.Name) })
	case history.RunCrossCheck:
		j.Step = wire.CrossCheckStep
		j.Commands = []wire.Command{checkCommand(v.Policy)}
		j.Commands[0].Timeout = min(crossCheckTimeout(v), j.Timeout)
		j.Commands[0].NamesTests = true
	case history.RunHooks:
		err = g.grantHooks(j, w, v, move.Track)
	case history.RunProof:
		j.Step = wire.ProofStep
		j.Proof = move.Proof
		j.Commands = []wire.Command{proofCommand(v, move.Proof, j.Timeout)}
	default:
		j.Step = wire.CheckStep
		j.ChecksWork = move.Action == history.RunBaseline && work.To != v.StartingTrees.Approved
		j.FillsCaches = move.Action == history.RunBaseline && !j.ChecksWork
		j.Commands = []wire.Command{checkCommand(v.Policy)}
		j.Commands[0].Again = true
		j.Commands[0].NamesTests = v.Policy.Evidence || move.Action == history.RunAttemptCheck
	}
	// Only where code is built or checked does a step need the setup's services, and word of its failure.
	switch setup := w.Referee(g.settings).Setup; {
	case move.Step.Kind == topology.Collate:
	case v.MayChange || move.Action == history.RunBaseline || move.Action == history.RunProof:
		j.Setup = setup
	case v.HasSource():
		j.SetupFiles = setup
	}
	j.WebSearch = j.WebSearch && g.approved.extras.network == nil // The model's provider would fetch for it.
	j.ID = idOf(w, j)
	return j, err
}

// trailOf is the source that a move works on. Only an agent has any use for how that came about.
func trailOf(v *history.Visit, move history.Move) code.Trail {
	switch {
	case move.Action == history.RunStep:
		return v.Trail(move.Track)
	case move.Mix.To != "":
		return code.Trail{Work: move.Mix}
	case move.Track != nil:
		return code.Trail{Work: move.Track.Work}
	}
	return code.At(v.Tip)
}

// newJob returns what all jobs have: their source, their limits and their sandbox.
func (g *Grantor) newJob(view wire.Source, around viewExtras) *Job {
	sandbox := g.settings.Sandbox
	j := &Job{views: g.views}
	j.Copied = around.files.holds
	j.Source = view
	j.Grant = wire.Grant{Excludes: around.excludes, Lent: around.lent, Extras: around.copied}
	j.Allowance = wire.Allowance{Timeout: g.settings.Timeout, Silence: g.settings.Silence}
	j.Confinement = wire.Confinement{
		Network: around.network, Withheld: g.settings.Effects.Env,
		Confined: sandbox.Mode == configs.SandboxRequired || sandbox.NeedsNamespaces() || sandbox.Closed(), Namespaces: sandbox.NeedsNamespaces(),
	}
	if g.settings.UsesForge() || around.usesForge {
		j.SecretEnv = pull.TokenVariables

	}
	if sandbox.Closed() {
		j.Network = &wire.Network{Hosts: sandbox.Network}
	}
	j.share(around.files)
	return j
}

// idOf ties a result to the very files that it was made from. A restarted conductor derives the same id.
func idOf(w lifecycle.Workflow, j *Job) string {
	parts := []string{w.Ledger.UUID, w.ID(), j.Key, string(j.Tree)}
	for _, file := range j.Files {
		parts = append(parts, file.Path, text.Hash(file.Data))
	}
	for _, file := range j.large {
		parts = append(parts, file.Path, file.Hash)
	}
	return text.Digest(parts...)[:12]
}

// reservedPaths lists what is Conductor's own among the project's files.
func (g *Grantor) reservedPaths(pack string) []string {
	reserved := []string{layout.Root, configs.FileName}
	switch {
	case filepath.IsAbs(pack):
		inside, _ := filepath.Rel(g.disk.project, pack) // Both paths are absolute.
		return append(reserved, inside)
	case pack != "":
		return append(reserved, path.Clean(pack))
	}
	return reserved
}

func (g *Grantor) viewOf(w lifecycle.Workflow, v *history.Visit, trail code.Trail) (viewsource.View, error) {
	key := fmt.Sprint(trail)
	if known, made := g.approved.views[key]; made || trail.Work.To == "" {
		return known, nil
	}
	// A stage that changes no source can do with this clone's own, if another clone has begun it.
	if v.MayChange {
		if _, err := g.workspace.Require(w.Branches(), trail.Work.From, trail.Work.To); err != nil {
			return viewsource.View{}, err
		}
	}

	view, err := g.views.Build(trail)
	if err == nil {
		g.approved.views[key] = view
	}
	return view, err
}
