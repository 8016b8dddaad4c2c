// Package harness runs agent programs: the known CLIs, any Agent Client Protocol agent, and plain commands.
//
// To add a CLI, write one file with a [CLI] value, list it in [Known], and run the conformance suite.
package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/base/text"
)

// CLI describes an agent program that Conductor knows.
type CLI struct {
	Name, Program string
	// Install and Login tell a person how to get the program, and how to sign in.
	Install, Login string
	// Keys are the variables that pay by API key.
	Keys []string
	// Logins lists the files of the user's own login, each with its place in an agent's state folder.
	Logins func(home string) []Shared
	// Prepare returns the arguments and variables of a call, and may write to its state folder.
	Prepare func(c *Call) (args, env []string, err error)
	// Read takes one line of the program's standard output. A nil Read means that the program speaks ACP.
	Read func(line []byte, s *Session)
	// ReadLog, if set, takes each line of its standard error.
	ReadLog func(line []byte, s *Session)
}

// Shared is a file of the user's that every agent's state folder links to.
type Shared struct{ Real, InState string }

// Known are the built-in harnesses, in the order in which one is chosen when none is set.
var Known = []*CLI{claude, codex, opencode, gemini, kiro}

// Find returns the built-in harness with a name, or nil.
func Find(name string) *CLI {
	if at := slices.IndexFunc(Known, func(c *CLI) bool { return c.Name == name }); at >= 0 {
		return Known[at]
	}
	return nil
}

// Installed returns the built-in harnesses whose programs are on PATH.
func Installed() []*CLI {
	return slices.DeleteFunc(slices.Clone(Known), func(c *CLI) bool {
		_, err := exec.LookPath(c.Program)
		return err != nil
	})
}

// Payment says what will pay for the CLI's work: a key, a login, or as far as can be seen nothing.
func (c *CLI) Payment() (how string, found bool) {
	for _, key := range c.Keys {
		if os.Getenv(key) != "" {
			return "the key in " + key + " pays", true
		}
	}
	home, _ := os.UserHomeDir()
	for _, login := range c.Logins(home) {
		if _, err := os.Stat(login.Real); err == nil {
			return "your login pays", true
		}
	}
	return "no key or login file found; " + c.Login, false
}

// Call is one run of an agent.
type Call struct {
	Harness    string
	Definition configs.Harness
	Model      string
	Brief      string
	// State is an empty folder for the CLI's own files, and Home the user's real home.
	State, Home string
	// Hidden are the paths that the sandbox must never reach. OwnSandbox asks for the CLI's own, where there is no other.
	Hidden     []string
	OwnSandbox bool
	// Spec says where and how the program runs. The harness adds the program, and what it needs.
	Spec process.Spec
	// Output gets all that the program prints, and Say what it is doing.
	Output io.Writer
	Say    func(activity string)
}

// Run runs an agent to its end. An error is a [*bus.Failure], or the cause for which ctx ended.
func Run(ctx context.Context, c *Call) (bus.Usage, error) {
	cli := Find(c.Harness)
	switch {
	case len(c.Definition.Command) > 0:
		return bus.Usage{}, runCommand(ctx, c)
	case len(c.Definition.ACP) > 0:
		cli = generic(c.Harness, c.Definition.ACP)
	case cli == nil:
		return bus.Usage{}, &bus.Failure{Cause: bus.Unusable, Message: fmt.Sprintf("the harness %s is not defined; add it under harnesses in %s", c.Harness, configs.FileName)}
	}
	args, env, err := cli.Prepare(c)
	if err = cmp.Or(err, os.MkdirAll(c.State, 0o700)); err != nil {
		return bus.Usage{}, err
	}
	if err := c.setProgram(slices.Concat([]string{cli.Program}, args), env, cli.Install); err != nil {
		return bus.Usage{}, err
	}
	defer c.shareLogins(cli.Logins(c.Home))()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &Session{say: c.Say, stop: stop}
	if cli.Read == nil {
		err = runACP(ctx, c, s)
	} else {
		err = runLines(ctx, c, cli, s)
	}
	return s.outcome(cli, err)
}

// setProgram finds the program, and lets the sandbox read it and the files that its command line names.
func (c *Call) setProgram(argv, env []string, install string) error {
	c.Spec.Argv, c.Spec.Env = argv, slices.Concat(c.Spec.Env, env, c.Definition.Env)
	program := argv[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(c.Spec.Dir, program)
	}
	found, err := exec.LookPath(program)
	if err != nil {
		return &bus.Failure{Cause: bus.Unusable, Message: fmt.Sprintf("the harness %s needs the program %s, which was not found; %s", c.Harness, argv[0], install)}
	}
	if c.Spec.Argv = slices.Concat([]string{found}, argv[1:]); c.Spec.Policy == nil {
		return nil
	}
	for _, arg := range c.Spec.Argv {
		if !filepath.IsAbs(arg) {
			continue
		}
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			c.Spec.Policy.Read = append(c.Spec.Policy.Read, arg)
		}
	}
	if target, err := filepath.EvalSymlinks(found); err == nil && (strings.Contains(target, "/node_modules/") || Find(c.Harness) != nil) {
		c.Spec.Policy.Read = append(c.Spec.Policy.Read, sandbox.Around([]string{sandbox.Installation(target, c.Home)}, c.Hidden)...)
	}
	return nil
}

// Version asks the installed program for its version.
func (c *CLI) Version(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, c.Program, "--version").Output()
	if err != nil {
		return "it does not start (" + err.Error() + ")"
	}
	return text.Clip(string(out), 60)
}
