package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
)

const (
	installOrCorrect = "install it, or correct the harness in " + configs.FileName
	// exitLimited is EX_TEMPFAIL, by which a command says that it met a usage limit.
	exitLimited = 75
)

func (a *Agent) prepareCommand() (Needs, error) {
	var env []string
	if a.Model != "" {
		env = []string{"CONDUCTOR_MODEL=" + a.Model}
	}
	return a.setProgram(slices.Concat(a.Definition.Command, a.Definition.Args), env, installOrCorrect)
}

func (a *Agent) runCommand(ctx context.Context) error {
	var last tail
	a.spec.Stdin = strings.NewReader(a.Brief)
	a.spec.Stdout = io.MultiWriter(a.Output, &last, &lines{take: func(line []byte) { a.Say(string(line)) }})
	err := process.Run(ctx, a.spec)
	exit, exited := errors.AsType[*process.ExitError](err)
	switch {
	case exited && exit.ExitCode() == exitLimited:
		return &bus.Failure{Cause: bus.Limited, Message: last.String(), Until: liftsAt(last.String(), time.Now())}
	case exited:
		message := fmt.Sprintf("The agent ended with %v. %s", exit, last.String())
		return &bus.Failure{Cause: bus.Crashed, Message: strings.TrimSpace(message)}
	}
	return explainStartError(err)
}
