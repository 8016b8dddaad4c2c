package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/process"
)

// linger is how long a CLI may take to exit after its result.
const linger = 3 * time.Second

var errFinished = errors.New("the agent has finished")

// Session is what a CLI has said so far.
type Session struct {
	say  func(string)
	stop context.CancelCauseFunc
	log  tail

	mu       sync.Mutex
	usage    bus.Usage
	finished bool
	trouble  *trouble
	until    time.Time
}

// Doing reports the agent's current activity.
func (s *Session) Doing(words ...string) { s.say(strings.Join(words, " ")) }

// Count adds tokens and, unless it is nil, dollars.
func (s *Session) Count(in, out int, usd *float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage.TokensIn, s.usage.TokensOut = s.usage.TokensIn+in, s.usage.TokensOut+out
	if usd != nil {
		s.usage.USD = new(*usd + *cmp.Or(s.usage.USD, new(0.0)))
	}
}

// Finish notes the CLI's result. A CLI that then hangs has still finished.
func (s *Session) Finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = true
	time.AfterFunc(linger, func() { s.stop(errFinished) })
}

// Fail notes an error, whatever the exit code turns out to be. The status is that of HTTP, or 0.
func (s *Session) Fail(status int, message string) {
	s.mu.Lock()
	s.trouble = cmp.Or(s.trouble, &trouble{status, message})
	s.mu.Unlock()
	s.Finish()
}

// Abort is Fail for a CLI that would go on trying in vain.
func (s *Session) Abort(status int, message string) {
	s.Fail(status, message)
	s.stop(errFinished)
}

// LiftsAt notes when a usage limit ends.
func (s *Session) LiftsAt(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.until = at
}

func runLines(ctx context.Context, c *Call, cli *CLI, s *Session) error {
	events := &lines{take: func(line []byte) { cli.Read(line, s) }}
	c.Spec.Stdin, c.Spec.Stdout, c.Spec.Stderr = strings.NewReader(c.Brief), io.MultiWriter(c.Output, events), io.MultiWriter(c.Output, &s.log)
	if cli.ReadLog != nil {
		c.Spec.Stderr = io.MultiWriter(c.Spec.Stderr, &lines{take: func(line []byte) { cli.ReadLog(line, s) }})
	}
	defer events.flush()
	return process.Run(ctx, c.Spec)
}

func (s *Session) outcome(cli *CLI, err error) (bus.Usage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case s.trouble != nil:
	case s.finished && (err == nil || errors.Is(err, errFinished)):
		return s.usage, nil
	case exited:
		s.trouble = &trouble{message: fmt.Sprintf("%v. %s", exit, s.log.String())}
	case err == nil:
		s.trouble = &trouble{message: "it ended without a result. " + s.log.String()}
	default:
		return s.usage, unstarted(err)
	}
	failure := s.trouble.classify(cli, time.Now())
	if failure.Cause == bus.Limited && s.until.After(time.Now()) {
		failure.Until = s.until
	}
	return s.usage, failure
}
