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
	"github.com/conductor/conductor/internal/agent/toolchain"
	"github.com/conductor/conductor/internal/base/hosts"
)

// Agent is one run of an agent program.
type Agent struct {
	Harness    string
	Definition configs.Harness
	Model      string
	Brief      string
	// State is an empty folder for the CLI's own files, and Home the user's real home.
	State, Home string
	// OwnSandbox asks for the CLI's own sandbox, where there is no other.
	OwnSandbox bool
	// Dir is the folder that the agent works in, as it sees it, and Env the variables that any program of the step gets.
	Dir string
	Env []string
	// Output gets all that the program prints, and Say what it is doing.
	Output io.Writer
	Say    func(activity string)

	cli    *harness.CLI // Nil for a plain command.
	spec   process.Spec
	logins []harness.LoginFile
}

// Needs is what an agent's program must be able to reach, beyond what any program of the step can.
type Needs struct {
	Read, Write []string
	// Hosts are those of its model.
	Hosts hosts.List
}

// Prepare finds the program, and sets up its state folder. An error may be a [*bus.Failure].
func (a *Agent) Prepare() (Needs, error) {
	switch {
	case len(a.Definition.Command) > 0:
		return a.prepareCommand()
	case len(a.Definition.ACP) > 0:
		a.cli = customACP(a.Harness, a.Definition.ACP)
	default:
		a.cli = harness.Find(a.Harness)
	}
	if a.cli == nil {
		return Needs{}, unusable("the harness %s is not defined; add it under harnesses in %s", a.Harness, configs.FileName)
	}
	return a.prepareCLI()
}

func (a *Agent) prepareCLI() (Needs, error) {
	if err := os.MkdirAll(a.State, 0o700); err != nil {
		return Needs{}, err
	}
	call := &harness.Call{
		Model:      a.Model,
		Args:       a.Definition.Args,
		Dir:        a.Dir,
		Env:        slices.Concat(a.Env, a.Definition.Env),
		State:      a.State,
		Home:       a.Home,
		OwnSandbox: a.OwnSandbox,
	}
	args, env, err := a.cli.Prepare(call)
	if err != nil {
		return Needs{}, err
	}
	needs, err := a.setProgram(slices.Concat([]string{a.cli.Program}, args), env, a.cli.Install)
	a.logins = a.linkLogins(a.cli.Logins(a.Home))
	for _, login := range a.logins {
		needs.Write = append(needs.Write, login.Path)
	}
	if a.cli.Hosts != nil {
		needs.Hosts = a.cli.Hosts(call)
	}
	return needs, err
}

// Run runs the prepared agent to its end, in a room that adds variables of its own.
// An error is a [*bus.Failure], or the cause for which ctx ended.
func (a *Agent) Run(ctx context.Context, room process.Room, roomEnv []string) (bus.Usage, error) {
	a.spec.Room = room
	a.spec.Env = slices.Concat(a.spec.Env, roomEnv)
	if a.cli == nil {
		return bus.Usage{}, a.runCommand(ctx)
	}
	defer a.saveLogins(a.logins)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &session{say: a.Say, stop: stop}
	if a.cli.Read == nil {
		return s.outcome(a.cli, a.runACP(ctx, s))
	}
	return s.outcome(a.cli, a.runLines(ctx, a.cli, s))
}

// runLines runs a CLI that takes the brief on its standard input, and prints one event to a line.
func (a *Agent) runLines(ctx context.Context, cli *harness.CLI, s *session) error {
	events := &lines{take: func(line []byte) { cli.Read(line, s) }}
	defer events.flush()
	a.spec.Stdin = strings.NewReader(a.Brief)
	a.spec.Stdout = io.MultiWriter(a.Output, events)
	a.spec.Stderr = io.MultiWriter(a.Output, &s.log)
	if cli.ReadLog != nil {
		log := &lines{take: func(line []byte) { cli.ReadLog(line, s) }}
		a.spec.Stderr = io.MultiWriter(a.spec.Stderr, log)
	}
	return process.Run(ctx, a.spec)
}

// setProgram finds the program, and puts it into the spec. install is the advice to give if it is missing.
func (a *Agent) setProgram(argv, env []string, install string) (Needs, error) {
	program := argv[0]
	var needs Needs
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(a.Dir, program) // It is the view's own, and the setup may have yet to make it.
	} else if found, err := exec.LookPath(program); err == nil {
		program = found
		needs.Read = append(a.installation(found), found)
	} else {
		return needs, unusable("the harness %s needs the program %s, which was not found; %s", a.Harness, argv[0], install)
	}
	a.spec.Program = process.Program{
		Argv: slices.Concat([]string{program}, argv[1:]), Dir: a.Dir, Env: slices.Concat(a.Env, env, a.Definition.Env),
	}
	needs.Read = append(needs.Read, filesAmong(argv[1:])...)
	return needs, nil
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
	return []string{toolchain.Installation(target, a.Home)}
}
