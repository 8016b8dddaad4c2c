package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/sourcegraph/conc"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// runFlags are the flags of every command that runs agents.
type runFlags struct {
	set                   *pflag.FlagSet
	harness, listen, nats string
	workers               int
	sequential, wait      bool
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{set: cmd.Flags()}
	f.set.StringVar(&f.harness, "harness", "", "the agent program: claude, codex, opencode, gemini, kiro, or one that the settings define")
	f.set.IntVar(&f.workers, "workers", configs.Defaults().Workers, "how many agents run at once in this process (0: only remote workers)")
	f.set.BoolVar(&f.sequential, "sequential", false, "run one agent at a time")
	f.set.StringVar(&f.listen, "listen", "", "let workers join the embedded bus at this address")
	f.set.StringVar(&f.nats, "nats", "", "use the NATS cluster at this URL")
	return f
}

// hub lays the flags over the settings.
func (a *app) hub(f *runFlags) (*driver.Hub, error) {
	s, err := configs.Load(a.project)
	if err != nil {
		return nil, err
	}
	if f.listen != "" || f.nats != "" {
		s.Listen, s.NATS = f.listen, f.nats
	}
	if f.set.Changed("workers") {
		s.Workers = f.workers
	}
	if f.sequential {
		s.Workers = min(s.Workers, 1)
	}
	if s.Harness = cmp.Or(strings.ToLower(f.harness), s.Harness); s.Harness == "" {
		if installed := harness.Installed(); len(installed) > 0 {
			s.Harness = installed[0].Name
		}
	}
	h := &driver.Hub{Project: a.project, Settings: s, Sequential: f.sequential, Observer: terminal.NewProgress(a.errs, jsonLog(s))}
	switch {
	case s.Listen != "" && s.NATS != "":
		return nil, refusal.Misuse("listen opens the embedded bus, and nats replaces it; use one of them")
	case s.Workers < 0 || s.Workers == 0 && !h.Remote():
		return nil, refusal.Misuse("with %d workers nothing can run; use 1 or more, or add --listen or --nats for remote ones", s.Workers)
	case !h.Remote():
		return h, s.CheckHarnesses()
	}
	return h, nil
}

func jsonLog(s configs.Settings) *slog.Logger {
	if s.Logs != "json" {
		return nil
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, nil))
}

// untilSignal ends on Ctrl-C and SIGTERM and, unless unattended says otherwise, when the terminal closes.
func untilSignal(unattended func() bool) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		// A second Ctrl-C then ends the process at once.
		defer signal.Reset(os.Interrupt, syscall.SIGTERM)
		for {
			select {
			case <-ctx.Done():
				return
			case got := <-signals:
				if got != syscall.SIGPIPE && (got != syscall.SIGHUP || !unattended()) {
					cancel()
				}
			}
		}
	}()
	return ctx, cancel
}

// drive runs an intent until it ends or, unless it is to wait, until it needs a person who is not there.
// stand, if set, decides when there is no terminal.
func (a *app) drive(h *driver.Hub, e *engine.Engine, wait bool, stand driver.Attend) (*status.Status, error) {
	var d atomic.Pointer[driver.Driver]
	ctx, stop := untilSignal(func() bool { return d.Load() != nil && d.Load().Autonomous() })
	defer stop()
	defer h.Close()
	taken, err := h.Take(ctx, e)
	if _, held := errors.AsType[*record.HeldError](err); held {
		return nil, refusal.New("%w", err)
	} else if err != nil {
		return nil, err
	}
	d.Store(taken)
	attend := a.inPipe(taken, wait)
	if person := a.person(); person.Via != "" && inForeground() {
		attend = a.inPlace(taken, terminal.NewPrompt(os.Stdin, a.out, e, person), wait)
	} else if stand != nil {
		attend = stand
	}
	s, err := taken.Run(ctx, func(ctx context.Context, s *status.Status) (goOn bool, err error) {
		if goOn, err = attend(ctx, s); goOn && err == nil {
			taken.RereadPack()
		}
		return goOn, err
	})
	if ctx.Err() != nil {
		a.errs.Prose(terminal.Plain, "", "\nStopped. Every finished step is kept. Resume with `conductor run --intent "+e.ID()+"` in "+e.Project)
		return nil, exit(exitError)
	}
	return s, err
}

func (a *app) inPipe(d *driver.Driver, wait bool) driver.Attend {
	return func(ctx context.Context, s *status.Status) (bool, error) {
		if a.out.Need(s); !wait {
			return false, nil
		}
		a.out.NextStep(s)
		return true, d.Await(ctx)
	}
}

// inPlace asks at the terminal, and stops asking if the decision arrives from elsewhere.
func (a *app) inPlace(d *driver.Driver, prompt *terminal.Prompt, wait bool) driver.Attend {
	return func(ctx context.Context, s *status.Status) (bool, error) {
		asking, decided := context.WithCancel(ctx)
		var watching conc.WaitGroup
		watching.Go(func() {
			defer decided()
			_ = d.Await(asking) // An error comes up again when the work goes on.
		})
		err := prompt.Ask(asking, s)
		decided()
		watching.Wait()
		switch left := errors.Is(err, terminal.ErrLeft); {
		case left && wait:
			a.out.NextStep(s)
			return true, d.Await(ctx)
		case left:
			return false, nil
		case errors.Is(err, context.Canceled):
			return true, ctx.Err()
		}
		return true, err
	}
}

// conclude says how a run ended.
func (a *app) conclude(e *engine.Engine, s *status.Status) error {
	a.out.NextStep(s)
	if file := s.Record + "/" + gate.PullRequestFile; s.Status == status.Completed && stamp.Of(e.Abs(file)).Exists() {
		a.out.Prose(terminal.Plain, "", "The code is on the branch "+code.BranchesOf(e.ID()).Intent()+", and "+file+" describes it.")
	}
	if s.Status == status.Waiting {
		return exit(exitWaiting)
	}
	return nil
}
