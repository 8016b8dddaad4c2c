package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/ui/command"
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
	f.set.StringVar(&f.harness, "harness", "", "the agent program: "+strings.Join(harness.Names(), ", ")+", or one that the settings define")
	f.set.IntVar(&f.workers, "workers", configs.Defaults().Workers,
		"how many agents run at once in this process (0: only remote workers)")
	f.set.BoolVar(&f.sequential, "sequential", false, "run one agent at a time")
	f.set.StringVar(&f.listen, "listen", "", "let workers join the embedded bus at this address")
	f.set.StringVar(&f.nats, "nats", "", "use the NATS cluster at this URL")
	return f
}

// apply lays the flags over the settings. With no harness in either, it takes the first that is installed.
func (f *runFlags) apply(s *configs.Settings) {
	if f.listen != "" || f.nats != "" {
		s.Listen = f.listen
		s.NATS = f.nats
	}
	if f.set.Changed("workers") {
		s.Workers = f.workers
	}
	if f.sequential {
		s.Workers = min(s.Workers, 1)
	}
	s.Harness = cmp.Or(strings.ToLower(f.harness), s.Harness)
	if s.Harness == "" {
		if installed := harness.Installed(); len(installed) > 0 {
			s.Harness = installed[0].Name
		}
	}
}

// settings are those of the files, with the flags laid over them.
func (a *app) settings(f *runFlags) (configs.Settings, error) {
	s, err := configs.Load(a.project)
	if err != nil {
		return s, err
	}
	f.apply(&s)
	switch remote := s.Listen != "" || s.NATS != ""; {
	case s.Listen != "" && s.NATS != "":
		return s, refusal.Misuse("listen opens the embedded bus, and nats replaces it; use one of them")
	case s.Workers < 0 || s.Workers == 0 && !remote:
		return s, refusal.Misuse("with %d workers nothing can run; use 1 or more, or add --listen or --nats for remote ones", s.Workers)
	case !remote:
		return s, errors.Join(s.CheckHarnesses(), worker.CheckServers(s, a.project))
	}
	return s, nil
}

// hub returns the hub that the settings and the flags ask for. It is not started yet.
func (a *app) hub(f *runFlags) (*driver.Hub, error) {
	s, err := a.settings(f)
	return a.hubOf(s, f), err
}

func (a *app) hubOf(s configs.Settings, f *runFlags) *driver.Hub {
	h := &driver.Hub{Project: a.project, Settings: s, Sequential: f.sequential, Observer: terminal.NewProgress(a.errs, command.JSONLog(s))}
	notice.To(func(line string) { h.Observer.Say(line) })
	return h
}
