package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/detect"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/internal/rules/writes"
)

const (
	greenfield = "Greenfield"
	brownfield = "Brownfield"
	// conductorAgent is what the audit calls the lead of a stage that the conductor does itself.
	conductorAgent = "orchestrator"
)

// Start is the first change of an intent, whose plan is new.
func (w Workflow) Start(uuid, scope, depth string, repos layout.Repos, now time.Time) writes.List {
	l := writes.Log(audit.NewWorkflowStarted(scope, w.Plan.Request(), uuid).Spanning(repos.Members, repos.LeftOut, repos.OwnStudy))
	l.Set("State Version", w.Pack.StateVersion())
	l.Set("Start Date", timestamp(now))
	l.Set("Project Root", ".")
	l.Set("Scope", scope)
	l.Set("Depth", depth)
	return l
}

// Initialise does the stages of initialization. With the scope auto, it leaves the last one to the composer.
func (w Workflow) Initialise(chosen Choice, found detect.Project) writes.List {
	kind := greenfield
	if found.Brownfield {
		kind = brownfield
	}
	l := writes.Log(audit.NewScopeDetected(chosen.Scope.Name, w.Plan.Request(), chosen.source(), chosen.matched))
	l.Set("Project Type", kind)
	l.Set("Test Strategy", cmp.Or(chosen.Scope.TestStrategy, chosen.Depth))
	l.Set("Languages", text.List(found.Languages))
	l.Set("Frameworks", text.List(found.Frameworks))
	l.Set("Build System", text.List(found.BuildSystems))
	l.Add(w.numberPlan(w.Plan.Rows()))
	for _, name := range learning.Owners {
		if !w.Exists(w.RulesFile(name)) {
			l.Write(w.RulesFile(name), learning.Blank(name))
		}
	}
	l.Log(w.phaseStarted(w.Plan.Rows(), state.Phases[0]))
	results := []*audit.Draft{
		audit.NewWorkspaceScaffolded(w.Dir()),
		audit.NewWorkspaceScanned(kind, found.Languages),
		audit.NewWorkspaceInitialised(chosen.String()),
	}
	for i, slug := range pack.Initialization {
		l.Log(audit.NewStageStarted(slug, conductorAgent, ""))
		l.Log(results[i])
		if slug != ComposeStage || !chosen.composes() {
			l.Log(audit.NewStageCompleted(slug, "Done by the conductor", nil))
		}
	}
	return l
}

// numberPlan brings the fields that list the plan's stages into line with these rows.
func (w Workflow) numberPlan(rows []state.Row) writes.List {
	return writes.List{Fields: state.PlanFields(rows, func(slug string) string {
		if s := w.Pack.Stage(slug); s != nil {
			return s.Number
		}
		return slug
	})}
}

// BringIn puts a person's documents, given by their names, into the record. None replaces another.
func (w Workflow) BringIn(documents map[string]string) (l writes.List) {
	added := map[string]bool{}
	taken := func(file, content string) bool {
		known, err := w.Bytes(file)
		return added[file] || err == nil && string(known) != content
	}
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		file := w.InputsDir() + "/" + name
		for n := 2; taken(file, documents[name]); n++ {
			file = fmt.Sprintf("%s/%d-%s", w.InputsDir(), n, name)
		}
		added[file] = true
		l.WriteDocument(w.Files, "", file, documents[name], "brought in by the person")
	}
	return l
}
