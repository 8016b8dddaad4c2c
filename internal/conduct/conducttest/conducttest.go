// Package conducttest runs a workflow within a test's own process, on a real repository, with a scripted agent and no sandbox.
package conducttest

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/git/gittest"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
)

// Main is the TestMain of a package that uses [Project].
func Main(m *testing.M) {
	// If a test is killed, its worker's guard runs the test program again.
	if len(os.Args) == 3 && os.Args[1] == process.SweepArgument {
		_ = worker.Sweep(os.Args[2])
		return
	}
	gittest.Main(m)
}

// The agent keeps its brief and its view in $PROBE, and then does what the test's cases say for STEP.ATTEMPT.
// By default, a draft shouts the second line of app.txt, and a revision adds a line.
const agent = `PROBE=%s; n=1
while ! mkdir "$PROBE/$CONDUCTOR_STEP.$n" 2>/dev/null; do n=$((n + 1)); done
cat >"$PROBE/$CONDUCTOR_STEP.$n/brief"
find . -name .git -prune -o -type f -print -exec cat {} ';' >"$PROBE/$CONDUCTOR_STEP.$n/view"
for file in $CONDUCTOR_OUTPUTS; do echo "## $CONDUCTOR_STEP" >>"$file"; done
report() { printf '%%s' "$1" >"$CONDUCTOR_REPORT"; }
case $CONDUCTOR_STEP.$n in
%s
draft.*) sed -i s/two/TWO/ app.txt; report '{"summary": "Made it loud.", "commit": "app: shout the second line"}' ;;
revise.*) echo "revision $n" >>app.txt; report '{"commit": "app: add a line", "replies": [{"id": "C1", "text": "Added."}]}' ;;
esac
`

// Person is who makes each decision.
var Person = engine.Person{Via: "a test"}

// A Project is a repository with a pack of stages that change the source.
type Project struct {
	gittest.Dir
	// Settings can be changed between calls.
	Settings configs.Settings
	// Intent is the one that the methods work on: by default, the one that was begun last.
	Intent record.Intent

	probe gittest.Dir
}

// New makes a project of a folder. cases are those of the agent's script, and each of stages, "build" by default, changes the source.
func New(dir gittest.Dir, cases string, stages ...string) *Project {
	dir.Helper()
	p := &Project{Dir: dir, Settings: configs.Defaults(), probe: gittest.NewDir(dir.T)}
	p.probe.Write("agent.sh", fmt.Sprintf(agent, p.probe.Path, cases))
	p.probe.Write("pack/agents/lead.md", "---\nname: lead\n---\n")
	if stages == nil {
		stages = []string{"build"}
	}
	for i, slug := range stages {
		const stage = "---\n{slug: %s, number: '%d', phase: construction, mode: inline, lead_agent: lead, produces: [%[1]s], workspace_requires: true, scopes: [all]}\n---\n"
		p.probe.Write("pack/stages/"+slug+".md", fmt.Sprintf(stage, slug, i+1))
	}
	p.Settings.Pack = p.probe.Path + "/pack"
	p.Settings.Check = "! grep -qs BAD app.txt"
	p.Settings.Sandbox.Mode = configs.SandboxOff
	p.Settings.Harness = "script"
	p.Settings.Harnesses = map[string]configs.Harness{"script": {Command: []string{"sh", p.probe.Path + "/agent.sh"}}}
	return p
}

// With calls use with a new engine for the intent, as a command would.
func (p *Project) With(use func(*engine.Engine) error) error {
	e, err := engine.Open(p.Intent, p.Settings)
	if err != nil {
		return err
	}
	defer e.Close()
	return use(e)
}

// Do is [Project.With] for a call that must succeed.
func (p *Project) Do(use func(*engine.Engine) error) {
	p.Helper()
	gittest.Must(p.T, p.With(use))
}

// Begin starts an intent, and runs it to its first gate.
func (p *Project) Begin() { p.BeginWith(engine.Request{Text: "make a shop"}) }

// BeginWith is [Project.Begin] for a given request.
func (p *Project) BeginWith(request engine.Request) {
	p.Helper()
	e, err := engine.Start(p.Path, p.Settings, request, func(string) {})
	gittest.Must(p.T, err)
	p.Intent = e.Intent
	e.Close()
	p.Run()
}

// Run runs the agents until a person is needed, or the workflow ends.
func (p *Project) Run() {
	p.Helper()
	scheduler := driver.NewScheduler(p.Path, p.Settings, driver.Silent{})
	defer scheduler.Close()
	p.Do(func(e *engine.Engine) error {
		d, err := scheduler.Take(p.Context(), e)
		if err == nil {
			_, err = d.Run(p.Context(), func(context.Context, *status.Status) (bool, error) { return false, nil })
		}
		return err
	})
}

// TryToApprove approves the open gate, and returns any refusal.
func (p *Project) TryToApprove() error {
	return p.With(func(e *engine.Engine) error { return e.Approve(engine.Decision{Person: Person}) })
}

// Approve approves the open gate.
func (p *Project) Approve() {
	p.Helper()
	gittest.Must(p.T, p.TryToApprove())
}

// Reject sends the work back with some words, and runs it to its gate again.
func (p *Project) Reject(words string) {
	p.Helper()
	p.Do(func(e *engine.Engine) error {
		return e.Reject(engine.Decision{Person: Person, Feedback: gate.Feedback{Words: words}})
	})
	p.Run()
}

// Status returns where the workflow stands.
func (p *Project) Status() (s *status.Status) {
	p.Helper()
	p.Do(func(e *engine.Engine) (err error) {
		s, err = status.Read(e)
		return err
	})
	return s
}

// Diff returns the patch of the code at the open gate.
func (p *Project) Diff(part engine.Part) string {
	p.Helper()
	var diff engine.Diff
	p.Do(func(e *engine.Engine) (err error) {
		diff, err = e.Diff(part)
		return err
	})
	return diff.Code.Text
}

// Seen returns the "brief" or the "view" of an attempt at a step, such as "revise.1". A view is each file's name and content.
func (p *Project) Seen(attempt, what string) string { return p.probe.Read(attempt + "/" + what) }
