package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
)

// A Person says how a decision has reached Conductor. The zero value is a pipe, which proves nobody.
type Person = engine.Person

// A Decision is a person's word on a gate.
type Decision = engine.Decision

// ErrNewCommits means that a gate was withdrawn in place of being approved, since it had not shown the commits on the intent's branch.
var ErrNewCommits = engine.ErrNewCommits

// ErrMoved is as [ErrNewCommits], for commits on the forge.
var ErrMoved = ship.ErrMoved

// ApproveOptions are an approval, and what to do if the code must be checked first, since other work has landed beneath it.
type ApproveOptions struct {
	Decision
	// BeforeCheck is called at most once, if such a check is due. It returns the context of the wait, and the observer of the check.
	// If BeforeCheck is nil, the approval is refused with [gate.ErrUnchecked] instead.
	BeforeCheck func() (context.Context, Observer)
}

// Approve closes the open gate, lands its code, and starts what follows. A check that this calls for is left to the conductor that
// holds the intent, and runs in this process if none does.
func (i *Intent) Approve(o ApproveOptions) error { return i.namingWinner(i.approve(o), o.Gate) }

func (i *Intent) approve(o ApproveOptions) error {
	if err := i.meetForge(context.Background(), o.Decision); err != nil {
		return err
	}
	if o.BeforeCheck == nil {
		return i.engine.Approve(o.Decision)
	}

	var ctx context.Context
	var scheduler *driver.Scheduler
	defer func() {
		if scheduler != nil {
			scheduler.Close()
		}
	}()
	return i.engine.ApproveOnceChecked(o.Decision, func() error {
		if scheduler == nil {
			var observer Observer
			ctx, observer = o.BeforeCheck()
			scheduler = i.project.forOneCheck().newScheduler(observer)
		}
		_, err := i.attendToGate(ctx, scheduler)
		if ctx.Err() != nil {
			return errors.New("stopped before the check had ended, so nothing was approved")
		}
		return err
	})
}

// ApproveInServer is [Intent.Approve] for a caller within a [Server], whose own drivers run every check.
func (i *Intent) ApproveInServer(ctx context.Context, d Decision) error {
	err := i.meetForge(ctx, d)
	if err == nil {
		err = i.engine.ApproveOnceChecked(d, i.awaitDriver(ctx))
	}
	return i.namingWinner(err, d.Gate)
}

// namingWinner turns the refusal of a decision into the news of who has made it first, if somebody has. Each id is that of a gate or a question.
func (i *Intent) namingWinner(err error, ids ...string) error {
	if !refusal.Is(err) {
		return err
	}
	if s, _ := i.Status(); s != nil && s.Gate != nil && slices.Contains(ids, s.Gate.ID) {
		return err // Two clones may have decided a gate that is open again.
	}
	entries, _ := i.Entries() // The refusal is true without them.
	for _, id := range ids {
		if fate := status.Fate(entries, id); id != "" && fate != "" {
			return refusal.New("%s Nothing of yours was recorded; %s shows what waits now", fate, next.Status)
		}
	}
	return err
}

// meetForge brings a ticket up to date before its approval, so that its pull request does not open in conflict. If the forge cannot be
// reached, the approval stands, and the push meets that.
func (i *Intent) meetForge(ctx context.Context, d Decision) error {
	if !i.engine.Terms().IsBound {
		return nil
	}
	if err := i.engine.MayApprove(d); err != nil {
		return err
	}
	if err := ship.CatchUp(ctx, i.engine, func(string) {}); errors.Is(err, ErrMoved) {
		return err
	}
	return nil
}

// awaitDriver returns a function that gives the intent's driver a moment for a check, and fails once the intent has had none for a while.
func (i *Intent) awaitDriver(ctx context.Context) func() error {
	lastDriven := time.Now()
	return func() error {
		if i.Driven() {
			lastDriven = time.Now()
		} else if time.Since(lastDriven) > maxIdlePolls*PollInterval {
			return refusal.New("%w, and no conductor is at work on this intent; use %s, and approve again", gate.ErrUnchecked, next.Run)
		}
		time.Sleep(PollInterval)
		return ctx.Err()
	}
}

