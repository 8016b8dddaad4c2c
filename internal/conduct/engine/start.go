package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
)

// MaxRequest is the longest request, in bytes. A longer document goes in with --with.
const MaxRequest = 256 << 10

// AutoScope has the composer propose the stages.
const AutoScope = "auto"

// Request is what starts an intent.
type Request struct {
	Text, Scope, Depth, Space string
	// With are files of the machine, for the agents to read.
	With []string
}

// A choice is the scope of a new intent, and why.
type choice struct {
	*pack.Scope
	depth, source string
	matched       []string
}

func (c choice) String() string {
	why := "the default, since the request names no other"
	if c.source == "flag" {
		why = "as you asked"
	} else if len(c.matched) > 0 {
		why = `since the request says "` + strings.Join(c.matched, `", "`) + `"`
	}
	return fmt.Sprintf("Scope %s at %s depth, %s.", c.Name, c.depth, why)
}

func choose(p *pack.Pack, request Request) (chosen choice, err error) {
	if strings.TrimSpace(request.Text) == "" || len(request.Text) > MaxRequest {
		return chosen, Misuse("the request must say what to build, in at most %d KB; bring in a longer document with --with FILE", MaxRequest>>10)
	}
	switch chosen.source = "flag"; strings.ToLower(request.Scope) {
	case AutoScope:
		chosen.Scope = &pack.Scope{Name: AutoScope, Depth: "Standard"}
		_, err = composeStage(p)
	case "":
		chosen.source = "request"
		chosen.Scope, chosen.matched, err = p.Pick(request.Text)
	default:
		chosen.Scope, err = p.Scope(request.Scope)
	}
	if err == nil {
		chosen.depth, err = pack.Depth(cmp.Or(request.Depth, chosen.Depth))
	}
	if err != nil {
		return chosen, misuse{err}
	}
	return chosen, nil
}

func (c choice) rows(p *pack.Pack) []state.Row {
	var rows []state.Row
	for _, s := range p.Stages {
		rows = append(rows, state.Row{Slug: s.Slug, Phase: s.Phase, Mark: state.Pending, Execute: s.In(c.Name) || c.Name == AutoScope})
	}
	return rows
}

// Start makes an intent, and does its initialization. say gets what the person should know.
func Start(project string, settings configs.Settings, request Request, say func(string)) (*Engine, error) {
	p, err := pack.Open(project, settings.Pack)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(p, request)
	if err != nil {
		return nil, err
	}
	space := cmp.Or(request.Space, record.ActiveSpace(project))
	if request.Space != "" && (record.Label(space) != space || space == record.ConveneSpace) {
		return nil, Misuse("%q cannot name a space; use a few lower-case words with hyphens, such as payments", space)
	}
	documents, err := readDocuments(request.With)
	if err != nil {
		return nil, err
	}
	e := &Engine{Intent: record.Intent{Project: project}, settings: settings, pack: p}
	if e.repo, err = source.Open(project); errors.Is(err, source.ErrNoRepository) {
		say("This folder was no git repository, and is one now.")
		e.repo, err = source.Init(project)
	}
	if err != nil {
		return nil, err
	}
	err = e.create(space, request.Text, chosen.rows(p), func(c *change) error {
		c.bringIn(documents)
		return c.initialise(chosen)
	})
	if err != nil {
		e.repo.Close()
		return nil, err
	}
	say("Started " + e.ID() + ". " + chosen.String())
	return e, nil
}

// create makes the record, and runs its first transaction.
func (e *Engine) create(space, request string, rows []state.Row, first func(*change) error) (err error) {
	if e.record, err = record.Create(e.Project, space, record.Label(request)); err != nil {
		return err
	}
	e.Intent = e.record.Intent
	err = e.change(func(c *change) (err error) {
		if c.State, err = state.New(request, rows); err != nil {
			return err
		}
		c.State.Set("Start Date", c.Now.Format(time.RFC3339))
		c.State.Set("Project Root", ".")
		return first(c)
	})
	if err != nil {
		e.record.Close()
		_ = os.Remove(e.Abs(e.Dir())) // Only if nothing was written.
	}
	return err
}

func (c *change) startWorkflow(scope, depth string) {
	id := uuid.Must(uuid.NewV7()).String()
	c.Log(audit.New(audit.WorkflowStarted).With("Scope", scope).With("Request", c.State.Request()).With(history.UUIDField, id))
	c.Register(id, scope)
	c.State.Set("Scope", scope)
	c.State.Set("Depth", depth)
}

func (c *change) initialise(chosen choice) error {
	tree, err := c.engine.repo.Snapshot()
	if err != nil {
		return err
	}
	found, err := c.engine.scan(tree)
	if err != nil {
		return err
	}
	kind := "Greenfield"
	if found.Brownfield {
		kind = "Brownfield"
	}
	c.startWorkflow(chosen.Name, chosen.depth)
	c.Log(audit.New(audit.ScopeDetected).With("Detected scope", chosen.Name).With("Input text", c.State.Request()).
		With("Source", chosen.source).With("Matched keywords", strings.Join(chosen.matched, ", ")))
	c.State.Set("Project Type", kind)
	c.State.Set("Test Strategy", cmp.Or(chosen.TestStrategy, chosen.depth))
	c.State.Set("Languages", listed(found.Languages))
	c.State.Set("Frameworks", listed(found.Frameworks))
	c.State.Set("Build System", listed(found.BuildSystems))
	c.numberPlan()
	c.scaffoldMemory()
	c.startPhase(state.Phases[0])
	for i, result := range []*audit.Draft{
		audit.New(audit.WorkspaceScaffolded).With("Details", c.Dir()),
		audit.New(audit.WorkspaceScanned).With("Project Type", kind).With("Details", "Languages: "+listed(found.Languages)),
		audit.New(audit.WorkspaceInitialised).With("Details", chosen.String()),
	} {
		c.row, _ = c.State.Row(pack.Initialization[i])
		c.Log(c.entry(audit.StageStarted).With("Agent", "orchestrator"))
		if c.Log(result); c.row.Slug == composeHost && chosen.Name == AutoScope {
			return nil
		}
		c.logCompleted("Done by the conductor", nil)
	}
	return c.moveOn(false)
}

func (c *change) numberPlan() {
	c.State.SetPlanFields(func(slug string) string { return cmp.Or(c.engine.pack.Stage(slug), &pack.Stage{Number: slug}).Number })
}

func listed(words []string) string { return cmp.Or(strings.Join(words, ", "), "none") }
