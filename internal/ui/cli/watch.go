package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) watch() *cobra.Command {
	return &cobra.Command{
		Use: "watch [ID]", Short: "Follow the running agents, or one of them", Example: "  conductor watch", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			a.preferBusy(strings.Join(args, ""))
			intent, err := record.Find(a.project, a.intent)
			if err != nil {
				return err
			}
			ctx, stop := untilSignal(func() bool { return false })
			defer stop()
			progress := terminal.NewProgress(a.out, nil)
			news := newNews(progress)
			defer progress.Show("", nil)
			for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticks {
				board, driven := live.Read(intent)
				running := slices.DeleteFunc(board.Delegations, func(d live.Delegation) bool { return len(args) > 0 && !strings.HasPrefix(d.ID, args[0]) })
				if !driven || len(args) > 0 && len(running) == 0 {
					progress.Say("Nothing is running now. `conductor status` says what comes next.")
					break
				}
				news.tell(running)
				progress.Show("", running)
			}
			return nil
		},
	}
}

// preferBusy chooses, unless the person has, an intent that runs a delegation whose id starts so. The active one goes first.
func (a *app) preferBusy(id string) {
	active, _ := record.Find(a.project, "")
	for _, intent := range append([]record.Intent{active}, record.List(a.project)...) {
		board, _ := live.Read(intent)
		if a.intent == "" && slices.ContainsFunc(board.Delegations, func(d live.Delegation) bool { return strings.HasPrefix(d.ID, id) }) {
			a.intent = intent.ID()
		}
	}
}

func (a *app) cancel() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID [NOTE]", Short: "Stop a running agent, and start its step again with a note", Args: cobra.MinimumNArgs(1),
		Example: `  conductor cancel 3f9a1c07b2de "leave the vendored code alone"`,
		RunE: func(_ *cobra.Command, args []string) error {
			a.preferBusy(args[0])
			return a.move("Cancelled. The step starts again, and an act only after your consent.", func(e *engine.Engine) error {
				board, _ := live.Read(e.Intent)
				named := slices.DeleteFunc(board.Delegations, func(d live.Delegation) bool { return !strings.HasPrefix(d.ID, args[0]) })
				if len(named) != 1 {
					return refusal.New("%q names no one running delegation; `conductor watch` shows their ids", args[0])
				}
				return e.Cancel(named[0].Key, strings.Join(args[1:], " "))
			})
		},
	}
}

func (a *app) workers() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use: "workers", Short: "List the workers on the project's bus", Example: "  conductor workers", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			workers, err := a.findWorkers(cmd.Context(), url)
			if err == nil && len(workers) == 0 {
				a.errs.Prose(terminal.Plain, "", "No worker is connected. A conductor that runs with --listen prints the command that starts one.")
			}
			for _, w := range workers {
				line := fmt.Sprintf("%s  %d of %d slots busy  harnesses: %s  agents: %s  sandbox: %t", w.Name, len(w.Holds), w.Slots,
					strings.Join(w.Harnesses, ","), cmp.Or(strings.Join(w.Agents, ","), "all"), w.Sandboxed)
				if w.Draining {
					line += "  draining"
				}
				a.out.Line(terminal.Plain, line)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&url, "nats", "", "ask the NATS cluster at this URL")
	return cmd
}

// findWorkers asks a running conductor or, failing that, an outside bus.
func (a *app) findWorkers(ctx context.Context, url string) ([]bus.Worker, error) {
	if url == "" && driver.Served(a.project) {
		return live.ReadWorkers(a.project), nil
	}
	for _, intent := range record.List(a.project) {
		if board, _ := live.Read(intent); len(board.Workers) > 0 {
			return board.Workers, nil
		}
	}
	settings, err := configs.Load(a.project)
	if settings.NATS = cmp.Or(url, settings.NATS); err != nil || settings.NATS == "" {
		return nil, err
	}
	settings.Workers, settings.Metrics = 0, ""
	h := &driver.Hub{Project: a.project, Settings: settings}
	defer h.Close()
	err = h.Start(ctx)
	return h.Workers(), err
}