// forOneCheck returns the project with settings for a bus that runs one check, and leaves to a server the addresses that it listens on.
func (p Project) forOneCheck() Project {
	s := &p.Settings
	s.Metrics = ""
	if s.Listen != "" && Served(p.Dir) || s.Listen == "" && s.NATS == "" {
		s.Listen = ""
		s.Workers = 1
	}
	return p
}

// attendToGate runs the jobs that the open gate needs. If another conductor holds the intent, it gives that a moment, and returns false.
func (i *Intent) attendToGate(ctx context.Context, scheduler *driver.Scheduler) (attended bool, err error) {
	err = scheduler.AttendToGate(ctx, i.engine)
	if _, held := errors.AsType[*record.HeldError](err); held {
		time.Sleep(PollInterval)
		return false, nil
	}
	return true, err
}

// AwaitGate returns once the open gate has every answer and check that it is owed. It leaves those to the conductor that holds the
// intent, and runs them in this process if none does.
func (i *Intent) AwaitGate(ctx context.Context, observer Observer) (err error) {
	scheduler := i.project.newScheduler(observer)
	defer scheduler.Close()
	for attended := false; !attended && err == nil && i.AtGate() && i.engine.MayNeedWorkers(); {
		attended, err = i.attendToGate(ctx, scheduler)
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

// Reject sends the work at the open gate back to its lead.
func (i *Intent) Reject(d Decision) error { return i.namingWinner(i.engine.Reject(d), d.Gate) }

// AnswerOptions are a person's answers to open questions.
type AnswerOptions struct {
	Person Person
	// Stage, if set, is the one whose questions the person saw. The answers are refused if the work has moved on from it.
	Stage string
	// Answers are as they were typed, by the ids of their questions. With none, those in the questions files are taken.
	Answers map[string]string
	// Assumed answers each other question as its agent has assumed.
	Assumed bool
}

// Answer records answers to open questions.
func (i *Intent) Answer(o AnswerOptions) error {
	answer := i.engine.Answer
	if o.Assumed {
		answer = i.engine.Assume
	}
	err := answer(o.Person, o.Stage, o.Answers)
	if !refusal.Is(err) {
		return err
	}
	var ids []string
	if s, _ := i.Status(); s != nil { // The refusal is true without it.
		for _, id := range slices.Sorted(maps.Keys(o.Answers)) {
			ids = append(ids, cmp.Or(o.Stage, s.Stage)+"/"+id)
		}
	}
	return i.namingWinner(err, ids...)
}

// AskOptions are a person's question to the lead about the work at the open gate.
type AskOptions struct {
	Question string
	// Gate, if set, is the id of the gate that the person saw. Unit, if set, narrows the question to that unit's work.
	Gate, Unit string
}

// An Inquiry names a question that was asked.
type Inquiry = engine.Inquiry

// Ask records a question. Whoever runs the intent's agents has it answered.
func (i *Intent) Ask(o AskOptions) (Inquiry, error) {
	return i.engine.Inquire(o.Gate, o.Unit, o.Question)
}

// AwaitAnswer returns the lead's answer to a question. It leaves the question to the conductor that holds the intent, and runs the lead
// in this process if none does.
func (i *Intent) AwaitAnswer(ctx context.Context, asked Inquiry, observer Observer) (string, error) {
	scheduler := i.project.newScheduler(observer)
	defer scheduler.Close()
	for attended := false; ctx.Err() == nil; {
		exchange, err := i.engine.Explanation(asked)
		switch {
		case err != nil:
			return "", err
		case exchange.Failure != "":
			return "", errors.New("the lead could not answer: " + exchange.Failure + "\nThe gate is as it was; ask again, or decide without")
		case !exchange.Pending():
			return exchange.Answer, nil
		case attended:
			return "", next.Errorf("the budget is spent, so the question waits; raise it, and %s has the question answered", next.Run)
		}
		if attended, err = i.attendToGate(ctx, scheduler); err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}
