package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/fault"
	"github.com/conductor/conductor/internal/agent/process"
)

// exitLimited is EX_TEMPFAIL, by which a command says that it met a usage limit.
const exitLimited = 75

func (a *Agent) runCommand(ctx context.Context) error {
	last := a.newTail()
	a.spec.Stdin = strings.NewReader(a.withBrief(a.FollowUp))
	a.spec.Stdout = io.MultiWriter(a.Output, last, &lines{take: func(line []byte) { a.Say(string(line)) }})
	err := process.Run(ctx, a.spec)
	exit, exited := errors.AsType[*process.ExitError](err)
	switch {
	case exited && exit.ExitCode() == exitLimited:
		limit := fault.Judge(fault.Report{Kind: fault.Limit, Message: last.String()}, time.Now())
		return &wire.Failure{Cause: wire.Limited, Message: limit.Message, Until: limit.Until}
	case exited:
		message := fmt.Sprintf("The agent ended with %v. %s", exit, last.String())
		return &wire.Failure{Cause: wire.Crashed, Message: strings.TrimSpace(message)}
	}
	return explainStartError(err)
}
