package launch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
)

// linger is how long a CLI may take to exit after its result.
const linger = 3 * time.Second

var errFinished = errors.New("the agent has finished")

// session is a [harness.Session] that keeps what a CLI has said so far.
type session struct {
	say  func(string)
	stop context.CancelCauseFunc
	log  tail

	mu       sync.Mutex
	usage    bus.Usage
	finished bool
	failed   *cliError // The first one.
	until    time.Time // When a usage limit ends.
}

func (s *session) Doing(words ...string) { s.say(strings.Join(words, " ")) }

func (s *session) Count(in, out int, usd *float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage.TokensIn += in
	s.usage.TokensOut += out
	if usd == nil {
		return
	}
	if s.usage.USD == nil {
		s.usage.USD = new(float64)
	}
	s.usage.USD = new(*s.usage.USD + *usd)
}

func (s *session) Finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = true
	time.AfterFunc(linger, func() { s.stop(errFinished) })
}

func (s *session) Fail(status int, message string) {
	s.mu.Lock()
	if s.failed == nil {
		s.failed = &cliError{status, message}
	}
	s.mu.Unlock()
	s.Finish()
}

func (s *session) Abort(status int, message string) {
	s.Fail(status, message)
	s.stop(errFinished)
}

func (s *session) LiftsAt(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.until = at
}

// outcome judges the run, given how its process ended.
func (s *session) outcome(cli *harness.CLI, err error) (bus.Usage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	exit, exited := errors.AsType[*process.ExitError](err)
	switch {
	case s.failed != nil: // The CLI's own words say more than its exit.
	case s.finished && (err == nil || errors.Is(err, errFinished)):
		return s.usage, nil
	case exited:
		s.failed = &cliError{message: fmt.Sprintf("%v. %s", exit, s.log.String())}
	case err == nil:
		s.failed = &cliError{message: "it ended without a result. " + s.log.String()}
	default:
		return s.usage, explainStartError(err)
	}
	failure := s.failed.classify(cli, time.Now())
	if failure.Cause == bus.Limited && s.until.After(time.Now()) {
		failure.Until = s.until
	}
	return s.usage, failure
}
