package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/ui/demo"
	"github.com/conductor/conductor/internal/ui/terminal"
)

type demoFlags struct {
	*runFlags
	swarm, serve bool
	address      string
}

func (a *app) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo [DIR]",
		Short:   "Run a small workflow with scripted agents; it needs no model",
		Args:    cobra.MaximumNArgs(1),
		Example: "  conductor demo\n  conductor demo --swarm\n  conductor demo --serve",
	}
	flags := demoFlags{runFlags: addRunFlags(cmd)}
	cmd.Flags().BoolVar(&flags.swarm, "swarm", false, "build a Go program as a swarm of six units; this needs Go")
	cmd.Flags().BoolVar(&flags.serve, "serve", false, "decide in the web page")
	cmd.Flags().StringVar(&flags.address, "http", "127.0.0.1:0", "the address of the page")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.runDemo(flags, optionalArg(args)) }
	return cmd
}

func (a *app) runDemo(flags demoFlags, dir string) (err error) {
	script := demo.Tour
	if flags.swarm {
		script = demo.Swarm
	}
	if dir != "" && !filepath.IsAbs(dir) {
		dir = filepath.Join(a.dir, dir)
	}
	// Only the page may take up an earlier demo, since there no script decides.
	resumed := flags.serve && demo.HasWorkflow(dir)
	a.project, err = script.SetUp(dir, resumed, worker.HasSandbox(configs.Defaults()))
	if err != nil {
		return err
	}
	flags.harness = demo.Harness
	h, err := a.hub(flags.runFlags)
	if err != nil {
		return err
	}
	a.out.Prose(terminal.Bold, "", "A demo in "+a.project+". "+
		"Its agents are scripted: no model is called. The bus, the workers, git and the record are real.")
	if resumed {
		return a.servePage(serveFlags{runFlags: flags.runFlags, address: flags.address})
	}
	e, err := a.start(h, engine.Request{Text: script.Request, Scope: "demo"})
	if err != nil {
		return err
	}
	defer e.Close()
	if flags.serve {
		return a.servePage(serveFlags{runFlags: flags.runFlags, address: flags.address})
	}
	s, err := a.drive(h, e, false, a.scriptedPerson(e))
	if err != nil {
		return err
	}
	err = a.conclude(e, s)
	a.out.Prose(terminal.Plain, "", fmt.Sprintf("The record is at %s\nLook around with `conductor -C %s log`.", e.Abs(s.Record), a.project))
	return err
}

// scriptedPerson plays the person, in the fresh project of a demo and nowhere else.
func (a *app) scriptedPerson(e *engine.Engine) driver.Attend {
	script := engine.Person{Via: "the demo's script, which is no person"}
	return func(_ context.Context, s *status.Status) (bool, error) {
		a.out.Need(s)
		switch {
		case s.Gate != nil:
			a.out.Line(terminal.Yellow, "\n[scripted person] approves.\n")
			return true, e.Approve(engine.Decision{Person: script, Gate: s.Gate.ID, Words: "Approved by the demo's script"})
		case len(s.Questions) == 0 || s.Questions[0].Topic == decision.Failure:
			return false, nil
		}
		a.out.Line(terminal.Yellow, "\n[scripted person] answers A.\n")
		return true, e.Answer(script, s.Stage, map[string]string{s.Questions[0].ID: "A"})
	}
}

func (a *app) scriptedAgent() *cobra.Command {
	return &cobra.Command{
		Use:    demo.AgentCommand,
		Short:  "Play one step of a demo's scripted agent",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return demo.RunAgent() },
	}
}
