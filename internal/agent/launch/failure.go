package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/fault"
	"github.com/conductor/conductor/internal/base/text"
)

const serverAdvice = "Check its command or its URL and key, and that sandbox.read covers its files; or take it out of mcp in " + configs.FileName

// warnOfServers says that an agent goes on without some MCP servers, or without one that its CLI has not named.
func (a *Agent) warnOfServers(names []string) {
	if len(names) == 0 {
		names = a.Servers.Names()
	}
	if len(names) > 0 {
		a.Warn(fmt.Sprintf("The MCP server %s has not started, so agents on %s work without it. %s.",
			text.Clip(strings.Join(names, " or "), 200), a.Harness, serverAdvice))
	}
}

// failureOf says what follows from a CLI's error, and what the person can do.
func (a *Agent) failureOf(r fault.Report) *wire.Failure {
	cli := a.cli
	said := fmt.Sprintf("%s said: %s", cli.Name, a.Redactor.Tail(r.Message, maxTail))
	switch r.Kind {
	case fault.NoCredit:
		return unusable("%s\nAdd credit to that account, or %s", said, cli.Login)
	case fault.NoLogin:
		return unusable("%s\nTo sign in, %s", said, cli.Login)
	case fault.NoModel:
		return unusable("%s\nSet harnesses.%s.model, or the agent's own, in %s to a model that this account has", said, cli.Name, configs.FileName)
	case fault.NoServer:
		return unusable("%s\n%s", said, serverAdvice)
	case fault.Limit, fault.Outage:
		return &wire.Failure{Cause: wire.Limited, Message: said, Until: r.Until, Outage: r.Kind == fault.Outage}
	case fault.Spent:
		return &wire.Failure{Cause: wire.Interrupted, Message: cli.Name + " has stopped itself at its share of what was left of budget.usd."}
	case fault.Crash:
	}
	return &wire.Failure{Cause: wire.Crashed, Message: said}
}

// unusable is a failure that stops the run.
func unusable(format string, args ...any) *wire.Failure {
	return &wire.Failure{Cause: wire.Unusable, Message: fmt.Sprintf(format, args...)}
}

// explainStartError turns the error of a program that cannot start into a failure. It leaves any other as it is.
func explainStartError(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC) {
		return unusable("%v; check that the program and its interpreter exist and run, and that sandbox.read covers their folders", err)
	}
	return err
}
