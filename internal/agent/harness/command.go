package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
)

const (
	correctCommand = "install it, or correct the harness in " + configs.FileName
	// exitLimited is EX_TEMPFAIL, by which a command says that it met a usage limit.
	exitLimited = 75
)

func runCommand(ctx context.Context, c *Call) error {
	var env []string
	if c.Model != "" {
		env = []string{"CONDUCTOR_MODEL=" + c.Model}
	}
	if err := c.setProgram(c.Definition.Command, env, correctCommand); err != nil {
		return err
	}
	var last tail
	c.Spec.Stdin = strings.NewReader(c.Brief)
	c.Spec.Stdout = io.MultiWriter(c.Output, &last, &lines{take: func(line []byte) { c.Say(string(line)) }})
	err := process.Run(ctx, c.Spec)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case exited && exit.ExitCode() == exitLimited:
		return &bus.Failure{Cause: bus.Limited, Message: last.String(), Until: liftsAt(last.String(), time.Now())}
	case exited:
		return &bus.Failure{Cause: bus.Crashed, Message: strings.TrimSpace(fmt.Sprintf("The agent ended with %v. %s", exit, last.String()))}
	}
	return unstarted(err)
}

// unstarted turns a program that cannot start into a failure that stops the run.
func unstarted(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC) {
		return &bus.Failure{Cause: bus.Unusable, Message: fmt.Sprintf("%v; check that the program and its interpreter run, and that sandbox.read covers their folders", err)}
	}
	return err
}
