package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"syscall"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/text"
)

// cliError is an error as a CLI reports it.
type cliError struct {
	status  int // That of HTTP, or 0.
	message string
}

var (
	noCredit = regexp.MustCompile(`(?i)credit balance|insufficient[_ ](quota|balance|credits?|funds)|payment required|` +
		`out of credits|billing_error`)
	noLogin = regexp.MustCompile(`(?i)\b401\b|unauthori[sz]ed|unauthenticated|not logged in|/login|log ?in again|sign in again|` +
		`(invalid|missing|incorrect) (x-)?api.key|api.key (is )?(not valid|missing)|` +
		`authentication[_ ](required|failed|error)|auth method|must specify the \w+_KEY|token (has )?expired`)
	status429 = regexp.MustCompile(`\b429\b|RESOURCE_EXHAUSTED|quota increase`)
)

func (e *cliError) classify(cli *harness.CLI, now time.Time) *bus.Failure {
	said := fmt.Sprintf("%s said: %s", cli.Name, text.Tail(e.message, maxTail))
	refused := e.status == http.StatusUnauthorized || e.status == http.StatusForbidden
	tooMany := e.status == http.StatusTooManyRequests || status429.MatchString(e.message)
	// The advice that comes with a 429 can speak of other ways to sign in.
	asksForLogin := !tooMany && noLogin.MatchString(e.message)
	switch {
	case e.status == http.StatusPaymentRequired || noCredit.MatchString(e.message):
		return unusable("%s\nAdd credit to that account, or %s", said, cli.Login)
	case refused || asksForLogin:
		return unusable("%s\nTo sign in, %s", said, cli.Login)
	case tooMany || harness.MentionsLimit(e.message):
		return &bus.Failure{Cause: bus.Limited, Message: said, Until: liftsAt(e.message, now)}
	}
	return &bus.Failure{Cause: bus.Crashed, Message: said}
}

// unusable is a failure that stops the run.
func unusable(format string, args ...any) *bus.Failure {
	return &bus.Failure{Cause: bus.Unusable, Message: fmt.Sprintf(format, args...)}
}

// explainStartError turns the error of a program that cannot start into a failure. It leaves any other as it is.
func explainStartError(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC) {
		return unusable("%v; check that the program and its interpreter exist and run, and that sandbox.read covers their folders", err)
	}
	return err
}
