// Package launch runs agent programs: the known CLIs, any Agent Client Protocol agent, and plain commands.
package launch

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/sandbox"
)

// Agent is one run of an agent program.
type Agent struct {
	Harness    string
	Definition configs.Harness
	Model      string
	Brief      string
	// State is an empty folder for the CLI's own files, and Home the user's real home.
	State, Home string
	// Hidden are the paths that the sandbox must never reach. OwnSandbox asks for the CLI's own, where there is no other.
	Hidden     []string
	OwnSandbox bool
	// Spec says where and how the program runs. Run adds the program, and what it needs.
	Spec process.Spec
	// Output gets all that the program prints, and Say what it is doing.
	Output io.Writer
	Say    func(activity string)
}

// Run runs the agent to its end. An error is a [*bus.Failure], or the cause for which ctx ended.
func (a *Agent) Run(ctx context.Context) (bus.Usage, error) {
	if len(a.Definition.Command) > 0 {
		return bus.Usage{}, a.runCommand(ctx)
	}
	if len(a.Definition.ACP) > 0 {
		return a.runCLI(ctx, customACP(a.Harness, a.Definition.ACP))
	}
	if cli := harness.Find(a.Harness); cli != nil {
		return a.runCLI(ctx, cli)
	}
	return bus.Usage{}, unusable("the harness %s is not defined; add it under harnesses in %s", a.Harness, configs.FileName)
}

func (a *Agent) runCLI(ctx context.Context, cli *harness.CLI) (bus.Usage, error) {
	err := a.prepare(cli)
	if err != nil {
		return bus.Usage{}, err
	}
	logins := a.linkLogins(cli.Logins(a.Home))
	defer a.saveLogins(logins)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &session{say: a.Say, stop: stop}
	if cli.Read == nil {
		err = a.runACP(ctx, s)
	} else {
		err = a.runLines(ctx, cli, s)
	}
	return s.outcome(cli, err)
}

// prepare sets up the CLI's state folder and its command line.
func (a *Agent) prepare(cli *harness.CLI) error {
	if err := os.MkdirAll(a.State, 0o700); err != nil {
		return err
	}
	args, env, err := cli.Prepare(&harness.Call{
		Model:      a.Model,
		Args:       a.Definition.Args,
		Dir:        a.Spec.Dir,
		Env:        slices.Concat(a.Spec.Env, a.Definition.Env),
		State:      a.State,
		Home:       a.Home,
		OwnSandbox: a.OwnSandbox,
	})
	if err != nil {
		return err
	}
	return a.setProgram(slices.Concat([]string{cli.Program}, args), env, cli.Install)
}

// runLines runs a CLI that takes the brief on its standard input, and prints one event to a line.
func (a *Agent) runLines(ctx context.Context, cli *harness.CLI, s *session) error {
	events := &lines{take: func(line []byte) { cli.Read(line, s) }}
	defer events.flush()
	a.Spec.Stdin = strings.NewReader(a.Brief)
	a.Spec.Stdout = io.MultiWriter(a.Output, events)
	a.Spec.Stderr = io.MultiWriter(a.Output, &s.log)
	if cli.ReadLog != nil {
		log := &lines{take: func(line []byte) { cli.ReadLog(line, s) }}
		a.Spec.Stderr = io.MultiWriter(a.Spec.Stderr, log)
	}
	return process.Run(ctx, a.Spec)
}

// setProgram finds the program, and puts it into the spec. install is the advice to give if it is missing.
func (a *Agent) setProgram(argv, env []string, install string) error {
	program := argv[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(a.Spec.Dir, program)
	}
	found, err := exec.LookPath(program)
	if err != nil {
		return unusable("the harness %s needs the program %s, which was not found; %s", a.Harness, argv[0], install)
	}
	a.Spec.Argv = slices.Concat([]string{found}, argv[1:])
	a.Spec.Env = slices.Concat(a.Spec.Env, env, a.Definition.Env)
	if policy := a.Spec.Policy; policy != nil {
		policy.Read = slices.Concat(policy.Read, filesAmong(a.Spec.Argv), a.installation(found))
	}
	return nil
}

// filesAmong returns the arguments that are full paths of plain files.
func filesAmong(argv []string) []string {
	var files []string
	for _, arg := range argv {
		if !filepath.IsAbs(arg) {
			continue
		}
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			files = append(files, arg)
		}
	}
	return files
}

// installation returns the paths that a known CLI, or any program from npm, needs beside itself.
func (a *Agent) installation(program string) []string {
	target, err := filepath.EvalSymlinks(program)
	if err != nil {
		return nil
	}
	if !strings.Contains(target, "/node_modules/") && harness.Find(a.Harness) == nil {
		return nil
	}
	return sandbox.Around([]string{sandbox.Installation(target, a.Home)}, a.Hidden)
}
