// Package process runs a program so that nothing of it is left when it ends.
package process

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"syscall"

	"github.com/conductor/conductor/internal/agent/sandbox"
)

// Marker is the variable by which all descendants of a program are known, whatever session they move to.
const Marker = "CONDUCTOR_DELEGATION"

// Spec is a program to run.
type Spec struct {
	Argv []string
	Dir  string
	Env  []string
	// Mark is a folder that holds Dir, and that belongs to this run alone.
	Mark           string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Policy confines the program, unless it is nil.
	Policy *sandbox.Policy
}

// Run runs a program until it exits or ctx ends, and then ends all that it started.
func Run(ctx context.Context, spec Spec) error {
	pipes, err := openPipes()
	if err != nil {
		return err
	}
	defer pipes.closeOurEnds()
	cmd, err := start(spec, pipes)
	pipes.closeProgramEnds()
	if err != nil {
		return err
	}
	finishCopying := pipes.copy(spec)
	err = waitAndSweep(ctx, cmd, spec.Mark)
	finishCopying()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func start(spec Spec, pipes *pipes) (*exec.Cmd, error) {
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir = spec.Dir
	cmd.Env = append(slices.Clip(spec.Env), "PWD="+spec.Dir, Marker+"="+spec.Mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin = pipes.stdin.read
	cmd.Stdout = pipes.stdout.write
	cmd.Stderr = pipes.stderr.write
	if spec.Stderr == nil {
		cmd.Stderr = cmd.Stdout
	}
	if spec.Policy != nil {
		return cmd, sandbox.Start(cmd, *spec.Policy)
	}
	return cmd, cmd.Start()
}

// waitAndSweep waits for the program, which it kills if ctx ends first. Then it kills what the program left behind.
func waitAndSweep(ctx context.Context, cmd *exec.Cmd, mark string) error {
	killed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		sweep(mark, cmd.Process.Pid)
		_ = cmd.Process.Kill()
		close(killed)
	})
	err := cmd.Wait()
	if !stop() {
		<-killed
	}
	sweep(mark, cmd.Process.Pid)
	return err
}
