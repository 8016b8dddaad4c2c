package cli

import (
	"context"
	"errors"
	"os"

	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// An attendance says how a run gets a person's decisions.
type attendance struct {
	// wait has the run stay when a person is needed who is not there.
	wait bool
	// asksNobody has the run end where a person is needed, even at a terminal.
	asksNobody bool
	// standIn, if set, decides when there is no terminal.
	standIn app.Attend
}

// runOrFollow runs an intent's agents, unless `conductor serve` is there to do that. It returns when the workflow ends or needs a
// person who is not there.
func runOrFollow(s *session, intent *app.Intent, observer app.Observer, how attendance) (*status.Status, error) {
	s.adviseOn(intent.Intent)
	if app.Served(s.project) {
		return followServer(s, intent, how.wait)
	}
	ctx, stop := untilSignal(intent.Autonomous)
	defer stop()
	attend := attendInPipe(s.out, how.wait)
	if person := personAt(s.project); person.Via != "" && inForeground() && !how.asksNobody {
		attend = attendAtTerminal(s.out, terminal.NewPrompt(os.Stdin, s.out, intent, person), how.wait)
	} else if how.standIn != nil {
		attend = how.standIn
	}
	now, err := intent.Run(ctx, observer, attend)
	if ctx.Err() != nil {
		s.errs.Prose(terminal.Plain, "", "\nStopped. Every finished step is kept, and so are the files of those under way. "+
			"Resume with `conductor run --intent "+intent.ID()+"` in "+s.project)
		return nil, command.Failed
	}
	return now, err
}

func followServer(s *session, intent *app.Intent, wait bool) (*status.Status, error) {
	s.errs.Prose(terminal.Plain, "", "`conductor serve` is running, and does the work.")
	ctx, stop := untilSignal(never)
	defer stop()
	now, err := intent.Follow(ctx, app.FollowOptions{Observer: terminal.NewProgress(s.errs, nil), Needs: s.out.Need, Wait: wait})
	if ctx.Err() != nil {
		s.errs.Advice(terminal.Plain, "", "\n`conductor serve` goes on with "+intent.ID()+". Pause it with `conductor park`, or stop that process.")
		return nil, command.Failed
	}
	return now, err
}

// attendInPipe prints what a person is needed for and, if the run is to wait, waits until they have decided elsewhere.
func attendInPipe(out *terminal.Screen, wait bool) app.Attend {
	return func(ctx context.Context, now *status.Status, await func(context.Context) error) (bool, error) {
		out.Need(now)
		if !wait {
			return false, nil
		}
		out.NextStep(now)
		return true, await(ctx)
	}
}

// attendAtTerminal asks at the terminal, and stops asking if the decision arrives from elsewhere.
func attendAtTerminal(out *terminal.Screen, prompt *terminal.Prompt, wait bool) app.Attend {
	return func(ctx context.Context, now *status.Status, await func(context.Context) error) (bool, error) {
		asking, decided := context.WithCancel(ctx)
		var watching conc.WaitGroup
		watching.Go(func() {
			defer decided()
			_ = await(asking) // An error comes up again when the work goes on.
		})
		err := prompt.Ask(asking, now)
		decided()
		watching.Wait()
		switch left := errors.Is(err, terminal.ErrLeft); {
		case left && wait:
			out.NextStep(now)
			return true, await(ctx)
		case left:
			return false, nil
		case errors.Is(err, context.Canceled):
			return true, ctx.Err()
		}
		return true, err
	}
}

// conclude says how a run has ended, and returns the exit code for a workflow that waits.
func conclude(out *terminal.Screen, intent *app.Intent, now *status.Status) error {
	out.NextStep(now)
	file := now.Record + "/" + gate.PullRequestFile
	if now.Status == status.Completed && now.PullRequest == nil && !now.ShippingDue && stamp.Of(intent.Abs(file)).Exists() {
		where := now.Branch
		if now.Repos != nil {
			where += " of each repository that it changes"
		}
		out.Prose(terminal.Plain, "", "The code is on the branch "+where+", and "+file+" describes it.")
	}
	if now.Status == status.Waiting {
		return command.Waiting
	}
	return nil
}
