// Package process runs a program so that nothing of it is left when it ends.
package process

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/sourcegraph/conc"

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
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir, cmd.Env = spec.Dir, append(slices.Clip(spec.Env), "PWD="+spec.Dir, Marker+"="+spec.Mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// With pipes of our own, Wait returns when the program exits, though a child may hold them open.
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, err := os.Pipe()
	defer closeAll(inWrite, outRead, errRead)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inRead, outWrite, errWrite
	if spec.Stderr == nil {
		cmd.Stderr = outWrite
	}
	if err = cmp.Or(inErr, outErr, err); err == nil && spec.Policy != nil {
		err = sandbox.Start(cmd, *spec.Policy)
	} else if err == nil {
		err = cmd.Start()
	}
	if closeAll(inRead, outWrite, errWrite); err != nil {
		return err
	}
	go func() {
		if spec.Stdin != nil {
			_, _ = io.Copy(inWrite, spec.Stdin) // A program need not read its input.
		}
		_ = inWrite.Close()
	}()
	var copies conc.WaitGroup
	copies.Go(func() { drain(spec.Stdout, outRead) })
	if spec.Stderr != nil {
		copies.Go(func() { drain(spec.Stderr, errRead) })
	}
	swept := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { sweep(spec.Mark, cmd.Process.Pid); _ = cmd.Process.Kill(); close(swept) })
	err = cmd.Wait()
	if !stop() {
		<-swept
	}
	sweep(spec.Mark, cmd.Process.Pid)
	for _, pipe := range []*os.File{outRead, errRead} {
		_ = pipe.SetReadDeadline(time.Now().Add(2 * time.Second))
	}
	copies.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

func drain(to io.Writer, from *os.File) {
	_, _ = io.CopyBuffer(to, struct{ io.Reader }{from}, make([]byte, 4096)) // The bare reader keeps the small buffer in use.
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
