package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"go.uber.org/goleak"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var atTerminal = Person{Via: "a terminal"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start begins an intent in a new repository. Its stages are "plan", and "build", which changes the source.
func start(t *testing.T) (*Engine, configs.Settings) {
	project := t.TempDir()
	const common = "phase: construction, mode: inline, lead_agent: lead, scopes: [feature]"
	must(t, os.CopyFS(project, fstest.MapFS{
		"pack/agents/lead.md":  {Data: []byte("---\nname: lead\n---\n")},
		"pack/stages/plan.md":  {Data: []byte("---\n{slug: plan, number: '1', produces: [plan], " + common + "}\n---\n")},
		"pack/stages/build.md": {Data: []byte("---\n{slug: build, number: '2', produces: [notes], workspace_requires: true, " + common + "}\n---\n")},
	}))
	settings := configs.Settings{Pack: "pack"}
	e, err := Start(project, settings, Request{Text: "a shop"}, func(string) {})
	must(t, err)
	t.Cleanup(e.Close)
	return e, settings
}

// beside opens the same intent as another process would.
func beside(t *testing.T, e *Engine, settings configs.Settings) *Engine {
	must(t, e.Log())
	other, err := Open(e.Intent, settings)
	must(t, err)
	t.Cleanup(other.Close)
	return other
}

func advance(t *testing.T, e *Engine, returns ...Returned) Due {
	t.Helper()
	due, err := e.Advance(returns, 1, func(string) bool { return false })
	must(t, err)
	return due
}

func success(job *grant.Job) Returned {
	result := &wire.Result{Files: []wire.File{{Path: job.Task.Outputs[0], Data: []byte("The work.\n")}}}
	if job.Writable {
		result.Source = []wire.File{{Path: "shop.txt", Data: []byte("open\n")}}
	}
	return Returned{Job: job, Result: result}
}

func workToGate(t *testing.T, e *Engine) {
	t.Helper()
	advance(t, e, success(advance(t, e).Jobs[0]))
}

func current(t *testing.T, e *Engine) (row state.Row, v *history.Visit) {
	t.Helper()
	must(t, e.Read(func(r *record.Record) (err error) {
		row, _ = r.State.Current()
		v, err = r.Visit(row.Slug)
		return err
	}))
	return row, v
}

func TestCodeLandsAtItsApprovalAndNotBefore(t *testing.T) {
	e, _ := start(t)
	workToGate(t, e)
	must(t, e.Approve(Decision{Person: atTerminal}))
	workToGate(t, e)
	diff, err := e.Diff(Part{})
	if _, missing := os.Stat(e.Abs("shop.txt")); missing == nil || err != nil || !strings.Contains(diff.Code.Text, "+open") {
		t.Fatalf("at the gate the file is missing: %v; the diff is %+v, %v", missing, diff, err)
	}
	must(t, e.Approve(Decision{Person: atTerminal}))
	if landed, err := os.ReadFile(e.Abs("shop.txt")); string(landed) != "open\n" {
		t.Errorf("the working tree holds %q, %v", landed, err)
	}
	if _, err := e.Diff(Part{}); !refusal.Is(err) {
		t.Errorf("the diff of a complete workflow gives %v", err)
	}
}

func TestResultIsAcceptedOnce(t *testing.T) {
	e, _ := start(t)
	result := success(advance(t, e).Jobs[0])
	if outcomes := advance(t, e, result, result).Outcomes; !slices.Equal(outcomes, []string{"done", ""}) {
		t.Errorf("the outcomes are %q", outcomes)
	}
}

func TestRefusedDecisionWritesNothing(t *testing.T) {
	e, _ := start(t)
	workToGate(t, e)
	before, err := e.Revision()
	must(t, err)
	for _, d := range []Decision{{}, {Person: atTerminal, Gate: "another"}, {Person: atTerminal, Keep: []string{"c1"}}} {
		if e.Approve(d) == nil {
			t.Fatalf("%+v approves", d)
		}
	}
	if after, err := e.Revision(); after != before || err != nil {
		t.Errorf("the record went from %d moves to %d; error: %v", before, after, err)
	}
}

func TestOnlyTheProcessThatRunsAgentsChangesTheSettingsOnRecord(t *testing.T) {
	e, settings := start(t)
	advance(t, e, Returned{Job: advance(t, e).Jobs[0], Result: &wire.Result{Failure: &wire.Failure{Cause: wire.Crashed}}})
	settings.Retries = 3
	other := beside(t, e, settings)
	if err := other.Approve(Decision{Person: atTerminal}); !strings.Contains(fmt.Sprint(err), "answer Q1") {
		t.Errorf("with other settings, an approval gives %v", err)
	}
	workToGate(t, other)
	must(t, other.Log())
	if row, v := current(t, e); row.Mark != state.Awaiting || len(v.Open()) > 0 {
		t.Fatalf("the stage is %s, with the questions %v", row.Mark, v.Open())
	}
	must(t, e.Approve(Decision{Person: atTerminal}))
}

func TestJumpIsTheWayOutOfAFactThatCannotBeRead(t *testing.T) {
	e, settings := start(t)
	workToGate(t, e)
	must(t, e.Log())
	facts, err := filepath.Glob(e.Abs(e.Dir() + "/construction/plan/steps/*"))
	must(t, err)
	lines, err := os.ReadFile(facts[0])
	must(t, err)
	must(t, os.WriteFile(facts[0], []byte(strings.Replace(string(lines), `"accepted"`, `"paused"`, 1)), 0o644))
	other := beside(t, e, settings)
	if err := other.Approve(Decision{Person: atTerminal}); !strings.Contains(fmt.Sprint(err), filepath.Base(facts[0])) {
		t.Errorf("an approval gives %v", err)
	}
	must(t, other.Jump(atTerminal, "plan", false))
	workToGate(t, other)
	must(t, other.Approve(Decision{Person: atTerminal}))
}
